import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import type { Fleet } from "@/lib/cluster/fleet";
import { findCode } from "@/lib/manifest/origin";
import { done } from "@/lib/outcome";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import type { ObservedPlan } from "@/lib/stack/plan-state";
import type { ObservedPlans } from "./observed-plans";

const RETRY_MS = 15_000;

/**
 * A stack that waits for a dependency notes each new revision as seen, and keeps its pending plan for good. This marks
 * such a plan as outdated unless the code is the same, and likewise one that is being made again.
 */
export class KeptPlans implements ObservedPlans {
  private readonly answers = new LRUCache<string, "comparing" | "same" | "outdated">(upTo(10_000));

  constructor(
    private readonly fleet: Fleet,
    private readonly archive: ObservedPlans,
    private readonly hasSameCode: (stack: Stack) => Promise<boolean>,
    private readonly compared: (stack: StackRef) => void,
  ) {}

  observed(ref: StackRef): ObservedPlan {
    return this.marked(this.fleet.stack(ref), this.archive.observed(ref));
  }

  async confirm(ref: StackRef): ReturnType<ObservedPlans["confirm"]> {
    const live = await this.archive.confirm(ref);
    return live.ok ? done({ ...live.value, observed: this.marked(live.value.stack, live.value.observed) }) : live;
  }

  private marked(stack: Stack | undefined, observed: ObservedPlan): ObservedPlan {
    if (observed.state !== "archived" || !stack?.pendingPlan) return observed;
    const { plannedRevision, path, inputs } = stack;
    const source = stack.isPlanningAgain ? findCode(stack, this.fleet.objects) : null;
    const attemptedRevision = source?.revision ?? stack.attemptedRevision;
    if (attemptedRevision === null || attemptedRevision === plannedRevision) return observed;
    const key = JSON.stringify([stackKey(stack), path, inputs, plannedRevision, attemptedRevision]);
    if (!this.answers.has(key)) this.compare(key, { ...stack, attemptedRevision });
    const answer = this.answers.get(key);
    if (answer === "comparing") return { state: "reading" };
    return answer === "same" ? observed : { ...observed, isOutdated: true };
  }

  private compare(key: string, stack: Stack): void {
    this.answers.set(key, "comparing");
    void this.hasSameCode(stack)
      .then(
        (isSame) => this.answers.set(key, isSame ? "same" : "outdated"),
        () => this.answers.set(key, "outdated", { ttl: RETRY_MS }),
      )
      .then(() => this.compared(stack));
  }
}
