import { setTimeout as sleep } from "node:timers/promises";
import { NO_STACK } from "@/lib/auth/access";
import { clusterAway } from "@/lib/cluster/fleet";
import type { Replicas } from "@/lib/replicas/replicas";
import type { ObservedPlans } from "@/lib/archive/observed-plans";
import { type User, personOf } from "@/lib/user";
import { done, fail, type Failure, type Outcome } from "@/lib/outcome";
import { isInProgress } from "@/lib/rules/approval";
import type { Cast } from "@/lib/rules/cast";
import type { Stack } from "@/lib/stack/stack";
import { planStateOf } from "@/lib/stack/plan-state";
import type { PlanRecord } from "@/lib/archive/store";
import type { Approval } from "./records";
import { lacksAuthority, visiblePlan } from "./authority";
import { type CaseDeps, type CaseFile, nextRound, openCase, type Round } from "./case-file";
import type { Draft } from "@/lib/proposal/draft";
import { draftApproval, type EligibilityDeps, isReplanning } from "./eligibility";
import type { ApprovalReconciler } from "./reconciler";
import type { Proposer } from "./proposer";
import { automaticRule } from "./harmless";
import { approvalId, newApproval } from "./new-approval";
import { type Preview, previewOf } from "@/lib/proposal/preview";
import { type Previewed, whyNotAsPreviewed, whySpecChanged, whyTooLate } from "./previewed";
import { remoteFailure } from "@/lib/proposal/remotes";
import { type RulesView, viewRules } from "./rules-view";
import { lockStacks, type StackLock } from "./stack-lock";
import { compareCode } from "./stack-code";
import { type ApprovalView, viewApproval, type Voting } from "./views";
import { consentOf, missingIn, recordRefusal, recordVote, tryVote, type VoteInput, whyUnconfirmed } from "./voting";

export interface ApprovalInput extends VoteInput {
  /** The stack's name, needed when the plan destroys. */
  confirm?: string | undefined;
  /** The revision that the caller read. By default, the first at which the plan was shown. */
  revision?: string | undefined;
  previewed?: Previewed | undefined;
}

interface ApprovalsDeps extends CaseDeps, EligibilityDeps {
  observedPlans: ObservedPlans;
  replicas: Replicas;
  pollMs: number;
  stallMs: number;
}

type UnderWay = { kind: "under-way"; approval: Approval };
/** Checked and drafted, and not yet entered. */
type Ready = { kind: "ready"; approval: Approval; draft: Draft };
/** A vote that has passed every check, and is not yet recorded. `ballot` is null where no rule applies. */
export type Weighed =
  UnderWay | { kind: "open"; round: Round; draft: Draft; ballot: { file: CaseFile; cast: Cast } | null };
export type Prepared = { kind: "needs-more"; voting: Voting } | UnderWay | Ready;

/** How long a click waits for a plan that the controller is making again. */
const REPLAN_WAIT_MS = 20_000;
const REPLAN_POLL_MS = 500;
/** Refusals that say only "not now", and are no decision for the audit trail. */
const PASSING = ["replanning", "source-moved", "cluster-away", "changed", "approved-already"];
/** A rule reads no refusal, so it needs no right to see the stacks that one may name. */
const NOBODY: User = { username: "countersign:rule", groups: [], name: "Rule", email: null, via: { kind: "sso" } };

const isStanding = (approval: Approval): boolean => isInProgress(approval) && !approval.withdrawn && !approval.leaving;

/** Giving an approval. Authority is checked here, so that every caller gets the check. */
export class Approvals {
  constructor(
    private readonly deps: ApprovalsDeps,
    private readonly reconciler: ApprovalReconciler,
    private readonly proposer: Proposer,
  ) {}

  /** What the click would do, or why it would be refused. Only those who may approve see the lines of the manifest. */
  async preview(user: User, planId: string): Promise<Outcome<Preview>> {
    const found = await visiblePlan(this.deps, user, planId);
    if (!found.ok) return found;
    const plan = found.value;
    const drafted = await this.draft(user, plan);
    if (!drafted.ok) return drafted;
    const preview = previewOf(drafted.value);
    return done(
      (await lacksAuthority(this.deps, user, plan.stack)) ? { ...preview, patch: "", fingerprint: "" } : preview,
    );
  }

  /** The edit, by what we last saw of the cluster and of Git. */
  draft(user: User, plan: PlanRecord): Promise<Outcome<Draft>> {
    const { fleet, observedPlans, pollMs } = this.deps;
    const live = { stack: fleet.stack(plan.stack), observed: observedPlans.observed(plan.stack) };
    return draftApproval(this.deps, user, plan, live, pollMs);
  }

  rules(user: User, planId: string): Promise<Outcome<RulesView>> {
    return viewRules(this.deps, user, planId);
  }

