import Link from "next/link";
import type { ReactNode } from "react";
import { ApprovalBadge } from "@/components/approval/approval-badge";
import { MODE_LABELS, PhaseBadge } from "@/components/stack/phase-badge";
import { StackName } from "@/components/stack/stack-name";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { Time } from "@/components/ui/time";
import type { StackItem } from "@/lib/server/stack-items";
import { stackKey, stackPath } from "@/lib/stack/ref";

const COLUMNS = "lg:grid lg:grid-cols-[minmax(0,5fr)_minmax(0,3fr)_minmax(0,5fr)_7rem_9.5rem]";

function PlanCell({ stack: { pendingPlan } }: { stack: StackItem }): ReactNode {
  if (!pendingPlan) return null;
  if (!pendingPlan.id || !pendingPlan.summary) return <span className="text-xs text-muted">No readable plan</span>;
  return (
    <Link href={`/plans/${pendingPlan.id}`} prefetch={false} className="relative">
      <SummaryCounts summary={pendingPlan.summary} />
    </Link>
  );
}

export function StackList({ stacks }: { stacks: StackItem[] }): ReactNode {
  return (
    <Card>
      <div aria-hidden className={`hidden gap-3 border-b px-3 py-2 text-xs text-muted ${COLUMNS}`}>
        {["Stack", "State", "Pending plan", "Mode", "Last applied"].map((title) => (
          <span key={title}>{title}</span>
        ))}
      </div>
      <ul aria-label="Stacks" className="divide-y">
        {stacks.map((stack) => (
          <li
            key={stackKey(stack)}
            className={`relative flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-2.5 hover:bg-sunken/60 ${COLUMNS}`}
          >
            <Link data-row href={stackPath(stack)} prefetch={false} className="w-full after:absolute after:inset-0">
              <StackName stack={stack} />
            </Link>
            <span className="flex flex-wrap gap-1">
              {stack.approval && !stack.approval.hasEnded ? (
                <ApprovalBadge approval={stack.approval} />
              ) : (
                <PhaseBadge phase={stack.phase} />
              )}
              {!stack.live && <Badge tone="warn">Last known</Badge>}
            </span>
            <span className="max-lg:empty:hidden">
              <PlanCell stack={stack} />
            </span>
            <span className="text-xs text-muted">{MODE_LABELS[stack.mode]}</span>
            <span className="text-xs text-muted">
              {stack.lastAppliedAt && <span className="lg:sr-only">Applied </span>}
              {stack.lastAppliedAt ? (
                <Time at={stack.lastAppliedAt} />
              ) : stack.lastApplied ? (
                "Applied before"
              ) : (
                "Never applied"
              )}
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
