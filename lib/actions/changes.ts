import { lacksAuthority } from "@/lib/approval/authority";
import type { Ledger } from "@/lib/approval/ledger";
import type { ApprovalReconciler } from "@/lib/approval/reconciler";
import { actorOf } from "@/lib/audit/entry";
import type { Access } from "@/lib/auth/access";
import type { Fleet } from "@/lib/cluster/fleet";
import { done, fail, type Outcome } from "@/lib/outcome";
import { isUnderWay, type Proposal } from "@/lib/proposal/records";
import type { Remotes } from "@/lib/proposal/remotes";
import { type ProposalView, viewProposal } from "@/lib/proposal/views";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { User } from "@/lib/user";
import { stacksOf, topicOf } from "./under-way";

const CLOSED_SHOWN_MS = 30 * 86_400_000;
/** Its readers may see only one of the stacks, and a host's message can name any. */
const SHARED_NOTE = "It was closed unmerged.";

interface RequestedChangesDeps {
  access: Access;
  fleet: Fleet;
  remotes: Remotes;
  ledger: Ledger;
}

/** What became of the actions and set-ups that people asked for. */
export class RequestedChanges {
  constructor(
    private readonly deps: RequestedChangesDeps,
    private readonly reconciler: ApprovalReconciler,
  ) {}

  /** By stack: those that were closed unmerged, until the same is asked for again. It checks no access. */
  async closed(): Promise<Map<string, ProposalView[]>> {
    const { ledger, remotes } = this.deps;
    const byStack = new Map<string, ProposalView[]>();
    const seen = new Set<string>();
    for (const proposal of await ledger.read.requestedSince(new Date(Date.now() - CLOSED_SHOWN_MS))) {
      const latest = proposal.requests.filter((request) => !seen.has(topicOf(request)));
      for (const request of latest) seen.add(topicOf(request));
      if (proposal.state !== "closed") continue;
      const view = viewProposal(remotes, proposal);
      const maySayWhy = stacksOf(proposal).length === 1 || proposal.closing?.cause === "withdrawn";
      for (const key of stacksOf({ requests: latest }).map(stackKey)) {
        byStack.set(key, [...(byStack.get(key) ?? []), maySayWhy ? view : { ...view, note: SHARED_NOTE }]);
      }
    }
    return byStack;
  }

  /** Closes the change. That takes the right to approve for each stack in it. */
  async withdraw(user: User, stack: StackRef, id: string, reason: string | undefined): Promise<Outcome<ProposalView>> {
    const { access, ledger, remotes } = this.deps;
    const proposal = (await access.allows(user, "get", stack)) ? await ledger.read.requested(id) : undefined;
    if (!proposal || !stacksOf(proposal).map(stackKey).includes(stackKey(stack))) {
      return fail("not-found", "The stack has no such change, or it is not yours to see.");
    }
    const refusal = await lacksAuthority(this.deps, user, stack);
    if (refusal) return refusal;
    for (const other of stacksOf(proposal)) {
      if (await access.allows(user, "approve", other)) continue;
      return fail("forbidden", "This change is also for stacks that you may not approve for. Ask whoever made it.");
    }
    const remote = remotes.find(proposal.repository);
    if (!remote.ok) return remote;

    const detail = reason?.trim() || null;
    await remote.value.lock(async (lock) => {
      const now = await ledger.read.proposal(id);
      if (!isUnderWay(now) || now.closing) return;
      const closing: Proposal["closing"] = {
        cause: "withdrawn",
        reason: `Withdrawn by ${user.name}${detail ? `: ${detail}` : "."}`,
      };
      const entry = { kind: "withdrawn", actor: actorOf(user), detail, facts: { change: now.kind } };
      const audit = stacksOf(now).map((one) => ({ ...entry, stack: one }));
      await ledger.save(lock, { proposal: { ...now, closing }, audit });
    });
    await this.reconciler.deliver(remote.value, proposal);
    const view = viewProposal(remotes, await ledger.read.proposal(id));
    if (!view.isOnBase) return done(view);
    const cause = view.state === "merged" ? "the change is merged" : "someone else has pushed the same change";
    return fail("stale", `It is too late to withdraw: ${cause}. Only another change undoes it.`, {
      reason: "merged",
    });
  }
}
