import { EventEmitter } from "node:events";
import type { Logger } from "pino";
import type { Cluster } from "@/lib/cluster/cluster";
import type { Fleet } from "@/lib/cluster/fleet";
import { withStoredPlan } from "@/lib/cluster/stored-plan";
import type { Guarding } from "@/lib/guard/guarding";
import { done, fail, messageOf, type Outcome, type Problem } from "@/lib/outcome";
import type { WholePlans } from "@/lib/policy/whole-plans";
import { doubling, WorkQueue } from "@/lib/queue/work-queue";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { type StatusPlan, statusPlanOf } from "@/lib/stack/status-plan";
import type { Stack } from "@/lib/stack/stack";
import type { ObservedPlan } from "@/lib/stack/plan-state";
import { whyUnreadable } from "@/lib/stack/warnings";
import { databaseProblem } from "@/lib/outage";
import type { PackPlan } from "@/lib/plan/packed";
import type { ObservedPlans } from "./observed-plans";
import { tally } from "@/lib/tally";
import type { PlanWriter } from "./plan-writer";
import { hashOf, isSamePlan, PlanReader, type Seen } from "./plan-reader";

const READS_AT_ONCE = 3;
const BACK_OFF = doubling(500, 300_000);
/** While the database is away or full, since those tries cost the cluster little. */
const OUTAGE_BACK_OFF = doubling(500, 10_000);

/**
 * Copies each plan into the archive while the cluster still has it, and knows which plan each stack is at. Every replica
 * does so, since a page must show the plan of the status that its own replica has seen.
 */
export class Archiver extends EventEmitter<{ seen: [StackRef] }> implements ObservedPlans {
  private readonly seen = new Map<string, Seen>();
  /** By cluster, so that a slow one holds up no other. */
  private readonly queues = new Map<string, WorkQueue<StackRef>>();
  private readonly reader: PlanReader;

  constructor(
    private readonly fleet: Fleet,
    readonly writer: PlanWriter,
    pack: PackPlan,
    private readonly log: Logger,
    private readonly guarding: Guarding,
    wholePlans: WholePlans,
  ) {
    super();
    this.reader = new PlanReader(writer, pack, guarding, wholePlans);
    for (const name of fleet.clusters.keys()) {
      const queue = new WorkQueue<StackRef>({
        keyOf: stackKey,
        concurrency: READS_AT_ONCE,
        run: async (ref, { signal }) => ((await this.look(ref, signal)) ? undefined : "retry"),
        onError: (error, ref, { failures }) => this.giveUpForNow(ref, error, failures > 0),
        backOff: (failures, error) => (databaseProblem(error) ? OUTAGE_BACK_OFF : BACK_OFF)(failures),
      });
      this.queues.set(name, queue.start());
    }
    guarding.on("received", (ref) => fleet.stack(ref) && this.schedule(ref));
    fleet.on("stack", (ref) => {
      writer.stackChanged(ref);
      this.schedule(ref);
    });
    fleet.on("health", ({ name, state }) => {
      if (state === "live") for (const ref of this.queues.get(name)?.failing() ?? []) this.schedule(ref);
    });
  }

  /** How many stacks of the cluster are in line, or being read. */
  backlogIn(cluster: string): number {
    return this.queues.get(cluster)?.size ?? 0;
  }

  observed(ref: StackRef): ObservedPlan {
    return this.observedFor(this.fleet.stack(ref));
  }

  /** For retention, which keeps what a stack is at. */
  presenceOf({ id, stack }: { id: string; stack: StackRef }): "current" | "stack-deleted" | "other" {
    const observed = this.observed(stack);
    if (observed.state === "archived" && observed.planId === id) return "current";
    const isKnown = this.fleet.watches(stack) && this.fleet.hasListed(stack.cluster);
    return isKnown && !this.fleet.stack(stack) ? "stack-deleted" : "other";
  }

  async confirm(ref: StackRef): Promise<Outcome<{ stack: Stack | undefined; observed: ObservedPlan }>> {
    const cluster = this.fleet.clusters.get(ref.cluster);
    let stack: Stack | undefined;
    try {
      stack = await cluster?.freshStack(ref);
    } catch (error) {
      return fail("unavailable", `Cluster ${ref.cluster} can't say whether the plan still waits: ${messageOf(error)}`);
    }
    // Another replica may have taken a call, and not have told us yet.
    if (stack && this.guarding.guards(stack)) await this.guarding.receipt(stack);
    const observed = this.observedFor(stack);
    if (observed.state === "reading") this.schedule(ref);
    // The guard tells us of each plan before the controller can store it.
    if (!cluster || !stack || observed.state !== "archived" || this.guarding.guards(stack)) {
      return done({ stack, observed });
    }

    const stored = await withStoredPlan(cluster, stack, (read) => (read.ok ? done(hashOf(read.value)) : read));
    if (stored.ok && stored.value === this.seen.get(stackKey(ref))?.storedHash) return done({ stack, observed });
    this.seen.delete(stackKey(ref));
    this.schedule(ref);
    if (!stored.ok && stored.problem.code === "unavailable") return stored;
    return done({ stack, observed: { state: "reading" } });
  }

