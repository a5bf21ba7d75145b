import { createHash } from "node:crypto";
import { EventEmitter } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import type { Logger } from "pino";
import type { Sightings } from "@/lib/approval/context";
import type { Cluster } from "@/lib/cluster/cluster";
import type { Fleet } from "@/lib/cluster/fleet";
import { fetchStoredPlan, type StoredPlan } from "@/lib/cluster/stored-plan";
import { attribute } from "@/lib/guard/attribution";
import type { Guarding } from "@/lib/guard/guarding";
import type { ArchiveCall } from "@/lib/guard/judge";
import { findCode } from "@/lib/manifest/origin";
import { done, fail, type Failure, messageOf, type Outcome, type Problem } from "@/lib/outcome";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import { namesRevision } from "@/lib/stack/revision";
import { isWritingPlan, planId, planNameOf, type StatusPlan, statusPlanOf } from "@/lib/stack/sighting";
import type { Stack } from "@/lib/stack/stack";
import type { Sighting } from "@/lib/stack/standing";
import { whyUnreadable } from "@/lib/stack/warnings";
import type { ApprovalStore } from "@/lib/store/approvals";
import type { PackedPlan, PackPlan } from "@/lib/store/packed-plan";
import type { PlanRecord, PlanStore } from "@/lib/store/plans";

interface Seen {
  /** The status that it was read for. */
  plan: StatusPlan;
  sighting: Sighting;
  /** Of the bytes that were read, or the seal of those that the guard received. */
  storedHash: string | null;
  isGuarded: boolean;
}

type Placing = Pick<PlanRecord, "name" | "revision" | "apply" | "refusedAt"> & { plannedAt: string | null };

const READS_AT_ONCE = 3;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 300_000;

const hashOf = ({ planName, bytes }: StoredPlan): string =>
  createHash("sha256").update(`${planName}\n`).update(bytes).digest("hex");

const unreadableFor = ({ problem }: Failure): Sighting => ({ state: "unreadable", problem });

/** A pending plan that is then applied is still the same plan. */
function isSamePlan(earlier: StatusPlan, later: StatusPlan | null): boolean {
  return earlier.marker === later?.marker && (later.apply !== null || earlier.name === later.name);
}

/** Copies each plan into the archive while the cluster still has it, and knows which plan each stack is at. */
export class Archiver extends EventEmitter<{ seen: [StackRef] }> implements Sightings {
  private readonly seen = new Map<string, Seen>();
  /** Stacks in line or being read, and whether they changed again meanwhile. */
  private readonly busy = new Map<string, { again: boolean }>();
  private readonly retries = new Map<string, { timer: NodeJS.Timeout; pauseMs: number }>();
  private readonly queues = new Map<string, LimitFunction>();
  private stopped = false;

  constructor(
    private readonly fleet: Fleet,
    private readonly stores: { plans: PlanStore; approvals: ApprovalStore },
    private readonly pack: PackPlan,
    private readonly log: Logger,
    private readonly guarding: Guarding,
  ) {
    super();
    guarding.on("received", (ref) => fleet.stack(ref) && this.schedule(ref));
    fleet.on("stack", (ref) => this.schedule(ref));
    fleet.on("health", ({ name, state }) => {
      const stacks = state === "live" ? (fleet.clusters.get(name)?.stacks ?? []) : [];
      for (const [key, stack] of stacks) if (this.retries.has(key)) this.schedule(stack);
    });
  }

  /** How many stacks of the cluster are in line, or being read. */
  backlogIn(cluster: string): number {
    const queue = this.queues.get(cluster);
    return queue ? queue.activeCount + queue.pendingCount : 0;
  }

  sighting(ref: StackRef): Sighting {
    return this.sightingFor(this.fleet.stack(ref));
  }

  async confirm(ref: StackRef): Promise<Outcome<{ stack: Stack | undefined; sighting: Sighting }>> {
    const cluster = this.fleet.clusters.get(ref.cluster);
    let stack: Stack | undefined;
    try {
      stack = await cluster?.freshStack(ref);
    } catch (error) {
      return fail("unavailable", `Cluster ${ref.cluster} can't say whether the plan still waits: ${messageOf(error)}`);
    }
    const sighting = this.sightingFor(stack);
    // The guard tells us of each plan before the controller can store it.
    if (!cluster || !stack || sighting.state !== "archived" || this.guarding.guards(stack)) {
      return done({ stack, sighting });
    }

    const stored = await fetchStoredPlan(cluster, stack);
    if (stored.ok && hashOf(stored.value) === this.seen.get(stackKey(ref))?.storedHash)
      return done({ stack, sighting });
    this.seen.delete(stackKey(ref));
    this.schedule(ref);
    if (!stored.ok && stored.problem.code === "unavailable") return stored;
    return done({ stack, sighting: { state: "reading" } });
  }

  async archiveCall(...[stack, packed, as]: Parameters<ArchiveCall>): Promise<PlanRecord> {
    // The stack may have come from the cluster ahead of its watch, and the plan's id needs its last apply.
    if (stack.lastApply) await this.stores.plans.noteApply(stack.cluster, stack.uid, stack.lastApply.at);
    return this.archive(stack, { ...as, apply: null, plannedAt: null }, packed);
  }

