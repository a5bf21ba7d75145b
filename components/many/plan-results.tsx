import Link from "next/link";
import type { ReactNode } from "react";
import { StackName } from "@/components/stack/stack-name";
import { Badge, type Tone } from "@/components/ui/badge";
import { VisibleText } from "@/components/ui/visible-text";
import type { PlanResult } from "@/lib/approval/batches";
import type { Choice } from "./selection";

const LOOKS: Record<PlanResult["result"], [label: string, tone: Tone]> = {
  ready: ["Goes in", "accent"],
  approved: ["Approved", "good"],
  voted: ["Vote only", "warn"],
  "left-out": ["Left out", "danger"],
};

function noteOf(plan: PlanResult): string {
  if (plan.result === "voted") return plan.missing.join(" ");
  return plan.result === "left-out" ? plan.problem.detail : "";
}

export function PlanResults({ plans, choices }: { plans: PlanResult[]; choices: Choice[] }): ReactNode {
  return (
    <ul aria-label="Plans" className="flex flex-col gap-1.5">
      {plans.map((plan) => {
        const [label, tone] = LOOKS[plan.result];
        const stack = plan.stack ?? choices.find(({ id }) => id === plan.planId)?.stack;
        return (
          <li key={plan.planId} className="flex flex-wrap items-baseline gap-x-2">
            <Badge tone={tone}>{label}</Badge>
            <Link href={`/plans/${plan.planId}`} prefetch={false} className="min-w-0 py-0.5 hover:underline">
              {stack ? <StackName stack={stack} /> : plan.planId}
            </Link>
            <span className="basis-full wrap-anywhere text-muted">
              <VisibleText text={noteOf(plan)} />
            </span>
          </li>
        );
      })}
    </ul>
  );
}