  /** By plan, tells whose vote is counted already, so that another click would add nothing. It checks no access. */
  async votersOf(plans: PlanRecord[]): Promise<Map<string, (user: User) => boolean>> {
    // The rules are dear to check, and most plans have no vote.
    const votes = await this.deps.rules.store.openVotes(plans.map(({ id }) => id));
    const voters = new Map<string, (user: User) => boolean>();
    for (const plan of plans) if (votes.has(plan.id)) voters.set(plan.id, await this.votersOfOne(plan));
    return voters;
  }

  private async votersOfOne(plan: PlanRecord): Promise<(user: User) => boolean> {
    const { fleet, ledger, rules } = this.deps;
    const stack = fleet.stack(plan.stack);
    const file = stack && (await openCase(this.deps, await nextRound(ledger, plan, stack)));
    return (user) => {
      const tried = file ? tryVote(rules, user, file) : null;
      return tried?.ok === true && tried.value.added === null && !tried.value.assessment.isSatisfied;
    };
  }

  /** The user's click as a preview has it: its edit, and what the rules would still miss. It records no vote. */
  async foresee(
    user: User,
    plan: PlanRecord,
    { revision, previewed }: ApprovalInput,
  ): Promise<Outcome<{ draft: Draft; missing: string[] }>> {
    const { fleet, ledger, rules } = this.deps;
    const latest = await ledger.read.latestApproval(plan.id);
    if (latest && isStanding(latest)) {
      return latest.by.username === user.username
        ? fail("stale", "You have approved this plan already.", { reason: "approved-by-you" })
        : fail("stale", `${latest.by.name} has approved this plan already.`, { reason: "approved-already" });
    }
    const drafted = await this.draft(user, plan);
    if (!drafted.ok) return drafted;
    const stack = fleet.stack(plan.stack);
    const unread = (await this.whyRenamed(revision ?? null, stack)) ?? whySpecChanged(previewed, stack);
    if (unread) return unread;
    const file = stack && (await openCase(this.deps, await nextRound(ledger, plan, stack)));
    const tried = file ? tryVote(rules, user, file) : null;
    if (tried && !tried.ok) return tried;
    const missing = tried ? missingIn(tried.value.assessment) : [];
    if (tried?.value.added === null && missing.length > 0) {
      return fail("stale", `You have voted already. ${missing.join(" ")}`, { reason: "voted-already" });
    }
    return done({ draft: drafted.value, missing });
  }

  /** A vote, which approves the plan if the rules need no other. A later one gets the approval that is under way. */
  async give(user: User, planId: string, input: ApprovalInput): Promise<Outcome<ApprovalView | Voting>> {
    const found = await visiblePlan(this.deps, user, planId);
    if (!found.ok) return found;
    const plan = found.value;
    const attempt = (): Promise<Outcome<Prepared>> =>
      lockStacks(this.deps.replicas.fencedLocks, [plan.stack], async (lock) => {
        const weighed = await this.weigh(user, plan, input);
        if (!weighed.ok) return weighed;
        const prepared = await this.record(lock, user, weighed.value, input);
        if (prepared.kind === "ready") await this.proposer.enter(lock, prepared.draft, [prepared.approval], user);
        return done(prepared);
      });
    const deadline = performance.now() + Math.min(REPLAN_WAIT_MS, this.deps.stallMs);
    let given = await attempt();
    // Any commit on the source's branch makes the controller plan again, and the plan mostly comes back the same.
    while (
      !given.ok &&
      ["replanning", "source-moved"].includes(given.problem.reason ?? "") &&
      performance.now() < deadline
    ) {
      await sleep(REPLAN_POLL_MS);
      given = await attempt();
    }
    return given.ok ? this.outcomeOf(given.value) : given;
  }

  /** What has become of a vote, once it is entered. */
  async outcomeOf(given: Prepared): Promise<Outcome<ApprovalView | Voting>> {
    if (given.kind === "needs-more") return done(given.voting);
    const approval = await viewApproval(this.deps, await this.deps.ledger.read.approval(given.approval.id));
    if (approval.change.state !== "closed") return done(approval);
    return fail("refused", approval.detail ?? "The change was closed at once.", { reason: "closed" });
  }

  /** Makes every check, and records only a refusal. The stack's lock must be held until `record`. */
  async weigh(user: User, plan: PlanRecord, input: ApprovalInput): Promise<Outcome<Weighed>> {
    const weighed = (await lacksAuthority(this.deps, user, plan.stack)) ?? (await this.checkVote(user, plan, input));
    if (!weighed.ok && !PASSING.includes(weighed.problem.reason ?? "")) {
      await recordRefusal(this.deps.ledger, user, plan, weighed.problem);
    }
    return weighed;
  }

