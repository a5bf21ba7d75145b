import {
  Check,
  Eye,
  GitCompareArrows,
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
import type { Mode, Phase } from "@/lib/stack/stack";

export const PHASE_LOOKS: Record<Phase, { label: string; tone: Tone; Icon: LucideIcon }> = {
  "awaiting-approval": { label: "Awaiting approval", tone: "accent", Icon: Stamp },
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

export function PhaseBadge({ phase }: { phase: Phase }): ReactNode {
  const { label, tone, Icon } = PHASE_LOOKS[phase];
  return (
    <Badge tone={tone}>
      <Icon aria-hidden className="size-3" />
      {label}
    </Badge>
  );
}
