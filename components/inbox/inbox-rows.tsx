import { Ban, CircleCheck, EyeOff, GitPullRequest } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { ApprovalBadge } from "@/components/approval/approval-badge";
import { ChangeLink } from "@/components/approval/change-link";
import { MODE_LABELS, StateBadge } from "@/components/stack/state-badge";
import { Badge } from "@/components/ui/badge";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import type { RiskLevel } from "@/lib/plan/review/risk";
import { counted, listed } from "@/lib/plan/review/wording";
import { approverNames } from "@/lib/rules/approval";
import type { Inbox } from "@/lib/fleet/inbox";
import type { PlanCommits } from "@/lib/fleet/plan-commits";
import type { WaitingItem } from "@/lib/fleet/triage";
import type { StackItem } from "@/lib/fleet/stack-items";
import { stackPath } from "@/lib/stack/ref";
import { isTrouble } from "@/lib/stack/state";
import type { PlanRecord } from "@/lib/archive/store";
import { RISK_ICONS } from "./risk-icons";
import { Row } from "./row";

const NEEDS_GUARD = <Badge tone="warn">Needs set-up</Badge>;

/** A routine plan's headline is left out: the counts beside it say the same. */
const HEADLINE_INKS: Partial<Record<RiskLevel, string>> = {
  danger: "font-medium text-danger",
  caution: "font-medium text-warn",
};

function CommitLine({ commits }: { commits: PlanCommits | null }): ReactNode {
  if (!commits) return "Its commits can't be read here";
  const { newest, earlier, hasMore, change } = commits;
  if (!newest || !change) return "No commit since the last apply was found to explain it";
  return (
    <>
      <Link href={change.path} prefetch={false} className="link relative z-10 font-mono">
        <span className="sr-only">The change with commit </span>
        {newest.sha.slice(0, 7)}
      </Link>{" "}
      <span className="text-ink">
        <Prose text={newest.subject} />
      </span>{" "}
      · <Prose text={newest.author} />
      {earlier > 0 && ` · after ${hasMore ? "at least " : ""}${counted(earlier, "other commit")}`}
    </>
  );
}

export function WaitingRow({ stack }: { stack: WaitingItem }): ReactNode {
  const plan = stack.pendingPlan;
  if (!plan?.id || !plan.risk || !plan.summary) {
    return (
      <Row
        stack={stack}
        href={stackPath(stack)}
        at={plan?.plannedAt}
        icon={<EyeOff className="text-muted" />}
        aside={stack.needsGuard ? NEEDS_GUARD : <Badge>No readable plan</Badge>}
      >
        {plan?.unreadable?.detail}
      </Row>
    );
  }
  const { rejection } = plan;
  const { brief } = stack;
  const lead = brief?.lead;
  const ink = HEADLINE_INKS[plan.risk.level];
  const aside = (
    <>
      {!stack.live && <Badge tone="warn">Last known</Badge>}
      {stack.hasMyVote && <Badge tone="good">You voted</Badge>}
      {stack.voters.length > 0 && <Badge tone="accent">{counted(stack.voters.length, "vote")}</Badge>}
      {stack.needsGuard && NEEDS_GUARD}
      {plan.stale && <Badge tone="warn">Stale</Badge>}
      <SummaryCounts summary={plan.summary} />
    </>
  );
  const icon = rejection ? <Ban className="text-muted" /> : RISK_ICONS[plan.risk.level];
  return (
    <Row
      stack={stack}
      href={`/plans/${plan.id}`}
      at={plan.plannedAt}
      icon={icon}
      aside={aside}
      foot={brief && <CommitLine commits={brief.commits} />}
    >
      {rejection ? (
        <Prose text={`${rejection.by.name}: ${rejection.reason}`} />
      ) : (
        <>
          {(ink ?? !lead) && <span className={ink}>{plan.risk.headline}. </span>}
          {stack.voters.length > 0 && <Prose text={`${listed(stack.voters)} voted for it. `} />}
          {lead && <VisibleText text={lead} />}
        </>
      )}
    </Row>
  );
}

export function UnderWayRow({ stack }: { stack: StackItem }): ReactNode {
  const { approval } = stack;
  if (!approval) return null;
  const change = approval.hasEnded ? approval.release.change : approval.change;
  const aside = (
    <>
      {change?.state === "open" && <ChangeLink change={change} />}
      {(approval.hasEnded || stack.state === "approved") && <ApprovalBadge approval={approval} />}
      {stack.state !== "approved" && <StateBadge state={stack.state} />}
    </>
  );
  return (
    <Row
      stack={stack}
      href={`/plans/${approval.planId}`}
      at={approval.createdAt}
      icon={<GitPullRequest className="text-accent" />}
      aside={aside}
    >
      <Prose text={`Approved by ${approverNames(approval)}. `} />
      {approval.hasEnded &&
        `It stays in Git${approval.held === null ? "" : ", and holds the source,"} until its release is merged. `}
      {change?.note && <Prose text={change.note} />}
    </Row>
  );
}

/** The line of the controller's message that says most. */
function gist({ state, message }: StackItem): string {
  if (state === "drifted") return "The real resources differ from the code.";
  if (state === "locked") return "Nothing is planned or applied until the lock is released.";
  return /Error: .*/.exec(message)?.[0] ?? message.trim().split("\n")[0] ?? "";
}

export function AttentionRow({ stack }: { stack: Inbox["attention"][number] }): ReactNode {
  const { approval, armed, held, state } = stack;
  const aside = (
    <>
      {armed && <Badge tone="warn">Armed</Badge>}
      {held && <Badge tone="warn">Held</Badge>}
      {approval?.state === "stalled" && <ApprovalBadge approval={approval} />}
      <StateBadge state={state} />
    </>
  );
  const otherCause = approval?.hasEnded
    ? `Its approval is not released. ${approval.release.note ?? ""}`
    : (approval?.detail ?? "An approval is left in its spec, and would apply any later plan at that revision unseen.");
  const isDanger = state === "failed" || state === "locked";
  return (
    <Row stack={stack} href={stackPath(stack)} icon={RISK_ICONS[isDanger ? "danger" : "caution"]} aside={aside}>
      <VisibleText text={isTrouble(state) ? gist(stack) : otherCause} />
    </Row>
  );
}

export function UnapprovedRow({ item: { newest, count, isGone } }: { item: Inbox["unapproved"][number] }): ReactNode {
  const aside = (
    <>
      {isGone && <Badge>Deleted</Badge>}
      <Badge tone="danger">{count === 1 ? "Unapproved apply" : `${count} unapproved applies`}</Badge>
    </>
  );
  return (
    <Row stack={newest.stack} href={stackPath(newest.stack)} at={newest.at} icon={RISK_ICONS.danger} aside={aside}>
      {newest.detail}
    </Row>
  );
}

export function AppliedRow({ plan }: { plan: PlanRecord }): ReactNode {
  const aside = (
    <>
      {plan.unapproved && <Badge tone="danger">Not approved</Badge>}
      {plan.mode !== "manual" && <Badge>{MODE_LABELS[plan.mode]}</Badge>}
      <SummaryCounts summary={plan.summary} />
    </>
  );
  const icon = plan.unapproved ? RISK_ICONS.danger : <CircleCheck className="text-good" />;
  return <Row stack={plan.stack} href={`/plans/${plan.id}`} at={plan.apply?.at} icon={icon} aside={aside} />;
}
