import Link from "next/link";
import type { ReactNode } from "react";
import { ApprovalBadge } from "@/components/approval/approval-badge";
import { ChangeLink } from "@/components/approval/change-link";
import { buttonClass } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { Time } from "@/components/ui/time";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import { approverNames } from "@/lib/rules/approval";
import type { StackDetail } from "@/lib/fleet/stacks";
import { refOf } from "@/lib/stack/ref";
import { RequestedChange } from "./requested-change";

function Pending({ stack: { pendingPlan, unreadable } }: { stack: StackDetail }): ReactNode {
  const problem = pendingPlan?.unreadable ?? unreadable;
  if (problem) {
    const title = pendingPlan ? `${pendingPlan.name} is pending, but can't be read` : "Its plans can't be read here";
    return <ProblemNotice title={title} problem={problem} />;
  }
  if (!pendingPlan?.id || !pendingPlan.summary) return null;
  return (
    <Card className="flex flex-wrap items-center justify-between gap-3 p-3">
      <div className="flex min-w-0 flex-col gap-1.5">
        <p className="font-medium">{pendingPlan.risk?.headline}</p>
        <SummaryCounts summary={pendingPlan.summary} />
        <p className="text-xs wrap-anywhere text-muted">
          <span className="font-mono">{pendingPlan.name}</span>
          {pendingPlan.plannedAt && (
            <>
              , planned <Time at={pendingPlan.plannedAt} />
            </>
          )}
          {pendingPlan.stale && ". The spec or the code has changed since."}
          {pendingPlan.rejection && <Prose text={`. Rejected by ${pendingPlan.rejection.by.name}.`} />}
        </p>
      </div>
      <Link href={`/plans/${pendingPlan.id}`} className={buttonClass("primary")}>
        Review the plan
      </Link>
    </Card>
  );
}

function UnderWay({ stack }: { stack: StackDetail }): ReactNode {
  const { approval, mayApprove } = stack;
  const changes = [...stack.changes, ...stack.closedChanges];
  if (!approval && changes.length === 0) return null;
  const row = "flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-2.5";
  const release = approval?.release.state === "proposed" ? approval.release.change : null;
  return (
    <Card className="divide-y">
      {approval && (
        <div className={row}>
          <Link href={`/plans/${approval.planId}`} className="link">
            <Prose text={`Approval by ${approverNames(approval)}`} />
          </Link>
          <ApprovalBadge approval={approval} />
          {approval.hasEnded && <span className="text-muted">Not released yet</span>}
          <ChangeLink change={release ?? approval.change} />
        </div>
      )}
      {changes.map((change) => (
        <div key={change.id} className={row}>
          <RequestedChange stack={refOf(stack)} change={change} mayWithdraw={mayApprove} />
        </div>
      ))}
    </Card>
  );
}

/** What waits, what is under way, and what to be careful of. */
export function StackState({ stack }: { stack: StackDetail }): ReactNode {
  // An approval of ours that is under way explains both of these itself.
  const explained = stack.approval && !stack.approval.hasEnded ? ["armed", "held"] : [];
  return (
    <>
      <Pending stack={stack} />
      <UnderWay stack={stack} />
      {stack.warnings
        .filter(({ kind }) => !explained.includes(kind))
        .map(({ kind, title, detail }) => (
          <Notice key={kind} tone="warn" title={title}>
            <VisibleText text={detail} />
          </Notice>
        ))}
    </>
  );
}
