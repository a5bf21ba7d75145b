import type { Change, ChangeHead, Plan, PlanHead } from "./model";

function changeHead(change: Change): ChangeHead {
  const head: ChangeHead & Partial<Change> = { ...change };
  delete head.attributes;
  return head;
}

export function headOf(plan: Plan): PlanHead {
  return { ...plan, changes: plan.changes.map(changeHead), outside: plan.outside.map(changeHead) };
}

/** Whether there is nothing to apply. A plan that wasn't read whole may hold anything, so it is never empty. */
export function isEmpty(plan: PlanHead): boolean {
  return plan.complete && plan.changes.length === 0 && plan.outputs.length === 0;
}
