import { setTimeout as sleep } from "node:timers/promises";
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
import { draftApproval, isReplanning } from "./eligibility";
import type { Follower } from "./follower";
import { hasEnded } from "./life";
import { type Preview, previewOf } from "./preview";
import { remoteFailure } from "./remotes";
import { compareCode } from "./stack-code";
import type { Turns } from "./turns";
import { type ApprovalView, viewApproval } from "./views";

export interface ApprovalInput {
  comment?: string | undefined;
  /** The stack's name, needed when the plan destroys. */
  confirm?: string | undefined;
  /** The revision that the caller read. If the stack's code has changed since, the approval is refused. */
  revision?: string | undefined;
}

/** How long a click waits for a plan that the controller is making again. */
const REPLAN_WAIT_MS = 20_000;
const REPLAN_POLL_MS = 500;

function newApproval(
  plan: PlanRecord,
  stack: Stack,
  user: User,
  attempt: number,
  comment: string | undefined,
): Approval {
  const id = `${plan.id.slice(0, 16)}-${attempt}`;
  return {
    id,
    proposalId: id,
    leaving: null,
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
    const drafted = await draftApproval(this.context, user, plan, live, pollMs);
    if (!drafted.ok) return drafted;
    const preview = previewOf(drafted.value);
    return done((await lacksAuthority(this.context, user, plan.stack)) ? { ...preview, patch: "" } : preview);
  }

  /** A second click, or a second person, gets the approval that is already under way. */
  async give(user: User, planId: string, input: ApprovalInput): Promise<Outcome<ApprovalView>> {
    const plan = await approvablePlan(this.context, user, planId);
    if (!plan.ok) return plan;
    const attempt = (): Promise<Outcome<string>> =>
      this.turns.take(stackKey(plan.value.stack), () => this.giveInTurn(user, plan.value, input));
    const deadline = Date.now() + Math.min(REPLAN_WAIT_MS, this.context.stallMs);
    let given = await attempt();
    // Any commit on the source's branch makes the controller plan again, and the plan mostly comes back the same.
    while (!given.ok && ["replanning", "source-moved"].includes(given.problem.reason ?? "") && Date.now() < deadline) {
      await sleep(REPLAN_POLL_MS);
      given = await attempt();
    }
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
    const isCurrent =
      ["pending", "applying"].includes(standingOf(plan, stack, sighting).state) || isReplanning(plan, live.value);
    if (latest && isCurrent && !hasEnded(latest) && latest.state !== "stalled") {
      if (!latest.withdrawn && !latest.leaving) return done(latest.id);
    }

    const drafted = await draftApproval(this.context, user, plan, live.value, 0);
    if (!drafted.ok) return drafted;
    if (!stack || !(await this.isCodeOf(input.revision ?? plan.revision, stack))) {
      const detail = `The plan is now ${stack?.pendingPlan}: its code has changed, or can't be compared. Look at what changed, and approve again.`;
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

  /** Any commit renames the plan, also between the reading and the click. That matters only if it touched the code. */
  private async isCodeOf(revision: string | null, stack: Stack): Promise<boolean> {
    if (revision === null || revision === stack.plannedRevision) return true;
    const revisions = { from: revision, to: stack.plannedRevision ?? "" };
    return (await compareCode(this.context, stack, revisions).catch(remoteFailure)) === "same";
  }

  /** An earlier approval of the stack may be over, or released, without our having polled since. */
  private async catchUp(plan: PlanRecord): Promise<void> {
    const { ledger, remotes } = this.context;
    for (const { id, proposalId } of await ledger.unsettledOf(plan.stack)) {
      const proposal = await ledger.read.proposal(proposalId);
      const remote = remotes.find(proposal.repository);
      if (!remote.ok) continue;
      const failure = await remote.value.fetch().catch(remoteFailure);
      await this.follower.step(remote.value, proposal, !failure);
      if (!failure && hasEnded(await ledger.read.approval(id))) await this.follower.release(remote.value);
    }
  }
}
