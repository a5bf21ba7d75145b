import Link from "next/link";
import type { ReactNode } from "react";
import { ApprovalBadge } from "@/components/approval/approval-badge";
import { ChangeLink } from "@/components/approval/change-link";
import type { Tone } from "@/components/ui/badge";
import { buttonClass } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ControllerMessage } from "@/components/ui/controller-message";
import { Notice } from "@/components/ui/notice";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { Time } from "@/components/ui/time";
import { VisibleText } from "@/components/ui/visible-text";
import type { StackDetail } from "@/lib/server/stacks";
import type { Phase } from "@/lib/stack/stack";
import { ACTION_WORDS } from "./action-words";

const TROUBLE: Partial<Record<Phase, { tone: Tone; title: string; next: string; nextOnAuto?: string }>> = {
  drifted: {
    tone: "warn",
    title: "The real resources differ from the code",
    next: "Drift makes no plan to approve. Plan again to get one that mends it.",
    nextOnAuto:
      "On auto the controller mends this by itself. A stack that only plans, or only checks for drift, stays as it is.",
  },
  failed: { tone: "danger", title: "The controller failed", next: "It tries again by itself. Mend the cause in Git." },
  locked: {
    tone: "danger",
    title: "The state is locked",
    next: "If nothing that could hold the lock is running, release it.",
  },
  blocked: { tone: "neutral", title: "It waits for another stack", next: "It goes on once that one is ready." },
};

function Trouble({ stack }: { stack: StackDetail }): ReactNode {
  const trouble = TROUBLE[stack.phase];
  if (!trouble) return null;
  return (
    <Notice tone={trouble.tone} title={trouble.title}>
      <p>{(stack.mode !== "manual" && trouble.nextOnAuto) || trouble.next}</p>
      <ControllerMessage text={`${stack.reason}\n${stack.message.trim()}`} />
      {stack.message.length >= 20_000 && stack.message.endsWith("...") && <p>The controller cut this message short.</p>}
    </Notice>
  );
}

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
          {pendingPlan.stale && ". The spec has changed since."}
          {pendingPlan.rejection && <VisibleText text={`. Rejected by ${pendingPlan.rejection.by.name}.`} />}
        </p>
      </div>
      <Link href={`/plans/${pendingPlan.id}`} className={buttonClass("primary")}>
        Review the plan
      </Link>
    </Card>
  );
}

function UnderWay({ stack: { approval, changes } }: { stack: StackDetail }): ReactNode {
  if (!approval && changes.length === 0) return null;
  const row = "flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-2.5";
  const release = approval?.release.state === "proposed" ? approval.release.change : null;
  return (
    <Card className="divide-y">
      {approval && (
        <div className={row}>
          <Link href={`/plans/${approval.planId}`} className="link">
            <VisibleText text={`Approval by ${approval.by.name}`} />
          </Link>
          <ApprovalBadge approval={approval} />
          {approval.hasEnded && <span className="text-muted">Not released yet</span>}
          <ChangeLink change={release ?? approval.change} />
        </div>
      )}
      {changes.map((change) => (
        <div key={change.id} className={row}>
          <span className="font-medium">
            {change.kind !== "approve" && change.kind !== "release" && ACTION_WORDS[change.kind].label}
          </span>
          <span className="text-muted">
            <VisibleText text={`asked for by ${change.by}`} /> <Time at={change.createdAt} />
          </span>
          <ChangeLink change={change} />
          {change.note && (
            <p className="w-full text-muted">
              <VisibleText text={change.note} />
            </p>
          )}
        </div>
      ))}
    </Card>
  );
}

/** What the stack is doing now, and what to do about it. */
export function StackState({ stack }: { stack: StackDetail }): ReactNode {
  // An approval of ours that is under way explains both of these itself.
  const explained = stack.approval && !stack.approval.hasEnded ? ["armed", "held"] : [];
  return (
    <div className="flex flex-col gap-3 empty:hidden">
      {stack.applyError && stack.applyError !== stack.message && (
        <Notice tone="danger" title="The last apply failed">
          <ControllerMessage text={stack.applyError} />
        </Notice>
      )}
      <Trouble stack={stack} />
      <Pending stack={stack} />
      <UnderWay stack={stack} />
      {stack.warnings
        .filter(({ kind }) => !explained.includes(kind))
        .map(({ kind, title, detail }) => (
          <Notice key={kind} tone="warn" title={title}>
            <VisibleText text={detail} />
          </Notice>
        ))}
    </div>
  );
}
