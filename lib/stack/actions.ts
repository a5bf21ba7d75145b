import type { Stack } from "./stack";

/** What people otherwise do with tfctl or kubectl. Here each is a commit. */
export const STACK_ACTIONS = [
  "replan",
  "unlock",
  "suspend",
  "resume",
  "store-readable-plan",
  "leave-auto",
  "own-source",
] as const;
export type StackAction = (typeof STACK_ACTIONS)[number];

/** `needsOwnSource`: its code is on its manifest's branch, and something else reads the same source. */
export function whyNot(action: StackAction, stack: Stack, needsOwnSource: boolean): string | null {
  if (stack.isPreview) return "The Branch Planner made this stack, so it has no manifest in Git.";
  if (stack.phase === "deleting") return "The stack is being deleted.";
  const isSuspended = stack.phase === "suspended";
  switch (action) {
    case "replan":
      if (isSuspended) return "The stack is suspended. Resume it, and it plans again.";
      return stack.mode === "manual" ? null : "Only a stack that waits for approvals is planned again this way.";
    case "unlock":
      return stack.lockId === null ? "The stack's state is not locked." : null;
    case "suspend":
      return isSuspended ? "The stack is already suspended." : null;
    case "resume":
      return isSuspended ? null : "The stack is not suspended.";
    case "store-readable-plan":
      if (!stack.hasPlanFile) return "This stack has no plan file, and asking for a readable plan would break it.";
      return stack.readablePlan === "none" ? null : "The stack already stores a readable plan.";
    case "leave-auto":
      return stack.approvePlan === "auto" ? null : "The stack is not on auto.";
    case "own-source":
      return needsOwnSource ? null : "The stack's approvals need no other source.";
  }
}

export function actionsFor(stack: Stack, needsOwnSource: boolean): StackAction[] {
  return STACK_ACTIONS.filter((action) => whyNot(action, stack, needsOwnSource) === null);
}
