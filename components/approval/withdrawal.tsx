import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import type { ApprovalView } from "@/lib/approval/views";
import { isApprovalsBranch } from "@/lib/manifest/approvals-branch/names";
import { counted } from "@/lib/plan/review/wording";
import type { PlanStatus } from "@/lib/review/plan-status";
import { ReasonDialog } from "./reason-dialog";
import { useTrace } from "./use-trace";

const othersIn = ({ change }: ApprovalView): string => counted(change.stacks - 1, "other plan");

function effectOf(approval: ApprovalView): string {
  const { state, change } = approval;
  const isShared = change.stacks > 1;
  if (state === "open") {
    const others = ` It shares that with ${othersIn(approval)}, whose approval stands and moves to a new ${change.noun}.`;
    return `This closes the ${change.noun}.${isShared ? others : ""} The plan can be approved again.`;
  }
  const effect = isApprovalsBranch(change.base)
    ? "The guard then stops the apply, and the plan can be approved again."
    : "It is merged already, so this takes another commit, and the controller may apply the plan before that arrives.";
  return isShared ? `${effect} That doesn't stop the ${othersIn(approval)} in the same ${change.noun}.` : effect;
}

function obstacleOf({ approval, mayApprove, timeline }: PlanStatus): string | null {
  if (!approval) return "The plan has no approval.";
  const { state, hasEnded, withdrawn, isWithdrawing, detail } = approval;
  if (state === "applying") return "It is too late to withdraw: the apply has begun.";
  if (state === "applied" || state === "failed") return "It is too late to withdraw: the apply has run.";
  if (hasEnded) return `The approval has ended. ${detail ?? ""}`;
  if (withdrawn || isWithdrawing) {
    return `${timeline.findLast(({ kind }) => kind === "withdrawn")?.by ?? "Countersign"} has withdrawn it.`;
  }
  return mayApprove ? null : "You no longer have the right to withdraw it, or that can't be checked.";
}

export function Withdraw({ plan }: { plan: PlanStatus }): ReactNode {
  return (
    <ReasonDialog
      size="small"
      label="Withdraw"
      title="Withdraw the approval"
      description={plan.approval ? effectOf(plan.approval) : ""}
      method="DELETE"
      path={`/plans/${plan.id}/approval`}
      approval={plan.approval?.id ?? null}
      obstacle={obstacleOf(plan)}
      trace={useTrace(plan, ["withdrawn"])}
    />
  );
}

/** What a withdrawal did, where that is more or less than closing one's own pull request. */
export function WithdrawalNotice({ approval }: { approval: ApprovalView }): ReactNode {
  const { state, change, withdrawn, isWithdrawing, hasEnded } = approval;
  if (isWithdrawing) {
    return (
      <Notice tone="warn" title={`It is withdrawn, but the ${change.noun} is not closed yet`}>
        Countersign keeps trying. Don&apos;t merge it.
      </Notice>
    );
  }
  if (withdrawn) {
    const race = isApprovalsBranch(change.base)
      ? "The guard stops the apply."
      : "The controller may apply the plan before the commit that takes the approval out arrives.";
    const wasRun = state === "applied" || state === "failed" || state === "applying";
    return (
      <Notice tone={wasRun ? "danger" : "warn"} title="The withdrawal came too late to stop the merge">
        {wasRun ? "It did not stop the apply either." : hasEnded ? "Nothing was applied under this approval." : race}
        {change.stacks > 1 && ` It doesn't stop the ${othersIn(approval)} in the same ${change.noun}.`}
      </Notice>
    );
  }
  if (state !== "closed" || change.state !== "closed" || change.stacks === 1) return null;
  return (
    <Notice>
      The approval shared its {change.noun} with {othersIn(approval)}. An approval that still stands moves to a new{" "}
      {change.noun}.
    </Notice>
  );
}
