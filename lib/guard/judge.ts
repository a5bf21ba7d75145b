import { randomUUID } from "node:crypto";
import type { Context } from "@/lib/approval/context";
import { hasAppliedSince } from "@/lib/approval/life";
import type { GuardConfig } from "@/lib/config/guard";
import { findCode } from "@/lib/manifest/origin";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import { stackKey } from "@/lib/stack/ref";
import { namesRevision } from "@/lib/stack/revision";
import { isPlanning, planNameOf } from "@/lib/stack/sighting";
import type { Stack } from "@/lib/stack/stack";
import type { Refusal } from "@/lib/store/guard";
import type { PackedPlan } from "@/lib/store/packed-plan";
import type { PlanRecord } from "@/lib/store/plans";
import type { Call } from "./call";
import { decide, type Decision, isUnderApproval, type SealedApproval } from "./decide";
import type { Reply } from "./listener";
import { differingAddresses } from "./seal";
import { PUT_OFF, refusalReason, UNSEALED_FLAG } from "./wording";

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
    const caller = await this.callerOf(call);
    if (!caller.ok) return caller;
    const decision = decide(call, await this.approvalsOf(call, caller.value), this.unsealed);
    if (!decision.passed) return done(await this.refuse(call, caller.value, decision));
    if (decision.cause === "sealed") await this.notePass(call, decision.approval);
    if (decision.cause === "unsealed") await this.flag(call, caller.value);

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

  /** A certificate vouches for a cluster, not for what a body says. The cluster must show that object at its planning. */
  private async callerOf({ stack: ref, uid }: Call): Promise<Outcome<Stack>> {
    const key = stackKey(ref);
    let stack: Stack | undefined;
    try {
      stack = await this.context.fleet.clusters.get(ref.cluster)?.freshStack(ref);
    } catch (error) {
      return fail("unavailable", `Countersign can't read ${key}, so it can't check this call: ${messageOf(error)}`);
    }
    if (stack?.uid !== uid) {
      const detail = `Countersign doesn't see this object as ${key}. Check the namespaces that it watches, and that the certificate is this cluster's.`;
      return fail("forbidden", detail);
    }
    return isPlanning(stack) ? done(stack) : fail("forbidden", `${key} is not planning, so this is not its plan.`);
  }

  private async approvalsOf(call: Call, stack: Stack): Promise<SealedApproval[]> {
    if (!isUnderApproval(call)) return [];
    const { guarding, plans } = this.context;
    const approvals = await guarding.store.approvalsNamed(call.stack, call.uid, call.approvePlan);
    return Promise.all(
      approvals.map(async (one) => ({
        ...one,
        seal: (await plans.record(one.planId))?.seal ?? null,
        isUsed: hasAppliedSince(one, stack),
      })),
    );
  }

  private async notePass({ stack, seal }: Call, { id, planId }: SealedApproval): Promise<void> {
    const event = { planId, kind: "guard-passed" as const, facts: { approval: id, seal }, key: `guard-passed ${id}` };
    await this.context.ledger.enter({ stack, events: [event] });
  }

  /** A call names no revision. The source's present one is what the controller planned, bar a fetch since. */
  private place({ approvePlan }: Call, stack: Stack): { name: string; revision: string | null; isLater: boolean } {
    const revision = findCode(stack, this.context.fleet.objects)?.revision || null;
    const isOther = revision !== null && !namesRevision(approvePlan, revision);
    const isLater = isOther && !stack.pendingPlan?.startsWith(approvePlan);
    return { revision, name: isOther ? planNameOf(revision) : approvePlan, isLater };
  }

  private async flag(call: Call, stack: Stack): Promise<void> {
    const { name, revision, isLater } = this.place(call, stack);
    // An approval that is left in Git doesn't reach the plans of later revisions, which wait for one of their own.
    if (isLater) return;
    const { id: planId } = await this.archive(stack, call.plan, { name, revision });
    const facts = { approvePlan: call.approvePlan, seal: call.seal };
    const key = `guard-unsealed ${planId} ${call.generation}`;
    await this.context.ledger.enter({
      stack: call.stack,
      events: [{ planId, kind: "guard-unsealed", flag: UNSEALED_FLAG, facts, key }],
    });
  }

  /** New code often follows an apply faster than its release. It is held back, since its revision is only a guess. */
  private async putOff({ stack, uid, generation, approvePlan }: Call): Promise<Reply> {
    const key = `guard-refused ${uid} ${generation}`;
    const entry = { kind: "guard-refused", stack, detail: PUT_OFF, facts: { cause: "spent", approvePlan }, key };
    await this.context.ledger.enter({ audit: [entry] });
    return { passed: false, message: `Countersign stopped this plan. ${PUT_OFF}` };
  }

  private async refuse(call: Call, stack: Stack, { cause, approval }: Decision & { passed: false }): Promise<Reply> {
    const { guarding, plans, ledger, notifier, url, log } = this.context;
    const { name, revision, isLater } = this.place(call, stack);
    if (cause === "spent" && isLater) return this.putOff(call);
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
    return { passed: false, message: `Countersign stopped this plan. ${reason} See ${url}/plans/${planId}` };
  }

  /** The plan that passed last is the reviewed one, unless the controller has made an empty one since. */
  private async differences({ stack, parts }: Call, reviewedSeal: string | null): Promise<string[]> {
    const { store } = this.context.guarding;
    const receipt = await store.receipt(stack);
    const reviewed = receipt?.seal === reviewedSeal ? await store.content(stack, receipt) : undefined;
    return reviewed ? differingAddresses(reviewed.parts, parts) : [];
  }
}
