import type { ObservedPlan } from "./plan-state";
import type { Phase, Stack, STATES } from "./stack";
import { type Episode, isLeftByWebhook, symptomOf } from "./trouble/episode";

// The one place that decides what a stack is called, on every screen, in the API, in metrics and in messages.
// `Stack.phase` is only what the controller reports, which is what approvals must go by.

export type State = (typeof STATES)[number];

/** What we know beyond the stack's object. Each is asked only where it matters. */
export interface Known {
  observed(stack: Stack): ObservedPlan;
  /** The failure that has not ended yet. */
  failure(stack: Stack): Episode | null;
}

export interface Decided {
  /** An approval of that plan is in progress. With no id, of any plan of the stack. */
  isApproved(stack: Stack, planId: string | undefined): boolean;
  isRejected(planId: string): boolean;
}

export type Status = Pick<Stack, "phase" | "reason" | "message">;

/** The phase that people are told, and its cause. */
export function statusOf(stack: Stack, known: Known): Status {
  const { phase, reason, message } = stack;
  // A plan counts as waiting once it has been read, so that whoever sees the phase can open the plan.
  if (phase === "awaiting-approval" && known.observed(stack).state === "reading") {
    return { phase: "planning", reason, message };
  }
  if (phase !== "drifted") return stack;
  // The controller reports what a failure left undone as drift.
  const [symptom, failure] = [symptomOf(stack), known.failure(stack)];
  if (failure?.uid === stack.uid && isLeftByWebhook(stack, failure)) {
    return { phase: "failed", reason: failure.reason, message: failure.summary };
  }
  return symptom?.kind === "failure" ? { phase: "failed", reason: symptom.reason, message: symptom.message } : stack;
}

export function stateOf(stack: Stack, known: Known, decided: Decided): State {
  if (stack.phase !== "awaiting-approval") return statusOf(stack, known).phase;
  const observed = known.observed(stack);
  const { phase } = statusOf(stack, { ...known, observed: () => observed });
  if (phase !== "awaiting-approval") return phase;
  const planId = observed.state === "archived" ? observed.planId : undefined;
  if (decided.isApproved(stack, planId)) return "approved";
  return planId !== undefined && decided.isRejected(planId) ? "rejected" : phase;
}

/** The controller waits for an approval until one reaches it. */
export function phaseOf(state: State): Phase {
  return state === "approved" || state === "rejected" ? "awaiting-approval" : state;
}

export function isTrouble(state: State): boolean {
  return state === "failed" || state === "locked" || state === "drifted";
}
