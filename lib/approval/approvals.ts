import type { User } from "@/lib/auth/user";
import { done, fail, type Outcome } from "@/lib/outcome";
import { stackKey } from "@/lib/stack/ref";
import { standingOf } from "@/lib/stack/standing";
import type { Stack } from "@/lib/stack/stack";
import type { PlanRecord } from "@/lib/store/plans";
import type { Approval } from "@/lib/store/records";
import { describeApproval } from "./approval-text";
import { approvablePlan, lacksAuthority, visiblePlan } from "./authority";
import type { Context } from "./context";
import { clusterAway, newProposal, personOf } from "./draft";
import { draftApproval } from "./eligibility";
import type { Follower } from "./follower";
import { hasEnded } from "./life";
import { type Preview, previewOf } from "./preview";
import { remoteFailure } from "./remotes";
import type { Turns } from "./turns";
import { type ApprovalView, viewApproval } from "./views";

export interface ApprovalInput {
  comment?: string | undefined;
  /** The stack's name, needed when the plan destroys. */
  confirm?: string | undefined;
  /** The plan name that the caller read. If the plan has been renamed since, the approval is refused. */
  name?: string | undefined;
}

function newApproval(
  plan: PlanRecord,
  stack: Stack,
  user: User,
  attempt: number,
  comment: string | undefined,
): Approval {
  return {
    id: `${plan.id.slice(0, 16)}-${attempt}`,
    planId: plan.id,
    attempt,
    stack: plan.stack,
    uid: plan.uid,
    by: personOf(user),
    comment: comment?.trim() || null,
    createdAt: new Date().toISOString(),
    state: "open",
    detail: null,
    planName: stack.pendingPlan ?? plan.name,
    revision: stack.plannedRevision ?? "",
    formerNames: [],
    priorApplyAt: plan.priorApplyAt,
    syncedGeneration: null,
    idleSince: null,
    withdrawn: false,
    appliedPlanId: null,
    release: { state: "none", proposalId: null, note: null },
  };
}

/** Giving an approval. Authority is checked here, so that every caller gets the check. */
export class Approvals {
  constructor(
    private readonly context: Context,
    private readonly follower: Follower,
    private readonly turns: Turns,
  ) {}

  /** What the click would do, or why it would be refused. Only those who may approve see the lines of the manifest. */
  async preview(user: User, planId: string): Promise<Outcome<Preview>> {
    const { fleet, sightings, pollMs } = this.context;
    const found = await visiblePlan(this.context, user, planId);
    if (!found.ok) return found;
    const plan = found.value;
    const live = { stack: fleet.stack(plan.stack), sighting: sightings.sighting(plan.stack) };
    const drafted = await draftApproval(this.context, plan, live, pollMs);
    if (!drafted.ok) return drafted;
    const preview = previewOf(drafted.value);
    return done((await lacksAuthority(this.context, user, plan.stack)) ? { ...preview, patch: "" } : preview);
  }

  /** A second click, or a second person, gets the approval that is already under way. */
  async give(user: User, planId: string, input: ApprovalInput): Promise<Outcome<ApprovalView>> {
    const plan = await approvablePlan(this.context, user, planId);
    if (!plan.ok) return plan;
    const given = await this.turns.take(stackKey(plan.value.stack), () => this.giveInTurn(user, plan.value, input));
    if (!given.ok) return given;
    const approval = await viewApproval(this.context, await this.context.ledger.read.approval(given.value));
    if (approval.change.state !== "closed") return done(approval);
    return fail("refused", approval.detail ?? "The change was closed at once.", { reason: "closed" });
  }

  /** Gives the approval's id. */
  private async giveInTurn(user: User, plan: PlanRecord, input: ApprovalInput): Promise<Outcome<string>> {
    const { ledger, sightings, fleet } = this.context;
    if (plan.apply) return fail("stale", standingOf(plan, undefined, { state: "none" }).detail, { reason: "applied" });
    if (!fleet.isCurrent(plan.stack.cluster)) return clusterAway(plan.stack.cluster);
    const live = await sightings.confirm(plan.stack);
    if (!live.ok) return live;
    const { stack, sighting } = live.value;

    await this.catchUp(plan);
    const latest = await ledger.read.latestApproval(plan.id);
    const isCurrent = ["pending", "applying"].includes(standingOf(plan, stack, sighting).state);
    if (latest && isCurrent && !hasEnded(latest) && latest.state !== "stalled") {
      if (!latest.withdrawn && !(await ledger.read.proposal(latest.id)).closing) return done(latest.id);
    }

    const drafted = await draftApproval(this.context, plan, live.value, 0);
    if (!drafted.ok) return drafted;
    if (!stack || (input.name !== undefined && input.name !== stack.pendingPlan)) {
      const detail = `The plan is now ${stack?.pendingPlan}: its source has moved. Look at what changed, and approve again.`;
      return fail("stale", detail, { reason: "renamed" });
    }
    if (plan.summary.destroy > 0 && input.confirm !== stack.name) {
      const detail = `This plan destroys resources. To approve it, send the stack's name, "${stack.name}", as \`confirm\`.`;
      return fail("invalid", detail, { reason: "confirm-required" });
    }

    const { remote, held } = drafted.value;
    const approval = newApproval(plan, stack, user, (latest?.attempt ?? 0) + 1, input.comment);
    const described = await describeApproval(this.context, remote, approval, held);
    const proposal = newProposal(this.context, drafted.value, user, { kind: "approve", id: approval.id, ...described });
    const event = { planId: plan.id, kind: "approved" as const, by: user.name, detail: approval.comment };
    await ledger.enter({ approvals: [approval], proposal, events: [event] });
    this.context.log.info({ approval: approval.id, stack: stackKey(stack), user: user.username }, "plan approved");
    await this.follower.step(remote, proposal);
    return done(approval.id);
  }

  /** An earlier approval of the stack may be over without our having polled since. */
  private async catchUp(plan: PlanRecord): Promise<void> {
    const { ledger, remotes } = this.context;
    for (const { id } of (await ledger.unsettledOf(plan.stack)).filter((one) => !hasEnded(one))) {
      const proposal = await ledger.read.proposal(id);
      const remote = remotes.find(proposal.repository);
      if (!remote.ok) continue;
      const failure = await remote.value.fetch().catch(remoteFailure);
      await this.follower.step(remote.value, proposal, !failure);
    }
  }
}
