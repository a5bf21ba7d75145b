import { refOf } from "@/lib/stack/ref";
import { statusPlanOf } from "@/lib/stack/status-plan";
import type { Stack } from "@/lib/stack/stack";
import { isStale, type ObservedPlan } from "@/lib/stack/plan-state";
import type { News } from "@/lib/stack/news";

/** The plan that waits for a person, if one does. Its key stays when the plan is renamed, but not when it comes back. */
export function waitingNews(stack: Stack, observed: ObservedPlan, lastUnchanged?: string | null): News | null {
  if (stack.phase !== "awaiting-approval" || stack.isPreview || isStale(stack)) return null;
  const news = { kind: "plan-waiting", stack: refOf(stack) } as const;
  if (observed.state === "archived") {
    const { planId, backAt } = observed;
    return { ...news, key: backAt ? `${planId} ${backAt}` : planId, planId };
  }
  if (observed.state !== "unreadable") return null;
  // With no content to tell such plans apart, there is one message until the stack has caught up with its code.
  // It has by an apply, or by a revision that changes nothing, as after a revert.
  const key = JSON.stringify([stack.uid, stack.lastApply?.at, stack.appliedRevision]) + (lastUnchanged ?? "");
  return { ...news, key, detail: observed.problem.detail };
}

/** The last apply, if it succeeded at `since` or later. */
export function appliedNews(stack: Stack, observed: ObservedPlan, since: number): News | null {
  const { lastApply, uid } = stack;
  // The controller's times are in whole seconds.
  if (!lastApply?.succeeded || !(Date.parse(lastApply.at) + 1000 > since)) return null;
  const isItsPlan = Boolean(statusPlanOf(stack)?.apply);
  if (isItsPlan && observed.state === "reading") return null;
  const planId = isItsPlan && observed.state === "archived" ? observed.planId : undefined;
  return { kind: "applied", key: `${uid} ${lastApply.at}`, stack: refOf(stack), planId };
}