  stop(): void {
    this.stopped = true;
    for (const { timer } of this.retries.values()) clearTimeout(timer);
  }

  private sightingFor(stack: Stack | undefined): Sighting {
    const plan = stack && statusPlanOf(stack);
    if (!plan) return { state: "none" };
    const problem = this.whyUnreadable(stack);
    if (problem) return { state: "unreadable", problem };
    const seen = this.seen.get(stackKey(stack));
    const isKnown = seen && isSamePlan(seen.plan, plan) && seen.plan.apply?.at === plan.apply?.at;
    return isKnown && (plan.apply || this.isCurrent(seen, stack)) ? seen.sighting : { state: "reading" };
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
    const key = stackKey(ref);
    const busy = this.busy.get(key);
    if (busy) busy.again = true;
    if (busy || this.stopped) return;

    const entry = { again: false };
    this.busy.set(key, entry);
    const queue = this.queues.get(ref.cluster) ?? pLimit(READS_AT_ONCE);
    this.queues.set(ref.cluster, queue);
    void queue(async () => {
      entry.again = false;
      const isDone = await this.look(ref).catch((error: unknown) => {
        if (!this.stopped) this.giveUpForNow(ref, error);
        return false;
      });
      this.busy.delete(key);
      this.retryUnless(isDone, ref);
      if (entry.again) this.schedule(ref);
    });
  }

  private retryUnless(isDone: boolean, ref: StackRef): void {
    const key = stackKey(ref);
    const last = this.retries.get(key);
    clearTimeout(last?.timer);
    this.retries.delete(key);
    if (isDone || this.stopped) return;
    const pauseMs = Math.min(last ? last.pauseMs * 2 : FIRST_RETRY_MS, LONGEST_RETRY_MS);
    this.retries.set(key, { pauseMs, timer: setTimeout(() => this.schedule(ref), pauseMs) });
  }

  /** Gives false if it should be tried again. */
  private async look(ref: StackRef): Promise<boolean> {
    const key = stackKey(ref);
    const cluster = this.fleet.clusters.get(ref.cluster);
    const stack = this.fleet.stack(ref);
    if (!stack) this.seen.delete(key);
    if (!stack && !this.stopped) await this.guarding.forget(ref);
    if (!cluster || !stack || this.stopped) return true;
    const plan = statusPlanOf(stack);
    const isNewApply =
      stack.lastApply && (await this.stores.plans.noteApply(stack.cluster, stack.uid, stack.lastApply.at));
    if (isNewApply && !plan?.apply) await this.markUnseenApply(stack);

    const { state } = this.sightingFor(stack);
    if (!plan || state === "archived" || this.whyUnreadable(stack)) return true;

    const earlier = this.seen.get(key);
    const seen =
      plan.apply &&
      earlier?.sighting.state === "archived" &&
      isSamePlan(earlier.plan, plan) &&
      this.isCurrent(earlier, stack)
        ? await this.markApplied(earlier, earlier.sighting.planId, plan)
        : await (this.guarding.guards(stack) ? this.receive(cluster, stack, plan) : this.read(cluster, stack, plan));
    if (!seen) return false;
    if (plan.apply && seen.sighting.state !== "archived") await this.markUnseenApply(stack);
    this.seen.set(key, seen);
    this.emit("seen", ref);
    if (seen.sighting.state !== "unreadable") return true;
    // An applied plan that is missing will not come back.
    return plan.apply !== null && seen.sighting.problem.code !== "unavailable";
  }

  private async markApplied(earlier: Seen, id: string, plan: StatusPlan): Promise<Seen> {
    const record = await this.stores.plans.record(id);
    // Times are in whole seconds: a plan that was made just after an apply, and then dropped, looks like its plan.
    if (!record || record.priorApplyAt === plan.apply?.at) return { ...earlier, plan, sighting: { state: "none" } };
    await this.stores.plans.save({ ...record, apply: plan.apply });
    return { ...earlier, plan };
  }

  /** The plan of the last apply is gone, so the one that we have under its name must not pass for unapplied. */
  private async markUnseenApply(stack: Stack): Promise<void> {
    const { lastApply, lastApplied, uid } = stack;
    const [newest] = await this.stores.plans.newest(1, stack);
    if (!lastApply || newest?.uid !== uid || newest.apply || (newest.priorApplyAt ?? "") >= lastApply.at) return;
    if (lastApply.succeeded && newest.name !== lastApplied) return;
    await this.stores.plans.save({ ...newest, unseenApplyAt: lastApply.at });
  }

  /** A plan that can't be fetched or stored must not look like one that the controller is still making. */
  private giveUpForNow(ref: StackRef, error: unknown): void {
    const key = stackKey(ref);
    const stack = this.fleet.stack(ref);
    const plan = stack && statusPlanOf(stack);
    this.log.warn({ stack: key, cause: messageOf(error) }, "the plan was not archived yet");
    if (!plan || !this.retries.has(key) || this.sightingFor(stack).state !== "reading") return;
    const { problem } = fail(
      "unavailable",
      `Countersign could not archive the plan, and keeps trying: ${messageOf(error)}`,
    );
    const storedHash = this.guarding.lastSeal(ref) ?? null;
    this.seen.set(key, {
      plan,
      storedHash,
      isGuarded: this.guarding.guards(stack),
      sighting: { state: "unreadable", problem },
    });
    this.emit("seen", ref);
  }

