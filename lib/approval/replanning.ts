import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import { doubling } from "@/lib/queue/work-queue";
import { isPlanName } from "@/lib/stack/guarding";
import type { ObservedPlan } from "@/lib/stack/plan-state";
import { stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";

/** `armed`: the branch names a plan with no approval behind it. `stuck`: it has changes, and no plan to approve. */
export type Cause = "armed" | "stuck";

interface Facts {
  /** `approvePlan` as the branch has it, which the cluster may not have yet. */
  value: string;
  plan: ObservedPlan;
  isGuarded: boolean;
  /** The guard has stopped its last plan. */
  wasStopped: boolean;
}

/** Why a stack on the approvals branch, with no approval under way, needs another value. Only that makes it plan. */
export function whyPlanAgain(stack: Stack, { value, plan, isGuarded, wasStopped }: Facts): Cause | null {
  const { mode, phase, pendingPlan } = stack;
  if (mode !== "manual" || stack.isApplying || phase === "deleting") return null;
  if (isPlanName(value) && (!isGuarded || pendingPlan?.startsWith(value))) return "armed";
  if (!isGuarded || value !== stack.approvePlan) return null;
  if (pendingPlan === null) return phase === "drifted" || (phase === "failed" && wasStopped) ? "stuck" : null;
  const isKept = phase === "awaiting-approval" && !stack.isPlanningAgain;
  return isKept && plan.state === "archived" && plan.isOutdated ? "stuck" : null;
}

const MINUTE_MS = 60_000;
const BACK_OFF = doubling(MINUTE_MS, 60 * MINUTE_MS);
export const STACKS_PER_MINUTE = 20;

/** Bounds the plans that nobody asked for: each takes a runner, and a commit. */
export class PlanBudget {
  private readonly last = new LRUCache<string, { episode: string; count: number; at: number }>(upTo(100_000));
  private recent: number[] = [];

  /** A stack's pause doubles each time, until something has been approved: that begins a new `episode`. */
  take(stack: Stack, episode: string): boolean {
    const at = performance.now();
    const known = this.last.get(stackKey(stack));
    const earlier = known?.episode === episode ? known : undefined;
    this.recent = this.recent.filter((time) => at - time < MINUTE_MS);
    if (this.recent.length >= STACKS_PER_MINUTE || (earlier && at - earlier.at < BACK_OFF(earlier.count))) return false;
    this.recent.push(at);
    this.last.set(stackKey(stack), { episode, count: (earlier?.count ?? 0) + 1, at });
    return true;
  }
}
