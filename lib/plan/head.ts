import type { Change, ChangeHead, Plan, PlanHead } from "./model";

export function changeHead(change: Change): ChangeHead {
  // Reading the attributes of a shelved change would unpack them.
  return Object.fromEntries(Object.entries(change).filter(([key]) => key !== "attributes")) as unknown as ChangeHead;
}

export function headOf(plan: Plan): PlanHead {
  return { ...plan, changes: plan.changes.map(changeHead), outside: plan.outside.map(changeHead) };
}

/** Whether there is nothing to apply. A plan that wasn't read whole may hold anything, so it is never empty. */
export function isEmpty(plan: PlanHead): boolean {
  return plan.complete && plan.changes.length === 0 && plan.outputs.length === 0;
}
