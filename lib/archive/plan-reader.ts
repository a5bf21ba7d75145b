import { createHash } from "node:crypto";
import type { Cluster } from "@/lib/cluster/cluster";
import { type StoredPlan, withStoredPlan } from "@/lib/cluster/stored-plan";
import { attribute, isFinished } from "@/lib/guard/attribution";
import type { Guarding } from "@/lib/guard/guarding";
import type { Receipt } from "@/lib/guard/store";
import { fail, type Failure, type Outcome } from "@/lib/outcome";
import type { WholePlans } from "@/lib/policy/whole-plans";
import { namesRevision } from "@/lib/stack/revision";
import { isWritingPlan, planNameOf, type StatusPlan, statusPlanOf } from "@/lib/stack/status-plan";
import type { Stack } from "@/lib/stack/stack";
import type { ObservedPlan } from "@/lib/stack/plan-state";
import type { PackedPlan, PackPlan } from "@/lib/plan/packed";
import type { PlanWriter } from "./plan-writer";

export interface Seen {
  /** The status that it was read for. */
  plan: StatusPlan;
  observed: ObservedPlan;
  /** Of the bytes that were read, or the seal of those that the guard received. */
  storedHash: string | null;
  isGuarded: boolean;
}

/** The status is still the one that was read for. */
interface Settled {
  fresh: Stack;
  priorApplyAt: string | null;
}

const EMPTY = fail("stale", "The status has a pending plan, but the stored one changes nothing. Plan again.");

export const hashOf = ({ planName, bytes }: StoredPlan): string =>
  createHash("sha256").update(`${planName}\n`).update(bytes).digest("hex");

const unreadableFor = ({ problem }: Failure): ObservedPlan => ({ state: "unreadable", problem });

/** A pending plan that is then applied is still the same plan. */
export function isSamePlan(earlier: StatusPlan, later: StatusPlan | null): boolean {
  return earlier.marker === later?.marker && (later.apply !== null || earlier.name === later.name);
}

/** Gets the plan that a status speaks of, from the cluster or from the guard, and has it archived. */
export class PlanReader {
  constructor(
    private readonly writer: PlanWriter,
    private readonly pack: PackPlan,
    private readonly guarding: Guarding,
    private readonly wholePlans: WholePlans,
  ) {}

  /** Gives null if the controller moved on while we read. */
  async get(cluster: Cluster, stack: Stack, plan: StatusPlan, earlier: Seen | undefined): Promise<Seen | null> {
    if (this.guarding.guards(stack)) return this.receive(cluster, stack, plan);
    return withStoredPlan(cluster, stack, (stored) => this.read(cluster, stack, plan, stored, earlier));
  }

  private async read(
    cluster: Cluster,
    stack: Stack,
    plan: StatusPlan,
    stored: Outcome<StoredPlan>,
    earlier: Seen | undefined,
  ): Promise<Seen | null> {
    const settled = await this.settle(cluster, stack, plan);
    if (!settled) return null;

    const storedHash = stored.ok ? hashOf(stored.value) : null;
    const source = { plan, storedHash, isGuarded: false };
    const unreadable = (failure: Failure): Seen => ({ ...source, observed: unreadableFor(failure) });
    if (!stored.ok) return unreadable(stored);
    const { planName, bytes } = stored.value;
    if (plan.name === null ? !namesRevision(planName, stack.plannedRevision) : planName !== plan.name) {
      const detail = `The cluster holds ${planName}, which is not ${plan.name ?? "the last plan"}. Plan again to get one that can be read.`;
      return unreadable(fail("stale", detail, { reason: "other-plan" }));
    }
    // A plan that could not be parsed is not parsed again at every retry.
    const hasFailed = earlier?.storedHash === storedHash && earlier.observed.state === "unreadable";
    if (hasFailed && isSamePlan(earlier.plan, plan)) return { ...earlier, plan };
    const read = await this.pack(bytes, { forPolicy: this.wholePlans.wants(stack) });
    if (!read.ok) return unreadable(read);
    const { whole, ...packed } = read.value;
    this.wholePlans.hold(stack, packed.facts, whole);
    return { ...source, observed: await this.keep(stack, planName, plan, settled, packed) };
  }

  /** A guarded stack's plan is the one that the guard received. */
  private async receive(cluster: Cluster, stack: Stack, plan: StatusPlan): Promise<Seen | null> {
    const { store } = this.guarding;
    const last = await store.receipt(stack);
    const settled = await this.settle(cluster, stack, plan, last);
    if (!settled || (await this.guarding.receipt(stack))?.id !== last?.id) return null;

    const source = { plan, storedHash: last?.seal ?? null, isGuarded: true };
    const receipt = attribute(last, settled.fresh, plan);
    if (!receipt.ok) return { ...source, observed: unreadableFor(receipt) };
    const content = await store.content(stack, receipt.value);
    if (!content) return null;
    await store.bindReceipt(stack, receipt.value, stack.plannedAt);
    const name = plan.name ?? planNameOf(stack.plannedRevision ?? "");
    return { ...source, observed: await this.keep(stack, name, plan, settled, content.plan) };
  }

  /** Gives null if the controller has moved on. */
  private async settle(cluster: Cluster, stack: Stack, plan: StatusPlan, receipt?: Receipt): Promise<Settled | null> {
    // Read first: later, another replica may have noted this plan's own apply, which would give it a second id.
    const lastApplyAt = await this.writer.lastApplyAt(stack, null);
    const fresh = await cluster.freshStack(stack);
    const now = fresh ? statusPlanOf(fresh) : null;
    if (!fresh || !isSamePlan(plan, now) || (isWritingPlan(fresh) && !isFinished(receipt, fresh))) return null;
    const apply = plan.apply ?? now?.apply;
    return { fresh, priorApplyAt: apply ? await this.writer.lastApplyAt(stack, apply.at) : lastApplyAt };
  }

  private async keep(
    stack: Stack,
    name: string,
    { apply }: StatusPlan,
    { priorApplyAt }: Settled,
    packed: PackedPlan,
  ): Promise<ObservedPlan> {
    if (packed.isEmpty) return apply ? { state: "none" } : unreadableFor(EMPTY);
    const placing = { name, apply, priorApplyAt, revision: stack.plannedRevision, plannedAt: stack.plannedAt };
    const { id, plannedAt, firstPlannedAt } = await this.writer.keep(stack, placing, packed);
    return { state: "archived", planId: id, ...(firstPlannedAt && { backAt: plannedAt }) };
  }
}
