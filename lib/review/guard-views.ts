import { changesUnderWay } from "@/lib/actions/under-way";
import type { Ledger } from "@/lib/approval/ledger";
import { isSettled } from "@/lib/approval/records";
import type { ObservedPlans } from "@/lib/archive/observed-plans";
import type { Access } from "@/lib/auth/access";
import type { Fleet } from "@/lib/cluster/fleet";
import type { Guarding } from "@/lib/guard/guarding";
import type { Coverage } from "@/lib/plan/coverage";
import type { User } from "@/lib/user";
import type { Snippet } from "@/lib/outcome";
import type { GuardState } from "@/lib/stack/guarding";
import type { StackRef } from "@/lib/stack/ref";
import type { Caller, Refusal } from "@/lib/guard/store";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import { awaitsGuard, cannotReachGuard, readinessOf, requiresGuard, webhookLines } from "@/lib/guard/readiness";
import { refusalReason } from "@/lib/guard/wording";

export interface RefusalView extends Refusal {
  reason: string;
  /** The plan that waits for review now. */
  pendingPlanId: string | null;
  /** A release is on its way, after which the controller plans again by itself. */
  isReleasing: boolean;
  /** On the approvals branch we ask for the next plan ourselves. */
  plansAgain: boolean;
  /** The stack has planned or applied since, or is gone. */
  isPast: boolean;
}

export interface StackGuard {
  guard: GuardState;
  /** Why an unguarded stack can't be guarded from here. */
  obstacle: string | null;
  /** The lines that guard it, where they are to be written by hand. */
  snippet: string | null;
  /** Its plans can't be approved until set-up has guarded it. */
  needsSetUp: boolean;
  isBeingSetUp: boolean;
  /** What its controller lacks, where set-up doesn't see to that. */
  controllerSnippets: Snippet[];
  lastCall: Pick<Caller, "at" | "certificateExpiresAt"> | null;
  /** The controller can't get an answer from the guard. */
  isUnreachable: boolean;
  refusal: RefusalView | null;
}

export interface PlanGuard {
  isSealed: boolean;
  hasRoundedNumbers: boolean;
  coverage: Coverage;
  /** The last refusal of this plan, or of what the controller made in its place. */
  refusal: RefusalView | null;
}

interface GuardViewDeps {
  unguarded: "refuse" | "allow";
  access: Access;
  fleet: Fleet;
  observedPlans: ObservedPlans;
  guarding: Guarding;
  plans: PlanStore;
  ledger: Ledger;
}

/** What the pages say of the guard. */
export class GuardViews {
  constructor(private readonly deps: GuardViewDeps) {}

  /** Null for a stack that is gone, or not the user's to see. */
  async ofStack(user: User, ref: StackRef): Promise<StackGuard | null> {
    const { fleet, access, guarding } = this.deps;
    const stack = (await access.allows(user, "get", ref)) ? fleet.stack(ref) : undefined;
    if (!stack) return null;
    const guard = guarding.stateOf(stack);
    const url = guarding.urlFor(ref.cluster);
    const readiness = readinessOf(this.deps, ref.cluster);
    const notReady = readiness.state === "ready" ? null : readiness;
    const needsSetUp = awaitsGuard(this.deps, stack);
    // Where the controller can't be seen, a first call is the only proof.
    const isByHand = guard.state === "broken" || (guard.state === "unguarded" && readiness.state === "unseen");
    const isOnItsOwn = guard.state === "unguarded" && stack.hasPlanFile && !requiresGuard(this.deps);
    const caller = guarding.callerIn(ref.cluster);
    const [last] = await guarding.store.refusals(ref, 1);
    const refusal = last ? await this.view(last) : null;
    const isWanted = refusal && (!refusal.isPast || refusal.pendingPlanId === refusal.planId);
    return {
      guard,
      obstacle: stack.hasPlanFile
        ? (notReady?.detail ?? null)
        : "It plans remotely or has no backend, so a webhook would break it.",
      snippet: url && isByHand && stack.hasPlanFile ? webhookLines(url) : null,
      needsSetUp,
      isBeingSetUp: needsSetUp && (await changesUnderWay(this.deps.ledger))(ref, "set-up") !== undefined,
      controllerSnippets: (isOnItsOwn && notReady?.snippets) || [],
      lastCall: caller ? { at: caller.at, certificateExpiresAt: caller.certificateExpiresAt } : null,
      isUnreachable: cannotReachGuard(guarding, stack),
      refusal: isWanted ? refusal : null,
    };
  }

  /** The caller has checked that the user may see the plan. */
  async ofPlan({ id, stack, seal, hasRoundedNumbers = false, coverage = {} }: PlanRecord): Promise<PlanGuard> {
    const refusals = seal ? await this.deps.guarding.store.refusals(stack) : [];
    const last = refusals.find((one) => one.planId === id || (one.approvedPlanId === id && one.cause === "differs"));
    // Under a hold, a plan of newer code can be stopped on the way to the approved one's apply.
    const wasApplied = last && last.planId !== id && (await this.deps.plans.record(id))?.apply;
    const refusal = last && !wasApplied ? await this.view(last) : null;
    return { isSealed: seal !== undefined, hasRoundedNumbers, coverage, refusal };
  }

  private async view(refusal: Refusal): Promise<RefusalView> {
    const { fleet, observedPlans, ledger, guarding } = this.deps;
    const observed = observedPlans.observed(refusal.stack);
    const stack = fleet.stack(refusal.stack);
    const isPending = stack?.phase === "awaiting-approval" && observed.state === "archived";
    const approval = refusal.approvalId === null ? null : await ledger.read.approval(refusal.approvalId);
    const isStanding = stack !== undefined && (await guarding.standingRefusal(refusal.stack))?.id === refusal.id;
    return {
      ...refusal,
      reason: refusalReason(refusal),
      pendingPlanId: isPending ? observed.planId : null,
      isReleasing:
        (approval !== null && (!isSettled(approval) || approval.planName === stack?.approvePlan)) ||
        stack?.approvePlan.startsWith("done-") === true,
      plansAgain: stack?.usesApprovalsBranch === true && stack.mode === "manual",
      isPast: !isStanding || !guarding.guards(stack) || stack.phase === "ready",
    };
  }
}
