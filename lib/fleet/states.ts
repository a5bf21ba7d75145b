import type { Approval } from "@/lib/approval/records";
import type { ApprovalStore } from "@/lib/approval/store";
import type { ObservedPlans } from "@/lib/archive/observed-plans";
import { isInProgress } from "@/lib/rules/approval";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import type { Phase, Stack } from "@/lib/stack/stack";
import { type Decided, type Known, phaseOf, type State, stateOf } from "@/lib/stack/state";
import type { Episodes } from "@/lib/troubleshooting/episodes";

export interface StatesDeps {
  observedPlans: Pick<ObservedPlans, "observed">;
  episodes: Pick<Episodes, "openOf">;
  ledger: { read: Pick<ApprovalStore, "unsettledApprovals" | "rejectedPlans"> };
}

export type StateOf = (stack: Stack) => State;

/** All from memory. */
export function knownBy({ observedPlans, episodes }: Omit<StatesDeps, "ledger">): Known {
  return { observed: (stack) => observedPlans.observed(stack), failure: (stack) => episodes.openOf(stack, "failure") };
}

/** Reads what people have decided, once for any number of stacks. Give `unsettled` if you have read them. */
export async function readStates(deps: StatesDeps, unsettled?: Approval[]): Promise<StateOf> {
  const { read } = deps.ledger;
  const inProgress = (unsettled ?? (await read.unsettledApprovals())).filter(isInProgress);
  const approved = new Set(inProgress.flatMap(({ stack, planId }) => [planId, stackKey(stack)]));
  const rejected = await read.rejectedPlans();
  const known = knownBy(deps);
  const decided: Decided = {
    isApproved: (stack, planId) => approved.has(planId ?? stackKey(stack)),
    isRejected: (planId) => rejected.has(planId),
  };
  return (stack) => stateOf(stack, known, decided);
}

export function namedWithState(stack: Stack, stateOf: StateOf): StackRef & { phase: Phase; state: State } {
  const state = stateOf(stack);
  return { ...refOf(stack), phase: phaseOf(state), state };
}
