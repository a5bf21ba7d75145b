import { findOrigin } from "@/lib/manifest/origin";
import type { Stack } from "@/lib/stack/stack";
import type { NewEvent } from "@/lib/store/approvals";
import type { Approval, Proposal } from "@/lib/store/records";
import { describeApproval } from "./approval-text";
import type { Context } from "./context";
import { type Delivery, isUnderWay } from "./delivery";
import { isInSight } from "./draft";
import { afterMerge, beforeMerge, type Evidence, hasEnded, type Verdict } from "./life";
import { carries } from "./releases";
import { type Remote, remoteFailure } from "./remotes";
import { compareCode } from "./stack-code";

type Renamed = Extract<Verdict, { kind: "renamed" }>;

const NOT_CARRIED_OVER = {
  changed:
    "The stack's code has changed. The plan shows the same changes, but a plan doesn't show everything: review it again.",
  unknown: "The stack's source has moved, and Countersign can't compare the code. Review the plan again.",
};

/** Moves one approval along its life: it gathers the evidence, asks `life`, and records the answer. */
export class Tracker {
  constructor(
    private readonly context: Context,
    private readonly delivery: Delivery,
  ) {}

  /** The caller holds the remote's turn. `isFetched` is false when Git can't be reached and only the cluster is read. */
  async step(remote: Remote, id: string, isFetched: boolean): Promise<void> {
    const { ledger } = this.context;
    if (isFetched && (await ledger.read.approval(id)).state === "open") {
      await this.stepOpen(remote, id).catch((error: unknown) => this.delivery.noteFailure(id, error));
    }
    const approval = await ledger.read.approval(id);
    if (approval.state !== "open" && !hasEnded(approval)) await this.stepMerged(remote, approval);
  }

  private async stepOpen(remote: Remote, id: string): Promise<void> {
    const { ledger, fleet, sightings } = this.context;
    // The forge comes first: a plan that appears after the merge must not supersede what was merged.
    let proposal = await this.delivery.look(remote, await ledger.read.proposal(id));
    let approval = await ledger.read.approval(id);

    if (isUnderWay(proposal) && !proposal.closing && isInSight(this.context, approval.stack)) {
      const stack = fleet.stack(approval.stack);
      let verdict = beforeMerge(approval, proposal.held !== null, stack, sightings.sighting(approval.stack));
      if (verdict.kind === "renamed" && stack) verdict = await this.rename(remote, approval, proposal, stack, verdict);
      proposal = await ledger.read.proposal(id);
      approval = await ledger.read.approval(id);
      if (verdict.kind === "superseded") {
        proposal = await ledger.update(proposal, { closing: { cause: "superseded", reason: verdict.reason } });
      }
      if (verdict.kind !== "wait") proposal = await this.delivery.carry(remote, proposal, "base");
      // On a busy branch the controller is often at work. That holds back a merge, but not the pull request.
      else if (proposal.state === "pending" && proposal.delivery !== "direct") {
        proposal = await this.delivery.carry(remote, proposal, "pull-request");
      }
    }

    const event = { planId: approval.planId, url: proposal.pullRequest?.url ?? null };
    if (proposal.state === "closed") {
      const state = proposal.closing?.cause === "superseded" ? "superseded" : "closed";
      const detail = proposal.note;
      await ledger.enter({ approvals: [{ ...approval, state, detail }], events: [{ ...event, kind: state, detail }] });
    } else if (proposal.state === "merged") {
      const withdrawn = proposal.closing?.cause === "withdrawn";
      const release = { ...approval.release, state: withdrawn ? ("due" as const) : ("none" as const) };
      await ledger.enter({
        approvals: [{ ...(await this.asMerged(remote, approval, proposal)), state: "merged", withdrawn, release }],
        events: [{ ...event, kind: "merged", by: proposal.mergedBy }],
      });
    }
  }