  async record(lock: StackLock, user: User, weighed: Weighed, { comment }: VoteInput): Promise<Prepared> {
    if (weighed.kind === "under-way") return weighed;
    const { round, draft, ballot } = weighed;
    if (ballot) await recordVote(lock, this.deps.ledger, user, ballot.file, ballot.cast);
    const assessment = ballot?.cast.assessment;
    if (assessment && !assessment.isSatisfied) {
      const voting = { id: approvalId(round), state: "voting", branch: null, url: null } as const;
      return { kind: "needs-more", voting: { ...voting, planId: round.plan.id, missing: missingIn(assessment) } };
    }
    const approval = newApproval(round, personOf(user), comment, assessment && consentOf(assessment));
    return { kind: "ready", approval, draft };
  }

  /** Approves a plan that a rule finds harmless, after the same checks as a click. */
  giveByRule(plan: PlanRecord): Promise<Outcome<null>> {
    return lockStacks(this.deps.replicas.fencedLocks, [plan.stack], async (lock) => {
      const checked = await this.check(null, plan, plan.revision);
      if (!checked.ok) return checked;
      if (checked.value.kind === "under-way") return done(null);
      const { round, draft } = checked.value;
      const file = await openCase(this.deps, round);
      const rule = file && (await automaticRule(this.deps, file));
      if (!rule?.ok) return rule ?? fail("refused", "No rule approves this plan by itself.");

      const { name, autoApprove } = rule.value;
      const by = { username: `countersign:rule:${name}`, name: `Rule ${name}` };
      const approval = newApproval(round, by, undefined, { voters: [], override: null, automatic: name });
      await this.proposer.enter(lock, draft, [approval], null, { delivery: autoApprove.delivery });
      return done(null);
    });
  }

  private async checkVote(user: User, plan: PlanRecord, input: ApprovalInput): Promise<Outcome<Weighed>> {
    const { previewed, comment } = input;
    const checked = await this.check(user, plan, input.revision ?? plan.firstRevision ?? plan.revision);
    if (!checked.ok) return checked;
    if (checked.value.kind === "under-way") {
      const tooLate = previewed && whyTooLate(checked.value.approval, user, comment);
      return tooLate ? fail("stale", tooLate, { reason: "approved-already" }) : done(checked.value);
    }
    const { round, draft } = checked.value;
    const file = await openCase(this.deps, round);
    // Nobody should be asked to confirm what the rules then refuse.
    const tried = file && tryVote(this.deps.rules, user, file, input);
    if (tried && !tried.ok) return tried;
    const ballot = tried && { file, cast: tried.value };
    const refusal =
      whyNotAsPreviewed(previewed, { stack: round.stack, cast: ballot?.cast ?? null, draft, comment }) ??
      whyUnconfirmed(plan, plan.stack, input.confirm);
    return refusal ?? done({ kind: "open", round, draft, ballot });
  }

  /** All but the rules: the cluster still has this plan, of the code that was read, and the edit can be made. */
  async check(
    user: User | null,
    plan: PlanRecord,
    readRevision: string | null,
  ): Promise<Outcome<UnderWay | { kind: "open"; round: Round; draft: Draft }>> {
    const { ledger, observedPlans, fleet } = this.deps;
    if (plan.apply) return fail("stale", planStateOf(plan, undefined, { state: "none" }).detail, { reason: "applied" });
    if (!fleet.isCurrent(plan.stack.cluster)) return clusterAway(plan.stack.cluster);
    const live = await observedPlans.confirm(plan.stack);
    if (!live.ok) return live;
    const { stack, observed } = live.value;

    await this.reconciler.catchUp(plan.stack);
    const latest = await ledger.read.latestApproval(plan.id);
    const isCurrent =
      ["pending", "applying"].includes(planStateOf(plan, stack, observed).state) || isReplanning(plan, live.value);
    if (latest && isCurrent && isStanding(latest)) return done({ kind: "under-way", approval: latest });

    const drafted = await draftApproval(this.deps, user ?? NOBODY, plan, live.value, 0);
    if (!drafted.ok) return drafted;
    if (!stack) return NO_STACK;
    const renamed = await this.whyRenamed(readRevision, stack);
    if (renamed) return renamed;
    return done({ kind: "open", round: await nextRound(this.deps.ledger, plan, stack), draft: drafted.value });
  }

  /** Any commit renames the plan, also between the reading and the click. That matters only if it touched the code. */
  private async whyRenamed(revision: string | null, stack: Stack | undefined): Promise<Failure | null> {
    if (!stack || revision === null || revision === stack.plannedRevision) return null;
    const revisions = { from: revision, to: stack.plannedRevision ?? "" };
    if ((await compareCode(this.deps, stack, revisions).catch(remoteFailure)) === "same") return null;
    const detail = `The plan is now ${stack.pendingPlan}: its code has changed, or can't be compared. Look at what changed, and approve again. Its revision is ${stack.plannedRevision}.`;
    return fail("stale", detail, { reason: "renamed" });
  }
}
