// In the browser, so that a live refresh carries the stacks and not their markup, which is four times as large.
"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { ApprovalBadge } from "@/components/approval/approval-badge";
import { GuardBadge } from "@/components/guard/guard-badge";
import { MODE_LABELS, StateBadge } from "@/components/stack/state-badge";
import { Badge } from "@/components/ui/badge";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { Time } from "@/components/ui/time";
import type { StackItem } from "@/lib/fleet/stack-items";
import type { WithoutMessage } from "@/lib/stack/message";
import { stackKey, stackPath } from "@/lib/stack/ref";
import { InventoryList, InventoryRow } from "./inventory-list";

function PlanCell({ stack: { pendingPlan } }: { stack: WithoutMessage<StackItem> }): ReactNode {
  if (!pendingPlan) return null;
  if (!pendingPlan.id || !pendingPlan.summary) return <span className="text-xs text-muted">No readable plan</span>;
  return (
    <Link href={`/plans/${pendingPlan.id}`} prefetch={false} className="relative">
      <SummaryCounts summary={pendingPlan.summary} />
    </Link>
  );
}

export function StackList({ stacks }: { stacks: WithoutMessage<StackItem>[] }): ReactNode {
  return (
    <InventoryList label="Stacks" titles={["Stack", "State", "Pending plan", "Mode", "Last applied"]}>
      {stacks.map((stack) => (
        <InventoryRow key={stackKey(stack)} stack={stack} href={stackPath(stack)}>
          <span className="flex flex-wrap gap-1">
            <StateBadge state={stack.state} />
            {stack.approval && (stack.state === "approved" || stack.approval.state === "stalled") && (
              <ApprovalBadge approval={stack.approval} />
            )}
            {stack.unapprovedApplies > 0 && <Badge tone="danger">Unapproved apply</Badge>}
            {stack.destroysOnDeletion && <Badge tone="warn">Destroys when deleted</Badge>}
            {stack.guard !== "unguarded" && <GuardBadge state={stack.guard} />}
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
        </InventoryRow>
      ))}
    </InventoryList>
  );
}
