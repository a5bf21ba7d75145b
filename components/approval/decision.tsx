import { keepPreviousData, useQuery } from "@tanstack/react-query";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { api, type ApiError } from "@/components/ui/api";
import { Button, buttonClass } from "@/components/ui/button";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { Snippet } from "@/components/ui/snippet";
import type { Preview } from "@/lib/proposal/preview";
import type { RulesView } from "@/lib/approval/rules-view";
import type { Problem } from "@/lib/outcome";
import type { PlanStatus } from "@/lib/review/plan-status";
import { stackPath } from "@/lib/stack/ref";
import { approverNames, isInProgress } from "@/lib/rules/approval";
import { ChangeLink } from "./change-link";
import { loadGitDiff, WhatHappens } from "./change-preview";
import { ReasonDialog } from "./reason-dialog";
import { FOLLOW_MS, PREVIEW } from "./use-preview";
import { useSend } from "./use-send";
import { useTrace } from "./use-trace";
import { Voting } from "./voting";

/** Much that stands in the way (Git, a dependency, a source) changes with no event for this stack. */
const RECHECK_MS = 5000;
/** A longer one would push the plan off the first screen. */
const SHORT_SNIPPET = 5;
/** What the stack's page offers, by a refusal's reason. */
const WAYS_OUT: Record<string, string> = {
  "source-shared": "Give the stack its own source",
  "dependency-not-ready": "See what it depends on",
  incomplete: "Plan again",
};

function Obstacle({
  problem: { snippet, ...problem },
  plan: { stack, needsSetUp, setUp },
}: {
  problem: Problem;
  plan: PlanStatus;
}): ReactNode {
  const way = WAYS_OUT[problem.reason ?? ""];
  return (
    <ProblemNotice title="This can't be approved yet" problem={problem}>
      {way && (
        <Link className={`${buttonClass()} self-start`} href={stackPath(stack)}>
          {way}
        </Link>
      )}
      {problem.reason === "unguarded" && setUp && (
        <p>
          Its set-up is under way: <ChangeLink change={setUp} />
        </p>
      )}
      {problem.reason === "unguarded" && needsSetUp && !setUp && (
        <Link className={`${buttonClass()} self-start`} href="/set-up">
          Set up
        </Link>
      )}
      {snippet && (
        <details open={snippet.lines.split("\n").length <= SHORT_SNIPPET}>
          <summary className="mb-1">The lines to add</summary>
          <Snippet {...snippet} />
        </details>
      )}
    </ProblemNotice>
  );
}

/** Why there is nothing to decide now. */
function whyEnded({ approval, rejection, standing }: PlanStatus): string | null {
  if (approval && isInProgress(approval)) return `${approverNames(approval)} approved this plan.`;
  if (rejection) return `${rejection.by.name} rejected this plan: ${rejection.reason}`;
  if (standing.state === "pending" || standing.state === "stale") return null;
  const wasApproved = approval?.change.isOnBase && !approval.withdrawn;
  return wasApproved ? `${approverNames(approval)} approved this plan. ${standing.detail}` : standing.detail;
}

interface DecisionProps {
  plan: PlanStatus;
  /** Undefined until the rules and policies have been checked. */
  rules: RulesView | undefined;
}

/** Approve or reject. It says what the button will do, or why it can't, before anyone clicks. */
export function Decision({ plan, rules }: DecisionProps): ReactNode {
  const { id, revision, spec, mayApprove, standing } = plan;
  const ended = whyEnded(plan);
  const isPending = !ended && standing.state === "pending";
  const [isDialogOpen, setDialogOpen] = useState(false);
  const preview = useQuery<Preview, ApiError>({
    queryKey: [PREVIEW, id, plan.name, plan.timeline.length, isDialogOpen],
    queryFn: async () =>
      (await Promise.all([api<Preview>(`/plans/${id}/approval/preview`), loadGitDiff().catch(() => null)]))[0],
    enabled: isPending,
    gcTime: 0,
    refetchInterval: ({ state }) => (isDialogOpen ? FOLLOW_MS : state.error ? RECHECK_MS : RECHECK_MS * 6),
    placeholderData: keepPreviousData,
  });
  const problem = isPending ? preview.error?.problem : undefined;
  const ready = isPending && !problem ? preview.data : undefined;
  const obstacle = isPending ? (problem?.detail ?? "Finding the line in Git…") : standing.detail;
  const traces = {
    approved: useTrace(plan, ["approved", "voted"]),
    withdrawn: useTrace(plan, ["vote-withdrawn"]),
    rejected: useTrace(plan, ["rejected"]),
  };
  const effect =
    rules?.click?.does === "vote"
      ? "Records your vote. Nothing goes to Git until the rules are met."
      : ready && <WhatHappens preview={ready} />;

  return (
    <>
      {!ended && !isPending && <p>{standing.detail}</p>}
      {problem && <Obstacle problem={problem} plan={plan} />}
      <Voting
        {...{ plan, rules, mayApprove, ended, traces }}
        noun="plan"
        now={{ revision, spec }}
        change={ready ?? { obstacle }}
        summary={isPending && !problem && (ready ? effect : obstacle)}
        onOpenChange={setDialogOpen}
      >
        <ReasonDialog
          label="Reject"
          title="Reject the plan"
          description="Nothing changes in Git or in the cluster. The plan can't be approved here until someone reopens it."
          method="POST"
          path={`/plans/${id}/rejection`}
          approval={null}
          isRequired
          obstacle={ended ?? (isPending ? null : standing.detail)}
          trace={traces.rejected}
        />
      </Voting>
    </>
  );
}

export function Reopen({ planId }: { planId: string }): ReactNode {
  const reopen = useSend("DELETE", `/plans/${planId}/rejection`);
  return (
    <>
      <Button disabled={reopen.isPending} onClick={() => reopen.mutate({})}>
        Reopen
      </Button>
      {reopen.error && <ProblemNotice tone="danger" problem={reopen.error.problem} />}
    </>
  );
}