  private async rename(
    remote: Remote,
    approval: Approval,
    proposal: Proposal,
    stack: Stack,
    to: Renamed,
  ): Promise<Verdict> {
    const { planName, revision } = to;
    const code = await compareCode(this.context, stack, { from: approval.revision, to: revision });
    if (code !== "same") return { kind: "superseded", reason: NOT_CARRIED_OVER[code] };
    const formerNames = [...approval.formerNames, { planName: approval.planName, revision: approval.revision }].slice(
      -5,
    );
    const renamed = { ...approval, planName, revision, formerNames };
    const requests = [{ stack: approval.stack, intent: { kind: "approve" as const, planName, revision } }];
    await this.context.ledger.enter({
      approvals: [renamed],
      proposal: { ...proposal, requests, ...(await describeApproval(this.context, remote, renamed, null)) },
      events: [{ planId: approval.planId, kind: "renamed", detail: planName }],
    });
    return { kind: "current" };
  }

  /** The approval under the name that the merge really brought. */
  private async asMerged(remote: Remote, approval: Approval, proposal: Proposal): Promise<Approval> {
    const { landedAt } = proposal;
    if (landedAt === null || approval.formerNames.length === 0) return approval;
    for (const named of [approval, ...approval.formerNames.map((former) => ({ ...approval, ...former }))]) {
      const isCarried = await carries(this.context, remote, landedAt, named, proposal);
      if (isCarried.ok && isCarried.value) return named;
    }
    return approval;
  }

  private async syncOf(remote: Remote, approval: Approval, proposal: Proposal): Promise<Evidence["sync"]> {
    const { landedAt } = proposal;
    const origin = findOrigin(approval.stack, this.context.fleet.objects);
    if (!origin.ok || landedAt === null) return "behind";
    const location = [origin.value, ...origin.value.alternatives].find(({ url }) =>
      this.context.remotes.is(url, remote),
    );
    const synced = location?.syncedCommit;
    if (!synced || !(await remote.git.has(synced)) || !(await remote.git.isAncestor(landedAt, synced))) return "behind";
    // A hold that is left without its approval applies nothing.
    const isCarried = await carries(this.context, remote, synced, approval, { ...proposal, held: null });
    return isCarried.ok && !isCarried.value ? "without-approval" : "with-approval";
  }

  private async stepMerged(remote: Remote, approval: Approval): Promise<void> {
    const { ledger, fleet, sightings, plans, stallMs } = this.context;
    if (!isInSight(this.context, approval.stack)) return;
    const proposal = await ledger.read.proposal(approval.id);
    const needsSync =
      approval.syncedGeneration === null && fleet.stack(approval.stack)?.approvePlan !== approval.planName;
    const sync = needsSync ? await this.syncOf(remote, approval, proposal).catch(remoteFailure) : "behind";

    const stack = fleet.stack(approval.stack);
    const evidence = { stack, isHeld: proposal.held !== null, now: new Date(), stallMs };
    const next = {
      ...approval,
      ...afterMerge(approval, { ...evidence, sync: typeof sync === "string" ? sync : "behind" }),
    };
    const appliedAt = ["applied", "failed"].includes(next.state) ? stack?.lastApply?.at : undefined;
    if (appliedAt !== undefined && appliedAt !== approval.priorApplyAt) {
      // The controller applied a plan that it made again. Wait until we have read that one.
      if (sightings.sighting(approval.stack).state === "reading") return;
      const applied = (await plans.newest(20, approval.stack)).find((plan) => plan.apply?.at === appliedAt);
      next.appliedPlanId = applied?.id ?? null;
    }
    if (hasEnded(next) && next.release.state === "none") next.release = { ...next.release, state: "due" };
    if (JSON.stringify(next) === JSON.stringify(approval)) return;

    const events: NewEvent[] = [];
    const { planId, state, detail } = next;
    if (approval.syncedGeneration === null && next.syncedGeneration !== null) events.push({ planId, kind: "synced" });
    if (state !== approval.state && state !== "synced" && state !== "merged")
      events.push({ planId, kind: state, detail });
    await ledger.enter({ approvals: [next], events });
  }
}
