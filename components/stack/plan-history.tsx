import Link from "next/link";
import type { ReactNode } from "react";
import { StateBadge } from "@/components/plan/plan-heading";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Empty } from "@/components/ui/page";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { Time } from "@/components/ui/time";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import type { PastPlan } from "@/lib/review/plan-status";
import type { State } from "@/lib/stack/state";

/** `plans` is newest first. `state` is the stack's, which says what was decided about the one that is pending. */
export function PlanHistory({ plans, state }: { plans: PastPlan[]; state: State | undefined }): ReactNode {
  if (plans.length === 0) {
    return <Empty title="No plans yet">Each readable plan with changes is kept here from the moment it is seen.</Empty>;
  }
  return (
    <Card>
      <ul className="divide-y">
        {plans.map((plan, index) => {
          const earlier = plans[index + 1];
          return (
            <li key={plan.id} className="flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-2.5">
              <Link href={`/plans/${plan.id}`} prefetch={false} className="link font-mono text-xs wrap-anywhere">
                <VisibleText text={plan.name} />
              </Link>
              {plan.wasStopped ? (
                <Badge tone="danger">Its apply was stopped</Badge>
              ) : (
                <StateBadge plan={{ state: plan.standing.state, unapproved: plan.unapproved, stackState: state }} />
              )}
              {plan.unapproved === "other-changes" && <Badge tone="danger">Not what was approved</Badge>}
              <SummaryCounts summary={plan.summary} />
              {plan.approvedBy && (
                <span className="text-xs text-muted">
                  <Prose text={`Approved by ${plan.approvedBy}`} />
                </span>
              )}
              <span className="ml-auto flex gap-3 text-xs text-muted">
                {earlier && (
                  <Link href={`/plans/${earlier.id}/compare/${plan.id}`} prefetch={false} className="link">
                    Compare with the one before
                  </Link>
                )}
                <Time at={plan.plannedAt} />
              </span>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
