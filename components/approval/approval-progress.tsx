import Link from "next/link";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { VisibleText } from "@/components/ui/visible-text";
import type { ApprovalView } from "@/lib/approval/views";
import { stackPath } from "@/lib/stack/ref";
import { ChangeLink } from "./change-link";
import { useSend } from "./use-send";

interface Props {
  approval: ApprovalView;
  mayApprove: boolean;
}

export function OtherPlanApplied({ approved, applied }: { approved: string; applied: string }): ReactNode {
  return (
    <Notice tone="danger" title="What was applied is not what was approved">
      <p>
        The controller plans again just before it applies, and that plan had other changes.{" "}
        <Link className="link" href={`/plans/${approved}/compare/${applied}`}>
          See the difference
        </Link>
      </p>
    </Notice>
  );
}

function WhatWasApplied({
  approval: { state, planId, appliedPlanId, unapproved },
}: Pick<Props, "approval">): ReactNode {
  if (appliedPlanId !== null && appliedPlanId !== planId)
    return <OtherPlanApplied approved={planId} applied={appliedPlanId} />;
  if (state !== "applied" || unapproved) return null;
  return appliedPlanId === null ? (
    <Notice tone="warn">
      The controller plans again just before it applies. Countersign did not see that plan, so it can&apos;t say that it
      had the same changes.
    </Notice>
  ) : (
    <p className="text-muted">The applied plan shows the same changes as the approved one.</p>
  );
}

function Release({ approval, mayApprove }: Props): ReactNode {
  const { state, note, change } = approval.release;
  const again = useSend("POST", `/plans/${approval.planId}/approval/release`);
  if (state === "none" || state === "done") return null;
  const cause = note ?? change?.note;
  return (
    <Notice tone={state === "declined" || note ? "warn" : "neutral"} title="The release is not merged yet">
      <p>
        {change?.delivery === "auto-merge" && state === "proposed" && "The release is merged once its checks pass. "}
        Until it is merged, this approval stays in Git
        {approval.held !== null && ", and the stack's source stays held"}.
      </p>
      {cause && (
        <p>
          <VisibleText text={cause} />
        </p>
      )}
      {state === "proposed" && change && (
        <p>
          <ChangeLink change={change} />
        </p>
      )}
      {state === "declined" && mayApprove && (
        <Button size="small" className="self-start" disabled={again.isPending} onClick={() => again.mutate({})}>
          Release again
        </Button>
      )}
      {again.error && <ProblemNotice tone="danger" problem={again.error.problem} />}
    </Notice>
  );
}

/** Where an approval has got to, and what can still be done about it. */
export function ApprovalProgress({ approval, mayApprove }: Props): ReactNode {
  const { state, change, detail } = approval;
  const waitsFor = state === "open" ? change.note : state === "synced" || state === "merged" ? detail : null;
  return (
    <>
      {change.state === "closed" && change.isOnBase && change.note && (
        <Notice>
          <VisibleText text={change.note} />
        </Notice>
      )}
      {waitsFor && (
        <Notice>
          <VisibleText text={waitsFor} />
        </Notice>
      )}
      {state === "stalled" && (
        <Notice tone="warn" title="Nothing was applied">
          <p>
            Approve the plan that is pending now, if there is one, or{" "}
            <Link className="link" href={stackPath(approval.stack)}>
              plan again from the stack&apos;s page
            </Link>
            .
          </p>
        </Notice>
      )}
      <WhatWasApplied approval={approval} />
      <Release approval={approval} mayApprove={mayApprove} />
    </>
  );
}
