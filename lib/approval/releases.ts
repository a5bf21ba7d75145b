import { done, type Outcome } from "@/lib/outcome";
import type { Approval, EditRequest, Proposal } from "@/lib/store/records";
import type { Context } from "./context";
import { type Delivery, isUnderWay } from "./delivery";
import { editsAt, newProposal } from "./draft";
import { hasEnded } from "./life";
import type { Remote } from "./remotes";
import { changeText } from "./texts";

function releaseRequest({ id, stack, planName }: Approval, held: string | null): EditRequest {
  return { stack, intent: { kind: "release", approvalId: id, planName, held } };
}

/** Whether the tree at `commit` still has the approval or its hold. */
export async function carries(
  context: Context,
  remote: Remote,
  commit: string,
  approval: Approval,
  { base, held }: Proposal,
): Promise<Outcome<boolean>> {
  const release = await editsAt(context, remote, { base, commit }, [releaseRequest(approval, held)]);
  return release.ok ? done(release.value.edits.length > 0) : release;
}

/** After its ending an approval is disarmed and its hold lifted. One commit does that for all on a branch. */
export class Releases {
  constructor(
    private readonly context: Context,
    private readonly delivery: Delivery,
  ) {}

  /** The caller holds the remote's turn and has fetched. */
  async step(remote: Remote): Promise<void> {
    const { ledger, fleet } = this.context;
    const isHere = (proposal: Proposal): boolean => proposal.repository === remote.config.url;
    const underWay = (await ledger.read.unsettledProposals()).filter((one) => one.kind === "release" && isHere(one));
    const batches = new Map(underWay.map(({ base }) => [base, new Map<Approval, EditRequest>()]));

    for (const approval of await ledger.read.unsettledApprovals()) {
      if (["none", "done"].includes(approval.release.state)) continue;
      const given = await ledger.read.proposal(approval.id);
      if (!isHere(given)) continue;
      // While a cluster is away, what is proposed for it stays proposed, and nothing is added.
      const isWanted = fleet.isCurrent(approval.stack.cluster)
        ? await this.isStillWanted(remote, approval, given)
        : underWay.some(({ id }) => id === approval.release.proposalId);
      if (!isWanted) continue;
      const batch = batches.get(given.base) ?? new Map<Approval, EditRequest>();
      batches.set(given.base, batch.set(approval, releaseRequest(approval, given.held)));
    }

    for (const [base, batch] of batches) {
      await this.propose(
        remote,
        base,
        batch,
        underWay.find((proposal) => proposal.base === base),
      );
    }
  }

  private async isStillWanted(remote: Remote, approval: Approval, given: Proposal): Promise<boolean> {
    const { ledger, fleet } = this.context;
    const { release } = approval;
    const set = async (change: Partial<Approval["release"]>, events: "released"[] = []): Promise<false> => {
      const next = { ...release, ...change };
      if (next.state === release.state && next.note === release.note) return false;
      const entered = events.map((kind) => ({ planId: approval.planId, kind }));
      await ledger.enter({ approvals: [{ ...approval, release: next }], events: entered });
      return false;
    };

    const tip = await remote.git.head(given.base);
    if (tip === null || (hasEnded(approval) && !fleet.stack(approval.stack))) return set({ state: "none", note: null });
    const isCarried = await carries(this.context, remote, tip, approval, given);
    if (!isCarried.ok) return set({ note: isCarried.problem.detail });
    if (!isCarried.value) return set({ state: "done", note: null }, ["released"]);

    const proposal =
      release.state === "proposed" && release.proposalId && (await ledger.read.proposal(release.proposalId));
    // What a person closed or the host declined is not proposed again until someone asks.
    if (proposal && proposal.state === "closed") return set({ state: "declined", note: proposal.note });
    return release.state !== "declined";
  }

  private async propose(
    remote: Remote,
    base: string,
    batch: Map<Approval, EditRequest>,
    existing: Proposal | undefined,
  ): Promise<void> {
    const { ledger, url } = this.context;
    if (existing && (batch.size === 0 || existing.closing)) {
      const closing = existing.closing ?? { cause: "superseded" as const, reason: "There is nothing left to release." };
      await this.delivery.step(remote, await ledger.update(existing, { closing }), false);
      return;
    }
    const requests = [...batch.values()];
    const text = changeText(url, "release", requests, null);
    const proposal = existing
      ? { ...existing, requests, text }
      : newProposal(this.context, { requests, remote, base, held: null }, null, { kind: "release", text });
    const joining = [...batch.keys()].filter(
      ({ release }) => release.proposalId !== proposal.id || release.note !== null,
    );
    if (joining.length > 0 || requests.length !== existing?.requests.length) {
      const release = { state: "proposed" as const, proposalId: proposal.id, note: null };
      await ledger.enter({ proposal, approvals: joining.map((approval) => ({ ...approval, release })) });
    }
    const stepped = await this.delivery.step(remote, proposal, true);
    if (isUnderWay(stepped)) return;
    for (const { id } of batch.keys()) {
      await this.isStillWanted(remote, await ledger.read.approval(id), await ledger.read.proposal(id));
    }
  }
}