  /** Gives null if the controller moved on while we read. */
  private async read(cluster: Cluster, stack: Stack, plan: StatusPlan): Promise<Seen | null> {
    const stored = await fetchStoredPlan(cluster, stack);
    const fresh = await cluster.freshStack(stack);
    if (!fresh || !isSamePlan(plan, statusPlanOf(fresh)) || isWritingPlan(fresh)) return null;

    const storedHash = stored.ok ? hashOf(stored.value) : null;
    const source = { plan, storedHash, isGuarded: false };
    const unreadable = (failure: Failure): Seen => ({ ...source, sighting: unreadableFor(failure) });
    if (!stored.ok) return unreadable(stored);
    const { planName, bytes } = stored.value;
    if (plan.name === null ? !namesRevision(planName, stack.plannedRevision) : planName !== plan.name) {
      const detail = `The cluster holds ${planName}, which is not ${plan.name ?? "the last plan"}. Plan again to get one that can be read.`;
      return unreadable(fail("stale", detail, { reason: "other-plan" }));
    }
    // A plan that could not be parsed is not parsed again at every retry.
    const earlier = this.seen.get(stackKey(stack));
    if (
      earlier?.storedHash === storedHash &&
      earlier.sighting.state === "unreadable" &&
      isSamePlan(earlier.plan, plan)
    ) {
      return { ...earlier, plan };
    }
    const packed = await this.pack(bytes);
    return packed.ok
      ? { ...source, sighting: await this.keep(stack, planName, plan, packed.value) }
      : unreadable(packed);
  }

  /** As `read`, for a guarded stack: its plan is the one that the guard received. */
  private async receive(cluster: Cluster, stack: Stack, plan: StatusPlan): Promise<Seen | null> {
    const { store } = this.guarding;
    const last = await store.receipt(stack);
    const fresh = await cluster.freshStack(stack);
    if (!fresh || !isSamePlan(plan, statusPlanOf(fresh)) || isWritingPlan(fresh)) return null;
    if ((await store.receipt(stack))?.id !== last?.id) return null;

    const source = { plan, storedHash: last?.seal ?? null, isGuarded: true };
    const receipt = attribute(last, fresh, plan);
    if (!receipt.ok) return { ...source, sighting: unreadableFor(receipt) };
    const content = await store.content(stack, receipt.value);
    if (!content) return null;
    await store.bindReceipt(stack, receipt.value, stack.plannedAt);
    const name = plan.name ?? planNameOf(stack.plannedRevision ?? "");
    return { ...source, sighting: await this.keep(stack, name, plan, content.plan) };
  }

  private async keep(stack: Stack, name: string, { apply }: StatusPlan, packed: PackedPlan): Promise<Sighting> {
    if (packed.isEmpty && apply) return { state: "none" };
    if (packed.isEmpty) {
      return unreadableFor(
        fail("stale", "The status has a pending plan, but the stored one changes nothing. Plan again."),
      );
    }
    const placing = { name, apply, revision: stack.plannedRevision, plannedAt: stack.plannedAt };
    return { state: "archived", planId: (await this.archive(stack, placing, packed)).id };
  }

  private async archive(stack: Stack, placing: Placing, packed: PackedPlan): Promise<PlanRecord> {
    const { name, revision, apply, refusedAt, plannedAt } = placing;
    const { plans, approvals } = this.stores;
    const priorApplyAt = await plans.lastApplyAt(stack.cluster, stack.uid, apply?.at ?? null);
    const id = planId(stack, packed.facts, priorApplyAt);
    const known = await plans.record(id);
    // What someone has approved stays as they read it.
    const keepsContent =
      known && (known.contentHash === packed.facts.contentHash || (await approvals.latestApproval(id)) !== undefined);
    const recent = await plans.newest(20, stack);
    const appliedBefore = recent.find((other) => other.apply?.at === priorApplyAt)?.revision ?? null;
    const code = findCode(stack, this.fleet.objects);
    const now = new Date().toISOString();
    const record: PlanRecord = {
      ...(keepsContent ? known : packed.facts),
      id,
      stack: refOf(stack),
      uid: stack.uid,
      name,
      revision,
      baseRevision: known ? known.baseRevision : apply?.succeeded ? appliedBefore : stack.appliedRevision,
      priorApplyAt,
      code: { url: code?.kind === "GitRepository" ? code.url : null, path: stack.path },
      mode: stack.mode,
      seenAt: recent[0]?.id === id ? recent[0].seenAt : now,
      plannedAt: known?.plannedAt ?? plannedAt ?? now,
      apply,
      refusedAt,
    };
    await plans.save(record, keepsContent ? undefined : packed);
    return record;
  }
}
