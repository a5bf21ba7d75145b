import { type ReactNode } from "react";
import { Time } from "@/components/ui/time";
import type { RulesView } from "@/lib/approval/rules-view";
import { isInProgress } from "@/lib/rules/approval";
import type { PlanStatus } from "@/lib/review/plan-status";
import { ApprovalProgress, OtherPlanApplied } from "./approval-progress";
import { ChangeLink } from "./change-link";
import { Decision, Reopen } from "./decision";
import { OverrideNotice } from "./override";
import { Requirements } from "./requirements";
import { Timeline } from "./timeline";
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

export function ApprovalBody({ plan, rules }: { plan: PlanStatus; rules: RulesView | undefined }): ReactNode {
  const { approval, rejection, standing, mayApprove, timeline, approvedPlanId } = plan;
  const isUnderWay = approval !== null && isInProgress(approval);
  const wasMerged = approval !== null && approval.change.isOnBase;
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
