import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import type { ApprovalState } from "@/lib/store/records";

const LOOKS: Record<ApprovalState, [label: string, tone: Tone]> = {
  open: ["Waiting for the merge", "accent"],
  merged: ["Merged", "accent"],
  synced: ["Synced", "accent"],
  applying: ["Applying", "accent"],
  stalled: ["Stalled", "warn"],
  applied: ["Applied", "good"],
  "no-changes": ["Nothing to apply", "neutral"],
  failed: ["Failed", "danger"],
  superseded: ["Superseded", "neutral"],
  closed: ["Closed", "neutral"],
};

export function ApprovalBadge({ state }: { state: ApprovalState }): ReactNode {
  const [label, tone] = LOOKS[state];
  return <Badge tone={tone}>{label}</Badge>;
}
