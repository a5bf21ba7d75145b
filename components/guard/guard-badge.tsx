import { ShieldAlert, ShieldCheck, ShieldOff, ShieldQuestion, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import type { GuardState } from "@/lib/stack/guarding";

const LOOKS: Record<GuardState["state"], [label: string, tone: Tone, Icon: LucideIcon]> = {
  guarded: ["Guarded", "good", ShieldCheck],
  unguarded: ["Not guarded", "neutral", ShieldOff],
  elsewhere: ["Guarded elsewhere", "warn", ShieldQuestion],
  broken: ["Guard stops nothing", "danger", ShieldAlert],
};

export function GuardBadge({ state }: { state: GuardState["state"] }): ReactNode {
  const [label, tone, Icon] = LOOKS[state];
  return (
    <Badge tone={tone}>
      <Icon aria-hidden className="size-3.5" />
      {label}
    </Badge>
  );
}