  /** A read that is under way is not waited for: its cluster may hang. */
  stop(): void {
    for (const queue of this.queues.values()) void queue.stop();
  }

  private observedFor(stack: Stack | undefined): ObservedPlan {
    const plan = stack && statusPlanOf(stack);
    if (!plan) return { state: "none" };
    const problem = this.whyUnreadable(stack);
    if (problem) return { state: "unreadable", problem };
    const seen = this.seen.get(stackKey(stack));
    const isKnown = seen && isSamePlan(seen.plan, plan) && seen.plan.apply?.at === plan.apply?.at;
    return isKnown && (plan.apply || this.isCurrent(seen, stack)) ? seen.observed : { state: "reading" };
  }

  private whyUnreadable(stack: Stack): Problem | null {
    const readsSecrets = this.fleet.clusters.get(stack.cluster)?.config.readSecrets ?? false;
    return whyUnreadable(stack, readsSecrets, this.guarding.guards(stack));
  }

  /** Two plans within a second leave the same status, but the guard has had both. */
  private isCurrent({ isGuarded, storedHash }: Seen, stack: Stack): boolean {
    if (isGuarded !== this.guarding.guards(stack)) return false;
    return !isGuarded || (this.guarding.lastSeal(stack) ?? storedHash) === storedHash;
  }

  private schedule(ref: StackRef): void {
    this.queues.get(ref.cluster)?.add(ref);
  }

  /** Gives false if it should be tried again. */
  private async look(ref: StackRef, signal: AbortSignal): Promise<boolean> {
    const key = stackKey(ref);
    const cluster = this.fleet.clusters.get(ref.cluster);
    const stack = this.fleet.stack(ref);
    if (!stack) this.seen.delete(key);
    if (!stack && (await this.isGuardedAndGone(cluster, ref))) await this.guarding.forget(ref);
    if (!cluster || !stack || signal.aborted) return true;
    const plan = statusPlanOf(stack);
    const isNewApply = await this.writer.noteApply(stack);
    if (isNewApply && !plan?.apply) await this.writer.markUnseenApply(stack);

    const { state } = this.observedFor(stack);
    if (!plan || state === "archived" || this.whyUnreadable(stack)) return true;

    const earlier = this.seen.get(key);
    const seen = (await this.asApplied(stack, plan, earlier)) ?? (await this.reader.get(cluster, stack, plan, earlier));
    if (!seen) return false;
    if (plan.apply && seen.observed.state !== "archived") await this.writer.markUnseenApply(stack);
    this.seen.set(key, seen);
    this.emit("seen", ref);
    if (seen.observed.state !== "unreadable") return true;
    const isPassing = seen.observed.problem.code === "unavailable";
    if (isPassing) tally({ kind: "archive-failure", cluster: ref.cluster });
    // An applied plan that is missing will not come back.
    return plan.apply !== null && !isPassing;
  }

  /** All replicas share the guard's receipt, and our watch may lack a stack that has been made again. */
  private async isGuardedAndGone(cluster: Cluster | undefined, ref: StackRef): Promise<boolean> {
    return this.guarding.config !== undefined && !(await cluster?.freshStack(ref));
  }

  /** Null unless the status speaks of the apply of the plan that we have. */
  private async asApplied(stack: Stack, plan: StatusPlan, earlier: Seen | undefined): Promise<Seen | null> {
    if (!plan.apply || earlier?.observed.state !== "archived") return null;
    if (!isSamePlan(earlier.plan, plan) || !this.isCurrent(earlier, stack)) return null;
    const isItsApply = await this.writer.markApplied(stack, earlier.observed.planId, plan.apply);
    return isItsApply ? { ...earlier, plan } : { ...earlier, plan, observed: { state: "none" } };
  }

  /** A plan that can't be fetched or stored must not look like one that the controller is still making. */
  private giveUpForNow(ref: StackRef, error: unknown, isRetry: boolean): void {
    const key = stackKey(ref);
    const stack = this.fleet.stack(ref);
    const plan = stack && statusPlanOf(stack);
    this.log.warn({ stack: key, cause: messageOf(error) }, "the plan was not archived yet");
    tally({ kind: "archive-failure", cluster: ref.cluster });
    if (!plan || !isRetry || this.observedFor(stack).state !== "reading") return;
    const { problem } = fail(
      "unavailable",
      `Countersign could not archive the plan, and keeps trying: ${messageOf(error)}`,
      { reason: databaseProblem(error)?.reason },
    );
    const [storedHash, isGuarded] = [this.guarding.lastSeal(ref) ?? null, this.guarding.guards(stack)];
    this.seen.set(key, { plan, storedHash, isGuarded, observed: { state: "unreadable", problem } });
    this.emit("seen", ref);
  }
}
