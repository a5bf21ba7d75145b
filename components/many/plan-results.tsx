import Link from "next/link";
import type { ReactNode } from "react";
import { UnparsedNotice } from "@/components/approval/approve-dialog";
import { OpenThreads } from "@/components/discussion/open-threads";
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

/** By the reason for leaving a plan out. */
const DONE_BEFORE: Record<string, [label: string, tone: Tone]> = {
  "approved-by-you": ["Approved by you", "good"],
  "approved-already": ["Approved by another", "neutral"],
  "voted-already": ["You have voted", "neutral"],
};

function noteOf(plan: PlanResult): string {
  if (plan.result === "voted") return plan.missing.join(" ");
  if (plan.result === "approved") return plan.note ?? "";
  return plan.result === "left-out" ? plan.problem.detail : "";
}

interface PlanResultsProps {
  plans: PlanResult[];
  choices: Choice[];
  /** Adds the warnings of a single plan's dialog. */
  isPreview?: boolean;
}

export function PlanResults({ plans, choices, isPreview }: PlanResultsProps): ReactNode {
  return (
    <ul aria-label="Plans" className="flex flex-col gap-1.5">
      {plans.map((plan) => {
        const [label, tone] =
          (plan.result === "left-out" && DONE_BEFORE[plan.problem.reason ?? ""]) || LOOKS[plan.result];
        const choice = choices.find(({ id }) => id === plan.planId);
        const stack = plan.stack ?? choice?.stack;
        return (
          <li key={plan.planId} className="flex flex-wrap items-baseline gap-x-2">
            <Badge tone={tone}>{label}</Badge>
            <Link href={`/plans/${plan.planId}`} prefetch={false} className="min-w-0 py-0.5 hover:underline">
              {stack ? <StackName stack={stack} /> : plan.planId}
            </Link>
            <span className="basis-full wrap-anywhere text-muted">
              <VisibleText text={noteOf(plan)} />
            </span>
            {isPreview && plan.result !== "left-out" && (
              <div className="mt-1 flex min-w-0 basis-full flex-col gap-1 empty:hidden">
                <OpenThreads planId={plan.planId} inDialog />
                <UnparsedNotice lines={choice?.unparsedLines ?? 0} />
              </div>
            )}
          </li>
        );
      })}
    </ul>
  );
}
