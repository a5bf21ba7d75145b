"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode } from "react";
import { api, type ApiError } from "@/components/ui/api";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { LIVE } from "@/components/ui/live";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { Time } from "@/components/ui/time";
import type { RulesView } from "@/lib/approval/rules-view";
import { isInProgress } from "@/lib/rules/approval";
import type { PlanStatus } from "@/lib/review/plan-status";
import { ApprovalBadge } from "./approval-badge";
import { ApprovalProgress, OtherPlanApplied } from "./approval-progress";
import { ChangeLink } from "./change-link";
import { Decision, Reopen } from "./decision";
import { OverrideNotice } from "./override";
import { Requirements } from "./requirements";
import { Timeline } from "./timeline";
import { useRules } from "./use-rules";
import { Withdraw, WithdrawalNotice } from "./withdrawal";

function WithoutApproval({ plan: { standing, apply, mode, unapproved } }: { plan: PlanStatus }): ReactNode {
  if (!apply?.succeeded || unapproved) return <p>{standing.detail}</p>;
  return (
    <p>
      Applied <Time at={apply.at} />,{" "}
      {mode === "manual" ? "with no approval of it in Countersign." : "by itself: the stack needs no approval."}
    </p>
  );
}

function Body({ plan, rules }: { plan: PlanStatus; rules: RulesView | undefined }): ReactNode {
  const { approval, rejection, standing, mayApprove, timeline, approvedPlanId } = plan;
  const isUnderWay = approval !== null && isInProgress(approval);
  const wasMerged = approval !== null && approval.change.state === "merged";
  const isOpenToDecision = !isUnderWay && (standing.state === "pending" || standing.state === "stale");
  return (
    <>
      {approvedPlanId && <OtherPlanApplied approved={approvedPlanId} applied={plan.id} />}
      {(isUnderWay || wasMerged) && approval.consent?.override && (
        <OverrideNotice override={approval.consent.override} />
      )}
      <div className="flex items-center justify-between gap-2 empty:hidden">
        {approval && (isUnderWay || wasMerged) && <ChangeLink change={approval.change} />}
        <Withdraw plan={plan} />
      </div>
      {approval && <WithdrawalNotice approval={approval} />}
      {approval && (isUnderWay || wasMerged) && <ApprovalProgress approval={approval} mayApprove={mayApprove} />}
      {rules && <Requirements rules={rules} />}
      <Decision {...{ plan, rules }} />
      {!isOpenToDecision && !isUnderWay && (!wasMerged || plan.unapproved) && <WithoutApproval plan={plan} />}
      {timeline.length > 0 && <Timeline events={timeline} approval={approval} />}
      {isOpenToDecision && rejection && mayApprove && <Reopen planId={plan.id} />}
    </>
  );
}

/** The decision on a plan, and then its progress, live. */
export function ApprovalPanel({ planId }: { planId: string }): ReactNode {
  const { data: plan, error } = useQuery<PlanStatus, ApiError>({
    queryKey: [LIVE, "approval", planId],
    queryFn: () => api(`/plans/${planId}/approval`),
  });
  const rules = useRules(planId, { polls: true });
  const problem = (error ?? rules.error)?.problem;
  return (
    <Card role="region" aria-label="Approval" className="flex min-h-32 flex-col gap-3 p-3">
      <div className="flex items-center justify-between gap-2">
        <h2 className="font-semibold">Approval</h2>
        <span role="status">
          {plan?.unapproved ? (
            <Badge tone="danger">Not approved</Badge>
          ) : plan?.rejection ? (
            <Badge tone="danger">Rejected</Badge>
          ) : (
            plan?.approval && <ApprovalBadge approval={plan.approval} />
          )}
        </span>
      </div>
      {problem && <ProblemNotice problem={problem} />}
      {plan ? <Body plan={plan} rules={rules.data} /> : !error && <p className="text-muted">Loading…</p>}
    </Card>
  );
}
