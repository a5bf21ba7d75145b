import {
  Ban,
  Check,
  Eye,
  GitCompareArrows,
  GitPullRequest,
  Hourglass,
  LoaderCircle,
  Lock,
  type LucideIcon,
  OctagonX,
  Pause,
  Stamp,
  Trash2,
} from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import type { Mode } from "@/lib/stack/stack";
import type { State } from "@/lib/stack/state";

export const STATE_LOOKS: Record<State, { label: string; tone: Tone; Icon: LucideIcon }> = {
  "awaiting-approval": { label: "Awaiting approval", tone: "accent", Icon: Stamp },
  approved: { label: "Approved", tone: "accent", Icon: GitPullRequest },
  rejected: { label: "Rejected", tone: "warn", Icon: Ban },
  planning: { label: "Planning", tone: "neutral", Icon: LoaderCircle },
  applying: { label: "Applying", tone: "accent", Icon: LoaderCircle },
  ready: { label: "Ready", tone: "good", Icon: Check },
  drifted: { label: "Drifted", tone: "warn", Icon: GitCompareArrows },
  failed: { label: "Failed", tone: "danger", Icon: OctagonX },
  locked: { label: "State locked", tone: "danger", Icon: Lock },
  blocked: { label: "Blocked", tone: "neutral", Icon: Hourglass },
  "plan-only": { label: "Plan only", tone: "neutral", Icon: Eye },
  suspended: { label: "Suspended", tone: "neutral", Icon: Pause },
  deleting: { label: "Deleting", tone: "warn", Icon: Trash2 },
};

export const MODE_LABELS: Record<Mode, string> = {
  manual: "Manual",
  auto: "Auto",
  forced: "Forced",
  "plan-only": "Plan only",
  "drift-only": "Drift checks only",
};

export function StateBadge({ state }: { state: State }): ReactNode {
  const { label, tone, Icon } = STATE_LOOKS[state];
  return (
    <Badge tone={tone}>
      <Icon aria-hidden className="size-3" />
      {label}
    </Badge>
  );
}
