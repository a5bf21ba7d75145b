import type { Fleet } from "@/lib/cluster/fleet";
import { findCode } from "@/lib/manifest/origin";
import type { PackedPlan } from "@/lib/plan/packed";
import type { Locks } from "@/lib/replicas/locks";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import { isStale } from "@/lib/stack/plan-state";
import { idInFolder, isSameFolder, planId } from "@/lib/stack/status-plan";
import type { Stack } from "@/lib/stack/stack";
import type { PlanRecord, PlanStore } from "./store";

type Placing = Pick<PlanRecord, "name" | "revision" | "apply" | "priorApplyAt" | "refusedAt" | "isFinal"> & {
  plannedAt: string | null;
};

/** It orders a stack's plans, so another replica's clock must not turn it back. */
function timeAfter(newest: PlanRecord | undefined): string {
  return new Date(Math.max(Date.now(), newest ? Date.parse(newest.seenAt) + 1 : 0)).toISOString();
}

function isBetween(after: string, time: string | undefined, until: string): boolean {
  const at = Date.parse(time ?? "");
  return Date.parse(after) < at && at <= Date.parse(until);
}

/** A deletion is a new generation, so a plan of that generation is its destroy. */
function isFinalPlan({ phase, destroysOnDeletion, plannedGeneration, generation }: Stack): boolean {
  return phase === "deleting" && destroysOnDeletion && plannedGeneration === generation;
}

/** Writes a stack's plans into the archive. Several replicas may each write the same plan, in any order. */
export class PlanWriter {
  /** By stack, when it last planned no changes. Such plans are not archived, but they end a wait. */
  private readonly unchangedAt = new Map<string, string>();

  constructor(
    private readonly fleet: Fleet,
    private readonly stores: {
      plans: PlanStore;
      approvals: { latestApproval(planId: string): Promise<object | undefined> };
    },
    private readonly locks: Locks,
  ) {}

  stackChanged(ref: StackRef): void {
    const stack = this.fleet.stack(ref);
    if (!stack) this.unchangedAt.delete(stackKey(ref));
    else if (stack.unchangedRevision && stack.plannedAt) this.unchangedAt.set(stackKey(ref), stack.plannedAt);
  }

  /** True if the stack's last apply is new to the archive. */
  async noteApply({ cluster, uid, lastApply }: Stack): Promise<boolean> {
    return lastApply !== null && (await this.stores.plans.noteApply(cluster, uid, lastApply.at));
  }

  lastApplyAt({ cluster, uid }: Stack, before: string | null): Promise<string | null> {
    return this.stores.plans.lastApplyAt(cluster, uid, before);
  }

  /** Keeps a plan of the guard's before, or without, the stack's status speaking of it. */
  async keepCall(
    stack: Stack,
    packed: PackedPlan,
    as: Omit<Placing, "apply" | "plannedAt" | "priorApplyAt">,
  ): Promise<PlanRecord> {
    // The stack may have come from the cluster ahead of its watch, and the plan's id needs its last apply.
    await this.noteApply(stack);
    const priorApplyAt = await this.lastApplyAt(stack, null);
    return this.keep(stack, { ...as, apply: null, plannedAt: null, priorApplyAt }, packed);
  }

  keep(stack: Stack, placing: Placing, packed: PackedPlan): Promise<PlanRecord> {
    const { name, revision, apply, priorApplyAt, refusedAt, plannedAt } = placing;
    const { plans, approvals } = this.stores;
    return this.locks.take(stackKey(stack), async () => {
      const { id, known } = await this.identify(stack, placing, packed);
      // A replica that is behind still sees it waiting.
      if (known?.apply && !apply && !refusedAt) return known;
      // What someone has approved stays as they read it.
      const keepsContent =
        known && (known.contentHash === packed.facts.contentHash || (await approvals.latestApproval(id)) !== undefined);
      const recent = await plans.newest(20, stack);
      const appliedBefore = recent.find((other) => other.apply?.at === priorApplyAt)?.revision ?? null;
      const code = findCode(stack, this.fleet.objects);
      const others = [this.unchangedAt.get(stackKey(stack)), recent.find((other) => other.id !== id)?.plannedAt];
      const isBack = known && plannedAt !== null && others.some((at) => isBetween(known.plannedAt, at, plannedAt));
      const record: PlanRecord = {
        ...(keepsContent ? known : packed.facts),
        id,
        stack: refOf(stack),
        uid: stack.uid,
        name,
        revision,
        firstRevision:
          known?.firstRevision ?? (known?.revision === revision ? undefined : (known?.revision ?? undefined)),
        baseRevision: known ? known.baseRevision : apply?.succeeded ? appliedBefore : this.appliedRevision(stack),
        latestHash: packed.facts.contentHash,
        priorApplyAt,
        code: { url: code?.kind === "GitRepository" ? code.url : null, path: known?.code.path ?? stack.path },
        mode: stack.mode,
        seenAt: recent[0]?.id === id ? recent[0].seenAt : timeAfter(recent[0]),
        plannedAt: isBack ? plannedAt : (known?.plannedAt ?? plannedAt ?? new Date().toISOString()),
        firstPlannedAt: known?.firstPlannedAt ?? (isBack ? known.plannedAt : undefined),
        apply,
        refusedAt,
        isFinal: (placing.isFinal ?? known?.isFinal ?? isFinalPlan(stack)) || undefined,
      };
      await plans.save(record, packed, keepsContent);
      return record;
    });
  }

  /** A preview is planned against its stack's state, and has applied nothing itself. */
  private appliedRevision(stack: Stack): string | null {
    const primary = stack.previewOf && this.fleet.stack(stack.previewOf.primary);
    return (primary?.previewHash === stack.previewHash ? primary : stack).appliedRevision;
  }

  private async identify(
    stack: Stack,
    { priorApplyAt, plannedAt }: Placing,
    { facts }: PackedPlan,
  ): Promise<{ id: string; known: PlanRecord | undefined }> {
    const { plans } = this.stores;
    const id = planId(stack, facts, priorApplyAt);
    const first = { id, known: await plans.record(id) };
    if (!first.known || isSameFolder(first.known.code.path, stack.path)) return first;
    const moved = idInFolder(id, stack.path);
    const known = await plans.record(moved);
    // A plan that is older than the spec may be older than its path.
    return !known && plannedAt !== null && isStale(stack) ? first : { id: moved, known };
  }

  /** False if the apply is not this plan's. */
  markApplied(stack: Stack, id: string, apply: PlanRecord["apply"]): Promise<boolean> {
    return this.locks.take(stackKey(stack), async () => {
      const record = await this.stores.plans.record(id);
      // Times are in whole seconds: a plan that was made just after an apply, and then dropped, looks like its plan.
      if (!record || record.priorApplyAt === apply?.at) return false;
      await this.stores.plans.save({ ...record, apply });
      return true;
    });
  }

  /** The plan of the last apply is gone, so the one that we have under its name must not pass for unapplied. */
  markUnseenApply(stack: Stack): Promise<void> {
    const { lastApply, lastApplied, uid } = stack;
    return this.locks.take(stackKey(stack), async () => {
      const [newest] = await this.stores.plans.newest(1, stack);
      if (!lastApply || newest?.uid !== uid || newest.apply || (newest.priorApplyAt ?? "") >= lastApply.at) return;
      if (lastApply.succeeded && newest.name !== lastApplied) return;
      await this.stores.plans.save({ ...newest, unseenApplyAt: lastApply.at });
    });
  }
}
