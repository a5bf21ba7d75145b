import type { z } from "zod";
import type { Problem } from "@/lib/outcome";
import { isGuardWebhook } from "./guarding";
import type { ApplyResult, Stack } from "./stack";
import type * as schema from "./schema";

/** What we know of the plan that a stack's status speaks of. */
export type ObservedPlan =
  | { state: "none" }
  | { state: "reading" }
  /**
   * `isOutdated`: the controller has kept it although the source has moved on to other code, or to code unknown.
   * `backAt`: it had stopped waiting, and was planned again then.
   */
  | { state: "archived"; planId: string; isOutdated?: true; backAt?: string }
  | { state: "unreadable"; problem: Problem };

export type PlanState = z.output<typeof schema.stateOfPlan>;

/** The spec has changed since the plan was made, so the controller will drop it. */
export function isStale(stack: Stack): boolean {
  return stack.plannedGeneration !== null && stack.generation > stack.plannedGeneration;
}

/** Why a pending plan is no longer what the stack would do, or null. */
export function whyOutdated(stack: Stack, observed: ObservedPlan): string | null {
  if (isStale(stack)) return "The stack's spec has changed since this plan was made. Wait for the next plan.";
  if (observed.state !== "archived" || !observed.isOutdated) return null;
  if (stack.isPlanningAgain)
    return "The code has changed since this plan was made, or can't be compared. Wait for the next plan.";
  return "The controller kept this plan while it waited for a dependency. The code has changed since, or can't be compared. Plan again.";
}

function stateOfPending(stack: Stack, observed: ObservedPlan): Omit<PlanState, "newerPlanId"> {
  if (stack.mode === "plan-only" || stack.mode === "drift-only" || stack.isPreview) {
    return { state: "preview", detail: "This stack only plans: the controller never applies it." };
  }
  if (stack.phase === "deleting") return { state: "stale", detail: "The stack is being deleted." };
  if (stack.phase === "suspended") {
    return { state: "stale", detail: "The stack is suspended. Resume it, and it plans again." };
  }
  if (stack.mode === "forced" && stack.webhooks.some(isGuardWebhook)) {
    const detail =
      "spec.force is set, so the controller plans again at once and asks the guard. Take it out to approve plans.";
    return { state: "stale", detail };
  }
  if (stack.mode !== "manual") return { state: "applying", detail: "This stack applies its plans with no approval." };
  if (stack.approvePlan === stack.pendingPlan) {
    return { state: "applying", detail: "The cluster has an approval for this plan." };
  }
  const outdated = whyOutdated(stack, observed);
  if (outdated) return { state: "stale", detail: outdated };
  return { state: "pending", detail: "This plan waits for approval." };
}

/** Where an archived plan stands now. `stack` is the live object of that name, if there is one. */
export function planStateOf(
  plan: {
    id: string;
    uid: string;
    apply: ApplyResult | null;
    priorApplyAt: string | null;
    unseenApplyAt?: string;
    refusedAt?: string | undefined;
  },
  stack: Stack | undefined,
  observed: ObservedPlan,
): PlanState {
  const seenId = observed.state === "archived" ? observed.planId : null;
  const newerPlanId = seenId === plan.id ? null : seenId;
  const is = (state: PlanState["state"], detail: string): PlanState => ({ state, detail, newerPlanId });

  if (plan.apply?.succeeded) return is("applied", "This plan was applied.");
  if (plan.apply) return is("failed", "The apply failed. Some of these changes may have been made.");
  if (plan.unseenApplyAt) {
    return is(
      "maybe-applied",
      "A plan of this name was applied, which Countersign did not see. It may have been this one.",
    );
  }
  if (stack?.uid !== plan.uid) return is("superseded", "The stack that made this plan is no longer in the cluster.");
  if (stack.pendingPlan !== null && seenId === plan.id) return { ...stateOfPending(stack, observed), newerPlanId };
  if (plan.refusedAt) return is("refused", "The guard stopped this plan, and nothing of it was applied.");
  // After another apply the same changes are another plan.
  const canComeBack = (stack.lastApply?.at ?? "") <= (plan.priorApplyAt ?? "");
  if (canComeBack && (observed.state === "reading" || stack.phase === "planning")) {
    const detail = "The controller is planning again. If the changes are the same, this plan comes back.";
    return { ...is("stale", detail), replanning: true };
  }
  return is("superseded", newerPlanId ? "A newer plan has taken its place." : "This plan is no longer pending.");
}
