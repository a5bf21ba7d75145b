import { randomUUID } from "node:crypto";
import type { Context } from "@/lib/approval/context";
import type { GuardConfig } from "@/lib/config/guard";
import { findCode } from "@/lib/manifest/origin";
import { done, fail, type Outcome } from "@/lib/outcome";
import { stackKey } from "@/lib/stack/ref";
import { namesRevision } from "@/lib/stack/revision";
import { planNameOf } from "@/lib/stack/sighting";
import type { Stack } from "@/lib/stack/stack";
import type { Refusal } from "@/lib/store/guard";
import type { PackedPlan } from "@/lib/store/packed-plan";
import type { PlanRecord } from "@/lib/store/plans";
import type { Call } from "./call";
import { decide, type Decision, isUnderApproval, type SealedApproval } from "./decide";
import type { Reply } from "./listener";
import { differingAddresses } from "./seal";
import { refusalReason, UNSEALED_FLAG } from "./wording";

/** Puts a plan into the archive before, or without, the stack's status speaking of it. */
export type ArchiveCall = (
  stack: Stack,
  plan: PackedPlan,
  as: Pick<PlanRecord, "name" | "revision" | "refusedAt">,
) => Promise<PlanRecord>;

const ADDRESSES_KEPT = 20;

/** Answers each call. All that an answer rests on is stored before it is given, so a failure lets nothing through. */
export class Judge {
  constructor(
    private readonly context: Context,
    private readonly archive: ArchiveCall,
    private readonly unsealed: GuardConfig["unsealed"],
  ) {}

  async answer(call: Call): Promise<Outcome<Reply>> {
    const decision = decide(call, await this.approvalsOf(call), this.unsealed);
    if (!decision.passed) return this.refuse(call, decision);
    if (decision.cause === "sealed") await this.notePass(call, decision.approval);
    const flagged = decision.cause === "unsealed" ? await this.flag(call) : null;
    if (flagged?.ok === false) return flagged;

    const { guarding, plans } = this.context;
    const { stack, uid, generation, seal, plan, parts } = call;
    const receipt = {
      ...{ id: randomUUID(), at: new Date().toISOString(), uid, generation, seal },
      priorApplyAt: await plans.lastApplyAt(stack.cluster, uid, null),
      mayReplacePending: call.force || isUnderApproval(call),
    };
    await guarding.receive(stack, receipt, { plan, parts });
    return done({ passed: true, message: "" });
  }

  private async approvalsOf(call: Call): Promise<SealedApproval[]> {
    if (!isUnderApproval(call)) return [];
    const { guarding, plans } = this.context;
    const approvals = await guarding.store.approvalsNamed(call.stack, call.uid, call.approvePlan);
    return Promise.all(
      approvals.map(async (one) => ({ ...one, seal: (await plans.record(one.planId))?.seal ?? null })),
    );
  }

  private async notePass({ stack, seal }: Call, { id, planId }: SealedApproval): Promise<void> {
    const event = { planId, kind: "guard-passed" as const, facts: { approval: id, seal }, key: `guard-passed ${id}` };
    await this.context.ledger.enter({ stack, events: [event] });
  }

  /** A call names no revision. The source's present one is what the controller planned, bar a fetch since. */
  private async place(call: Call): Promise<Outcome<{ stack: Stack; name: string; revision: string | null }>> {
    const { fleet } = this.context;
    const known = fleet.stack(call.stack);
    const asked = fleet.clusters.get(call.stack.cluster);
    const stack = known?.uid === call.uid ? known : await asked?.freshStack(call.stack).catch(() => undefined);
    if (stack?.uid !== call.uid) {
      const detail = `Countersign can't read ${stackKey(call.stack)} in its cluster, so it can't record this plan. Check its access and its namespaces.`;
      return fail("unavailable", detail);
    }
    const revision = findCode(stack, fleet.objects)?.revision || null;
    const isOther = revision !== null && !namesRevision(call.approvePlan, revision);
    return done({ stack, revision, name: isOther ? planNameOf(revision) : call.approvePlan });
  }

  private async flag(call: Call): Promise<Outcome<null>> {
    const placed = await this.place(call);
    if (!placed.ok) return placed;
    const { stack, name, revision } = placed.value;
    // An approval that is left in Git doesn't reach the plans of later revisions, which wait for one of their own.
    if (name !== call.approvePlan && stack.pendingPlan !== call.approvePlan) return done(null);
    const { id: planId } = await this.archive(stack, call.plan, { name, revision });
    const facts = { approvePlan: call.approvePlan, seal: call.seal };
    const key = `guard-unsealed ${planId} ${call.generation}`;
    await this.context.ledger.enter({
      stack: call.stack,
      events: [{ planId, kind: "guard-unsealed", flag: UNSEALED_FLAG, facts, key }],
    });
    return done(null);
  }

  private async refuse(call: Call, { cause, approval }: Decision & { passed: false }): Promise<Outcome<Reply>> {
    const { guarding, plans, ledger, notifier, url, log } = this.context;
    const placed = await this.place(call);
    if (!placed.ok) return placed;
    const { stack, name, revision } = placed.value;
    const at = new Date().toISOString();
    const { id: planId, digest } = await this.archive(stack, call.plan, { name, revision, refusedAt: at });
    const addresses = cause === "differs" ? await this.differences(call, approval?.seal ?? call.annotation) : [];
    const refusal: Refusal = {
      ...{ id: `${planId} ${call.generation}`, stack: call.stack, at, cause, planId },
      approvalId: approval?.id ?? null,
      approvedPlanId: approval?.planId ?? null,
      addresses: addresses.slice(0, ADDRESSES_KEPT),
      moreAddresses: Math.max(addresses.length - ADDRESSES_KEPT, 0),
      looksAlike: cause === "differs" && approval !== null && (await plans.record(approval.planId))?.digest === digest,
    };
    await guarding.store.saveRefusal(refusal);

    const reason = refusalReason(refusal);
    const facts = { cause, approvePlan: call.approvePlan, approval: refusal.approvalId, seal: call.seal };
    const event = { planId, kind: "guard-refused" as const, detail: reason, flag: "The guard stopped this plan." };
    await ledger.enter({ stack: call.stack, events: [{ ...event, facts, key: `guard-refused ${refusal.id}` }] });
    await notifier.announce({ kind: "guard-refused", key: refusal.id, stack: call.stack, planId, detail: reason });
    log.warn({ stack: stackKey(call.stack), plan: planId, cause }, "the guard refused a plan");
    return done({ passed: false, message: `Countersign stopped this plan. ${reason} See ${url}/plans/${planId}` });
  }

  /** The plan that passed last is the reviewed one, unless the controller has made an empty one since. */
  private async differences({ stack, parts }: Call, reviewedSeal: string | null): Promise<string[]> {
    const { store } = this.context.guarding;
    const receipt = await store.receipt(stack);
    const reviewed = receipt?.seal === reviewedSeal ? await store.content(stack, receipt) : undefined;
    return reviewed ? differingAddresses(reviewed.parts, parts) : [];
  }
}
