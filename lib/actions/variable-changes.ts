import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import type { Logger } from "pino";
import type { Ledger } from "@/lib/approval/ledger";
import type { ApprovalReconciler } from "@/lib/approval/reconciler";
import { lockStacks } from "@/lib/approval/stack-lock";
import { changeText } from "@/lib/approval/texts";
import type { Identity } from "@/lib/git/types";
import { declaredAt } from "@/lib/proposal/declared-at";
import { findOrigin } from "@/lib/manifest/origin";
import { draft, type DraftDeps, newProposal } from "@/lib/proposal/draft";
import type { Remote } from "@/lib/proposal/remotes";
import { type Next, WorkQueue } from "@/lib/queue/work-queue";
import type { Replicas } from "@/lib/replicas/replicas";
import { sha256 } from "@/lib/sha256";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import { commitOf } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";

type Deps = DraftDeps & { url: string; committer: Identity; ledger: Ledger; replicas: Replicas; log: Logger };

/** A sync makes no event of the stack's. */
const SWEEP_MS = 60_000;
const WHY = "A variable has changed in Git, and the controller took that for drift, for which it makes no plan.";

const hasDrifted = (stack: Stack | undefined): stack is Stack =>
  stack?.phase === "drifted" && stack.mode === "manual" && !stack.usesApprovalsBranch;

/**
 * The controller doesn't watch what `varsFrom` names, and a stack's own source can fetch a commit before Flux has applied
 * it. The plan then has the old values, and the new ones turn up as drift. This proposes to plan such a stack again.
 */
export class VariableChanges extends WorkQueue<StackRef> {
  /** What has been compared or proposed. So one that a person closed comes back after a day at the earliest. */
  private readonly handled = new LRUCache<string, true>({ ...upTo(50_000), ttl: 24 * 3_600_000 });

  constructor(
    private readonly deps: Deps,
    private readonly reconciler: ApprovalReconciler,
  ) {
    super({
      keyOf: stackKey,
      run: (ref) => this.look(ref),
      onError: (err) => deps.log.warn({ err }, "a drifted stack's variables are not compared yet"),
      sweep: { everyMs: SWEEP_MS, items: () => deps.fleet.stacks.filter(hasDrifted) },
    });
    deps.fleet.on("stack", (ref) => hasDrifted(deps.fleet.stack(ref)) && this.add(ref));
  }

  private async look(ref: StackRef): Promise<Next> {
    const { fleet, remotes, ledger, replicas, url } = this.deps;
    const [stack, origin] = [fleet.stack(ref), findOrigin(ref, fleet.objects)];
    if (!hasDrifted(stack) || !origin.ok || !origin.value.syncedCommit) return;
    const { syncedCommit, branch } = origin.value;
    const remote = remotes.known(origin.value.url);
    const compared = `${stack.uid} ${stack.generation} ${syncedCommit}`;
    // A release or another change that is under way brings a plan too.
    if (!remote || this.handled.has(compared) || (await this.isFollowed(stack))) return;

    if (!(await remote.git.has(syncedCommit))) await remote.fetch();
    const variablesAt = async (commit: string | null): Promise<unknown[] | null> => {
      if (commit === null || !(await remote.git.has(commit))) return null;
      const ask = await declaredAt(remote, commit, { fleet: fleet.objects, branch });
      return ask(({ settingsOf }) => settingsOf(stack)?.variables ?? null);
    };
    const now = await variablesAt(syncedCommit);
    const applied = now?.length ? await variablesAt(await this.appliedCommit(remote, stack)) : null;
    // It goes into Git, so it must tell nothing of a value.
    const token = sha256(`${stack.uid} ${stack.generation}`).slice(0, 10);
    const change = sha256(JSON.stringify([stack.uid, stack.lastApply, now]));
    if (applied && !isDeepStrictEqual(applied, now) && !this.handled.has(change)) {
      const request = { stack: refOf(stack), intent: { kind: "replan" as const, token } };
      const drafted = await lockStacks(replicas.fencedLocks, [stack], async () => {
        const edit = await draft(this.deps, [request], 0);
        if (!edit.ok || edit.value.edits.length === 0) return edit;
        const text = changeText(url, "replan", [request], null);
        const proposal = newProposal(this.deps, edit.value, null, {
          kind: "replan",
          text: { ...text, body: `${WHY}\n\n${text.body}` },
        });
        await ledger.enter({ proposal });
        await this.reconciler.deliver(remote, proposal);
        return edit;
      });
      if (!drafted.ok && drafted.problem.code === "unavailable") return "retry";
      this.handled.set(change, true);
    }
    this.handled.set(compared, true);
  }

  private async isFollowed(stack: Stack): Promise<boolean> {
    const { ledger } = this.deps;
    const requests = (await ledger.read.unsettledProposals()).flatMap((proposal) => proposal.requests);
    return [...requests, ...(await ledger.unsettledOf(stack))].some((one) => stackKey(one.stack) === stackKey(stack));
  }

  /** The manifests' commit at the last apply: where its approval was merged, or else the code's, if they share a branch. */
  private async appliedCommit(remote: Remote, stack: Stack): Promise<string | null> {
    const { ledger, remotes } = this.deps;
    const last = (await ledger.read.approvalsOf(stack)).findLast(({ state }) =>
      ["applied", "failed", "no-changes"].includes(state),
    );
    const given = last && (await ledger.read.proposal(last.proposalId));
    return given && remotes.is(given.repository, remote) ? given.landedAt : commitOf(stack.appliedRevision);
  }
}
