import type { ObservedPlans } from "@/lib/archive/observed-plans";
import type { Guarding } from "@/lib/guard/guarding";
import type { Replicas } from "@/lib/replicas/replicas";
import { type User, personOf } from "@/lib/user";
import { done, fail, type Failure, type Outcome } from "@/lib/outcome";
import { isInProgress } from "@/lib/rules/approval";
import { identify, isSamePerson } from "@/lib/rules/identity";
import type { Vote } from "@/lib/rules/vote";
import { sha256 } from "@/lib/sha256";
import { planStateOf } from "@/lib/stack/plan-state";
import type { PlanRecord } from "@/lib/archive/store";
import { type Approval, hasEnded } from "./records";
import { doneBy } from "./audit-entries";
import { changeVotes } from "./vote-store";
import { approvablePlan } from "./authority";
import type { ApprovalReconciler } from "./reconciler";
import { lockStacks } from "./stack-lock";
import type { CaseDeps } from "./case-file";

type DecisionsDeps = CaseDeps & { observedPlans: ObservedPlans; guarding: Guarding; replicas: Replicas };

function tooLate(state: Approval["state"], detail: string | null): Failure {
  const became = state === "no-changes" ? "found nothing to apply" : state === "failed" ? "has failed" : `is ${state}`;
  return fail("stale", `It is too late to withdraw: the approval ${became}. ${detail ?? ""}`.trim(), { reason: state });
}

function whyAnother({ id, by }: Approval, shown: string | null | undefined): Failure | null {
  if (shown === undefined || shown === id) return null;
  const detail = `${by.name} has approved the plan meanwhile, and this would withdraw that approval. Nothing was done.`;
  return fail("stale", detail, { reason: "changed" });
}

/** What an approver can decide besides a yes: take it back, say no, reopen, and ask again for a release. */
export class Decisions {
  constructor(
    private readonly deps: DecisionsDeps,
    private readonly reconciler: ApprovalReconciler,
  ) {}

  /** `shown` is the id of the approval that the caller means. */
  withdraw(user: User, planId: string, reason: string | undefined, shown?: string | null): Promise<Outcome<null>> {
    return this.decide(user, planId, async (_, approval) => {
      if (!approval) return fail("stale", "This plan has no approval to withdraw.");
      if (hasEnded(approval)) return tooLate(approval.state, approval.detail);
      return whyAnother(approval, shown) ?? this.takeBack(user, approval, reason?.trim() || null);
    });
  }

  /** Once the vote is part of an approval, that is withdrawn with it. */
  withdrawVote(user: User, planId: string, reason: string | undefined, shown?: string | null): Promise<Outcome<null>> {
    const { ledger, rules } = this.deps;
    const you = identify(user, rules.config);
    const isYours = (vote: Vote): boolean => isSamePerson(you, identify(vote.user, rules.config));
    const detail = reason?.trim() || null;
    return this.decide(user, planId, async ({ stack }, approval) => {
      const yours = (await this.openVotes(planId, approval)).filter(isYours);
      if (yours.length > 0) {
        const events = [{ planId, kind: "vote-withdrawn" as const, ...doneBy(user), detail }];
        await ledger.enter({ stack, events, also: changeVotes(yours) });
        return done(null);
      }
      const isSpent =
        approval && !hasEnded(approval) && (await rules.store.votes(planId, approval.attempt)).some(isYours);
      if (isSpent) return whyAnother(approval, shown) ?? this.takeBack(user, approval, detail);
      return fail("stale", "You have no vote on this plan to withdraw.", { reason: "no-vote" });
    });
  }

  reject(user: User, planId: string, reason: string, shown?: string | null): Promise<Outcome<null>> {
    const { ledger, fleet, observedPlans } = this.deps;
    return this.decide(user, planId, async (plan, approval) => {
      const events = [{ planId, kind: "rejected" as const, ...doneBy(user), detail: reason }];
      const first = await ledger.read.rejection(planId);
      if (first) {
        // The first rejection stands, and a second person's reason joins it on the timeline.
        const isRepeat = first.by.username === user.username && first.reason === reason;
        const key = `rejected ${sha256(JSON.stringify([planId, first.at, user.username, reason]))}`;
        if (!isRepeat) await ledger.enter({ stack: plan.stack, events: events.map((event) => ({ ...event, key })) });
        return done(null);
      }
      const standing = planStateOf(plan, fleet.stack(plan.stack), observedPlans.observed(plan.stack));
      const isUnderWay = approval !== undefined && !hasEnded(approval);
      if (standing.state !== "pending" && !(standing.state === "applying" && isUnderWay)) {
        return fail("stale", standing.detail, { reason: standing.state });
      }
      const another = approval && isInProgress(approval) && whyAnother(approval, shown);
      if (another) return another;
      const takenBack = isUnderWay ? await this.takeBack(user, approval, reason) : done(null);
      if (!takenBack.ok) return takenBack;
      await ledger.enter({
        stack: plan.stack,
        rejection: { planId, rejection: { by: personOf(user), reason, at: new Date().toISOString() } },
        also: changeVotes(await this.openVotes(planId, approval)),
        events,
      });
      return done(null);
    });
  }

  reopen(user: User, planId: string): Promise<Outcome<null>> {
    const { ledger } = this.deps;
    return this.decide(user, planId, async ({ stack }) => {
      if (!(await ledger.read.rejection(planId))) return done(null);
      const events = [{ planId, kind: "reopened" as const, ...doneBy(user) }];
      await ledger.enter({ stack, rejection: { planId, rejection: null }, events });
      return done(null);
    });
  }

  /** For a release whose pull request was closed, or whose push was declined. */
  release(user: User, planId: string): Promise<Outcome<null>> {
    return this.decide(user, planId, async ({ stack }) => {
      const unsettled = await this.deps.ledger.unsettledOf(stack);
      const declined = unsettled.filter((one) => one.planId === planId && one.release.state === "declined");
      for (const approval of declined) {
        const step = await this.reconciler.decide(approval, { kind: "release-request", by: personOf(user) });
        if (!step.ok) return step;
      }
      return declined.length > 0 ? done(null) : fail("stale", "This plan has no release to try again.");
    });
  }

  private async takeBack(user: User, approval: Approval, reason: string | null): Promise<Outcome<null>> {
    // The guard's last word takes the stack's lock too, so it can't come between.
    const stack = this.deps.fleet.stack(approval.stack);
    const hasPassedGuard = stack !== undefined && (await this.deps.guarding.hasPassed(approval.id, stack));
    const withdrawal = { kind: "withdrawal" as const, by: personOf(user), reason, hasPassedGuard };
    const step = await this.reconciler.decide(approval, withdrawal);
    if (!step.ok) return step;
    const { effect } = step.value;
    return effect?.do === "refuse" ? tooLate(effect.state, null) : done(null);
  }

  private openVotes(planId: string, latest: Approval | undefined): Promise<Vote[]> {
    return this.deps.rules.store.votes(planId, (latest?.attempt ?? 0) + 1);
  }

  private async decide(
    user: User,
    planId: string,
    decision: (plan: PlanRecord, latest: Approval | undefined) => Promise<Outcome<null>>,
  ): Promise<Outcome<null>> {
    const plan = await approvablePlan(this.deps, user, planId);
    if (!plan.ok) return plan;
    return lockStacks(this.deps.replicas.fencedLocks, [plan.value.stack], async () =>
      decision(plan.value, await this.deps.ledger.read.latestApproval(planId)),
    );
  }
}
