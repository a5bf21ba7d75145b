"use client";

import { useQuery } from "@tanstack/react-query";
import Link from "next/link";
import type { ReactNode } from "react";
import { api, type ApiError } from "@/components/ui/api";
import { Badge, type Tone } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { useReader } from "@/components/ui/drafts";
import { LIVE } from "@/components/ui/live";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { Time } from "@/components/ui/time";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import type { RulesView } from "@/lib/approval/rules-view";
import type { EarlyStatus } from "@/lib/preview/early-approvals";
import type { EarlyApproval } from "@/lib/preview/schema";
import { type Approved, EARLY } from "./approve-dialog";
import { ReasonDialog } from "./reason-dialog";
import { Requirements } from "./requirements";
import { useRules } from "./use-rules";
import { Voting } from "./voting";

/** A pull request is merged, closed or pushed to with no event for the preview. */
const RECHECK_MS = 15_000;

const LOOKS: Record<EarlyApproval["state"], [label: string, tone: Tone]> = {
  voting: ["Needs more votes", "accent"],
  approved: ["Approved before the merge", "accent"],
  used: ["The real plan is approved", "good"],
  differs: ["The real plan differs", "warn"],
  withdrawn: ["Withdrawn", "neutral"],
  expired: ["Expired", "neutral"],
  ended: ["Ended", "neutral"],
};

const isOpen = ({ state }: EarlyApproval): boolean => state === "voting" || state === "approved";

function Progress({ early }: { early: EarlyApproval }): ReactNode {
  const { state, approvers, head, expiresAt, detail, realPlanId } = early;
  return (
    <div className="flex flex-col gap-1 wrap-anywhere">
      <p>
        <Prose text={approvers.map(({ name }) => name).join(", ")} /> voted for commit{" "}
        <code className="font-mono text-xs">{head.slice(0, 7)}</code>.
        {isOpen(early) && (
          <>
            {" "}
            That holds until{" "}
            <time dateTime={expiresAt}>
              {new Date(expiresAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}
            </time>
            , or the next commit.
          </>
        )}
        {state === "expired" && (
          <>
            {" "}
            It ran out <Time at={expiresAt} />.
          </>
        )}
      </p>
      {detail && (
        <p className="whitespace-pre-line text-muted">
          <VisibleText text={detail} />
        </p>
      )}
      {realPlanId && (
        <Link href={`/plans/${realPlanId}`} prefetch={false} className="link w-fit">
          Open the real plan
        </Link>
      )}
    </div>
  );
}

interface ActionsProps {
  plan: Approved;
  revision: string | null;
  status: EarlyStatus;
  rules: RulesView | undefined;
}

function Actions({ plan, revision, status: { preview, approvals }, rules }: ActionsProps): ReactNode {
  const { username } = useReader();
  const [latest] = approvals;
  const open = approvals.find(isOpen);
  const isApproved = open?.state === "approved";
  const obstacle = preview ? preview.obstacle?.detail : "This is no longer a preview.";
  const hasYourVote = open?.approvers.some((one) => one.username === username);
  const became = latest ? `${LOOKS[latest.state][0]}. ${latest.detail ?? ""}` : "It has no approval.";
  const withdrawn = latest?.state === "withdrawn" ? latest.id : null;
  return (
    <>
      <Voting
        {...{ plan, rules }}
        noun="preview"
        now={{ revision, spec: preview?.spec ?? null }}
        mayApprove={preview?.mayApprove ?? false}
        ended={
          isApproved
            ? `${open.approvers.map(({ name }) => name).join(", ")} approved this preview.`
            : (!open && obstacle) || null
        }
        change={obstacle ? { obstacle } : "early"}
        summary={EARLY}
        traces={{
          approved: hasYourVote && open ? open.id : null,
          withdrawn: hasYourVote ? null : (latest?.id ?? null),
        }}
      />
      <ReasonDialog
        label="Withdraw"
        title="Withdraw the approval"
        description="After the merge, the real plan will wait for its own review."
        method="DELETE"
        path={`/plans/${plan.id}/approval`}
        approval={open?.id ?? null}
        obstacle={isApproved && preview?.mayApprove ? null : became}
        trace={withdrawn}
      />
    </>
  );
}

/** The decision on a preview, and what became of it at the merge. */
export function EarlyPanel({ plan, revision }: { plan: Approved; revision: string | null }): ReactNode {
  const { data: status, error } = useQuery<EarlyStatus, ApiError>({
    queryKey: [LIVE, "early-approval", plan.id],
    queryFn: () => api(`/plans/${plan.id}/early-approval`),
    refetchInterval: RECHECK_MS,
  });
  const rules = useRules(plan.id, { polls: true });
  const problem = (error ?? rules.error)?.problem;
  const [latest] = status?.approvals ?? [];
  const obstacle = latest?.state === "approved" || latest?.realPlanId ? null : status?.preview?.obstacle;
  return (
    <Card role="region" aria-label="Approval" className="flex min-h-32 flex-col gap-3 p-3">
      <div className="flex items-center justify-between gap-2">
        <h2 className="font-semibold">Approval</h2>
        <span role="status">{latest && <Badge tone={LOOKS[latest.state][1]}>{LOOKS[latest.state][0]}</Badge>}</span>
      </div>
      {problem && <ProblemNotice problem={problem} />}
      {!status && !error && <p className="text-muted">Loading…</p>}
      {latest && <Progress early={latest} />}
      {obstacle && <ProblemNotice title="This can't be approved before the merge" problem={obstacle} />}
      {rules.data?.requirements[0] && !status?.preview?.obstacle && <Requirements rules={rules.data} />}
      {status && <Actions {...{ plan, revision, status }} rules={rules.data} />}
    </Card>
  );
}
