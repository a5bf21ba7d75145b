import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import type { PlanStore } from "@/lib/archive/store";
import type { Fleet } from "@/lib/cluster/fleet";
import { done, messageOf, type Outcome } from "@/lib/outcome";
import { groupBy } from "@/lib/group-by";
import { branchFor } from "@/lib/proposal/branch-names";
import type { Delivery } from "@/lib/proposal/delivery";
import { editsAt, heldFor, isWatched } from "@/lib/proposal/draft";
import { isOnApprovalsBranch, isUnderWay, type Proposal } from "@/lib/proposal/records";
import type { Remote, RemoteLock, Remotes } from "@/lib/proposal/remotes";
import { type Next, WorkQueue } from "@/lib/queue/work-queue";
import type { Replicas } from "@/lib/replicas/replicas";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { hashIn } from "@/lib/stack/revision";
import { describeApprovals, isShared, REGROUPED, requestsOf } from "./grouping";
import { isUpkeep, type Keeper } from "./keeper";
import type { Ledger } from "./ledger";
import type { Leftovers, Suspect } from "./leftovers";
import type { Observer } from "./observer";
import { type Approval, hasEnded, isSettled } from "./records";
import { remotesOf } from "./release-request";
import type { Releaser } from "./releaser";
import { newestName } from "./stack-code";
import { type Steps, tryTo } from "./steps";
import type { StrayBranches } from "./stray-branches";
import type { Observation, Step } from "./transition";

interface ReconcilerDeps {
  fleet: Fleet;
  remotes: Remotes;
  plans: PlanStore;
  ledger: Ledger;
  replicas: Replicas;
  url: string;
  pollMs: number;
  log: Logger;
}

/** What is to be done in one repository: a proposal to follow, or a stack to look into. */
type Work = { remote: Remote; proposal?: Proposal; suspect?: Suspect };

const suspectsIn = (work: Work[]): Suspect[] => work.flatMap(({ suspect }) => suspect ?? []);

/** A stack's status changes several times in a row. */
const SETTLE_MS = 100;
/** One commit outdates the plans of many clusters one by one, and each must not cost a pull request. */
const POLLS_BEFORE_SUCCESSOR = 4;
const RULES_UNDECIDED = "The rules of one of its plans can't be checked at the moment.";

/**
 * Brings approvals and proposals into line with Git, the forge and the cluster: it observes, asks `transition`, saves
 * the answer and carries out its effect. The leader does that for each repository with work, and any replica for a click.
 */
export class ApprovalReconciler {
  /** Null stands for the search for repositories with work. */
  private readonly queue = new WorkQueue<Remote | null>({
    concurrency: Infinity,
    run: async (remote, { signal }) => {
      if (remote) return this.reconcile(remote, signal);
      for (const one of await this.remotesWithWork()) this.queue.add(one);
      return this.nextPoll();
    },
    onError: (error) => this.failed(error),
    backOff: () => Math.max(this.deps.pollMs, 1000),
  });
  /** Proposals whose step broke off on this replica. It runs whether or not the replica leads. */
  private readonly brokenOff = new WorkQueue<{ remote: Remote; id: string }>({
    keyOf: ({ id }) => id,
    run: ({ remote, id }, { failures }) => (failures < 60 ? this.undoLatePush(remote, id) : undefined),
    onError: (error) =>
      this.deps.log.debug({ cause: messageOf(error) }, "a push that may have come late is not checked yet"),
  }).start();
  /** By proposal. */
  private readonly notBefore = new LRUCache<string, number>({ max: 1000 });
  private readonly clustersSeen = new Set<string>();
  /** Those in which we have yet to look for our branches. */
  private readonly unsearched = new Set<Remote>();
  private followed = new Set<string>();
  private onBranch: Approval[] = [];

  constructor(
    private readonly deps: ReconcilerDeps,
    private readonly delivery: Delivery,
    private readonly observer: Observer,
    private readonly steps: Steps,
    private readonly leftovers: Leftovers,
    private readonly releaser: Releaser,
    private readonly keeper: Keeper,
    private readonly strayBranches: StrayBranches,
  ) {
    deps.ledger.on("changed", (stack) => this.followed.add(stackKey(stack)));
    deps.replicas.hear("work", () => deps.replicas.isLeader && this.wake());
  }

  start(): void {
    this.queue.start();
    this.wake();
  }

  stop(): Promise<void> {
    return this.queue.stop();
  }

  stackChanged(stack: StackRef): void {
    if (this.queue.isOn && this.followed.has(stackKey(stack))) this.wake();
  }

  /** An approval on the approvals branch takes the name of each new commit, before the controller has planned that. */
  sourcesChanged(): void {
    if (this.queue.isOn && this.onBranch.some((approval) => newestName(this.deps, approval))) this.wake();
  }

  wake(): void {
    if (this.deps.replicas.isLeader) this.queue.addAfter(SETTLE_MS, null);
    else this.deps.replicas.tell("work", null);
  }

  /** A step has broken off, and its push may still be on its way. */
  brokeOff(remote: Remote, id: string): void {
    if (!this.deps.replicas.isAlone) this.brokenOff.add({ remote, id });
  }

  /** Takes a proposal, drafted from a fresh mirror, as far as it goes now. */
  async deliver(remote: Remote, { id, requests }: Proposal): Promise<void> {
    await this.reconcileProposal(remote, id, done(null));
    if (isOnApprovalsBranch({ requests })) this.wake();
  }

  /** An earlier approval of the stack may be over, or released, without our having polled since. */
  async catchUp(stack: StackRef): Promise<void> {
    const { ledger, remotes } = this.deps;
    for (const { id, proposalId } of await ledger.unsettledOf(stack)) {
      const remote = remotes.find((await ledger.read.proposal(proposalId)).repository);
      if (!remote.ok) continue;
      const suspects = suspectsIn((await this.work()).get(remote.value) ?? []);
      const fetched = await this.reconcileProposal(remote.value, proposalId, await tryTo(remote.value.fetch()));
      if (fetched.ok && hasEnded(await ledger.read.approval(id))) await this.releaser.reconcile(remote.value, suspects);
    }
  }

  /** Enters a person's decision, and acts on it. */
  async decide(given: Approval, decision: Observation): Promise<Outcome<Step>> {
    const { ledger, remotes } = this.deps;
    const found = remotes.find((await ledger.read.proposal(given.proposalId)).repository);
    if (!found.ok) return found;
    const remote = found.value;
    const step = await remote.lock(async (lock) =>
      this.steps.apply(lock, await ledger.read.approval(given.id), decision),
    );
    if (step.effect?.do !== "refuse" && !hasEnded(step.approval)) {
      await this.reconcileProposal(remote, step.approval.proposalId, await tryTo(remote.fetch()));
    }
    this.wake();
    return done(step);
  }

  private nextPoll(): Next {
    return { afterMs: this.deps.pollMs };
  }

  private async work(): Promise<Map<Remote, Work[]>> {
    const { ledger, remotes } = this.deps;
    const approvals = await ledger.read.unsettledApprovals();
    this.onBranch = approvals.filter(({ onBranch }) => onBranch);
    const ids = new Set(approvals.map(({ proposalId }) => proposalId));
    const ofApprovals = await Promise.all([...ids].map((id) => ledger.read.proposal(id)));
    const proposals = [...ofApprovals, ...(await ledger.read.unsettledProposals()).filter(({ id }) => !ids.has(id))];
    const stacks = proposals.flatMap(({ requests }) => requests.map(({ stack }) => stack));
    this.followed = new Set(stacks.map(stackKey));
    const found = proposals.flatMap((proposal) => {
      const remote = remotes.find(proposal.repository);
      return remote.ok ? { remote: remote.value, proposal } : [];
    });
    return groupBy<Work, Remote>([...found, ...this.leftovers.suspects(stacks)], ({ remote }) => remote);
  }

  /** With those of a cluster that we read for the first time, where we may have left branches. */
  private async remotesWithWork(): Promise<Set<Remote>> {
    const { fleet } = this.deps;
    const withWork = (await this.work()).keys();
    const unseen = fleet.stacks.filter(({ cluster }) => !this.clustersSeen.has(cluster) && fleet.isCurrent(cluster));
    for (const { cluster } of unseen) this.clustersSeen.add(cluster);
    for (const remote of unseen.flatMap((stack) => remotesOf(this.deps, stack))) this.unsearched.add(remote);
    return new Set([...withWork, ...this.unsearched, ...this.keeper.remotes]);
  }

  private async reconcile(remote: Remote, signal?: AbortSignal): Promise<void> {
    const work = (await this.work()).get(remote) ?? [];
    let fetched = await tryTo(remote.fetch());
    for (const proposal of work.flatMap(({ proposal }) => proposal ?? [])) {
      if (signal?.aborted) return;
      if ((proposal.kind === "release" || isUpkeep(proposal)) && fetched.ok) continue;
      fetched =
        (await this.reconcileProposal(remote, proposal.id, fetched).catch((error) => this.failed(error))) ?? fetched;
    }
    if (!fetched.ok || signal?.aborted) return;
    await tryTo(remote.lock((lock) => remote.catchUp(lock).then(() => this.keeper.reconcile(lock))));
    await this.releaser.reconcile(remote, suspectsIn(work));
    const search = remote.lock((lock) => remote.catchUp(lock).then(() => this.strayBranches.close(lock)));
    if ((await tryTo(search)).ok) this.unsearched.delete(remote);
  }

  /** Without Git, only the cluster is read. */
  private reconcileProposal(remote: Remote, id: string, lastFetch: Outcome<null>): Promise<Outcome<null>> {
    const { ledger } = this.deps;
    return remote.lock(async (lock) => {
      const fetched = lastFetch.ok ? await tryTo(remote.catchUp(lock)) : lastFetch;
      if (fetched.ok) await this.steps.attempt(lock, id, () => this.reconcileUnmerged(lock, id));
      else await this.steps.noteFailure(lock, id, fetched.problem.detail);

      const proposal = await ledger.read.proposal(id);
      for (const approval of await this.approvalsOf(proposal)) {
        if (approval.state === "open" || hasEnded(approval) || !isWatched(this.deps, approval.stack)) continue;
        const seen = await this.observer.inCluster(fetched.ok ? remote : null, approval, proposal);
        await this.steps.apply(lock, approval, seen);
      }
      return fetched;
    });
  }

  private async reconcileUnmerged(lock: RemoteLock, id: string): Promise<void> {
    // The forge comes first: a plan that appears after the merge must not supersede what was merged.
    let proposal = await this.delivery.refresh(lock, await this.deps.ledger.read.proposal(id));
    if (proposal.kind !== "approve") return void (await this.delivery.advance(lock, proposal, "base"));
    if (isUnderWay(proposal)) proposal = await this.advance(lock, proposal);
    if (proposal.state === "closed") await this.regroup(lock, proposal);
    if (proposal.state !== "merged") return;
    for (const approval of await this.openIn(proposal)) {
      await this.steps.apply(lock, approval, await this.observer.merged(lock.remote, approval, proposal));
    }
  }

  /** A proposal goes as far as the most hesitant of its approvals. */
  private async advance(lock: RemoteLock, start: Proposal): Promise<Proposal> {
    const steps: Step[] = [];
    let proposal = start;
    const observe = async (one: Approval): Promise<Step> =>
      this.steps.apply(lock, one, await this.observer.open(lock.remote, one, proposal));
    for (const approval of await this.openIn(proposal)) {
      const step = await observe(approval);
      proposal = await this.rename(lock, proposal, step.approval);
      steps.push(step.approval.planName === approval.planName ? step : await observe(step.approval));
    }

    const leaving = steps.find(({ effect }) => effect?.do === "close")?.approval.leaving;
    const isSplit = new Set(steps.map(({ approval }) => this.steps.isStuck(approval))).size > 1;
    if (leaving || isSplit)
      return this.delivery.close(lock, proposal, leaving && !isShared(proposal) ? leaving : REGROUPED);
    const [pause] = steps.flatMap(({ effect }) => (effect?.do === "pause" ? effect : []));
    if (pause) return this.delivery.pause(lock, proposal, isShared(proposal) ? RULES_UNDECIDED : pause.note);
    if (steps.length === 0 || performance.now() < (this.notBefore.get(proposal.id) ?? 0)) return proposal;
    const goals = steps.map(({ effect }) => (effect?.do === "deliver" ? effect.goal : null));
    // Anyone can merge a pull request, so none is opened for an approval that has had no verdict.
    if (goals.includes(null)) return proposal;
    if (goals.every((goal) => goal === "base")) return this.delivery.advance(lock, proposal, "base");
    const mayOpen = proposal.state === "pending" && proposal.delivery !== "direct";
    return mayOpen ? this.delivery.advance(lock, proposal, "pull-request") : proposal;
  }

  /** Makes the proposal ask for the name that the approval has now. */
  private async rename(lock: RemoteLock, proposal: Proposal, approval: Approval): Promise<Proposal> {
    const { id, stack, planName, revision } = approval;
    const index = proposal.approvalIds.indexOf(id);
    const request = proposal.requests[index];
    if (request?.intent.kind !== "approve" || request.intent.planName === planName) return proposal;
    const requests = proposal.requests.with(index, { ...request, intent: { ...request.intent, planName, revision } });
    const held = heldFor(proposal, stack) && hashIn(revision);
    const holds = { ...proposal.holds, ...(held && { [stackKey(stack)]: held }) };
    const described = await describeApprovals(this.deps, lock.remote, await this.approvalsOf(proposal), holds);
    return this.deps.ledger.update(lock, proposal, { requests, holds, ...described });
  }

  /**
   * Ends the approvals of a closed proposal. Where only some were at fault, the rest get a new one: were the branch
   * rewritten, a merge could still catch the commit that has the one that left.
   */
  private async regroup(lock: RemoteLock, proposal: Proposal): Promise<void> {
    const { remote } = lock;
    const commit =
      isShared(proposal) && proposal.closing?.cause === "superseded" && (await remote.git.head(proposal.base));
    for (const approval of await this.openIn(proposal)) {
      const alone =
        commit && (await editsAt(this.deps, remote, { ...proposal, commit }, requestsOf(proposal, [approval])));
      if (!alone || alone.ok) continue;
      await this.steps.apply(lock, approval, { kind: "uneditable", detail: alone.problem.detail });
    }
    const members = await this.openIn(proposal);
    const othersGoOn =
      isShared(proposal) && (proposal.closing?.cause === "regrouped" || members.some(({ leaving }) => leaving));
    const seen = { kind: "closed" as const, proposal, othersGoOn };
    const staying = members.filter((one) => this.steps.next(one, seen).effect?.do === "repropose");
    // They go first: after a crash, only those that leave show that the rest were to go on.
    for (const group of groupBy(staying, (one) => String(this.steps.isStuck(one))).values()) {
      const id = randomBytes(6).toString("hex");
      const successor: Proposal = {
        ...proposal,
        ...(await describeApprovals(this.deps, remote, group, proposal.holds)),
        ...{
          id,
          branch: branchFor(remote.config, "approve", id),
          requests: requestsOf(proposal, group),
          state: "pending",
        },
        ...{ commit: null, pullRequest: null, closing: null, createdAt: new Date().toISOString() },
        note: "It was approved together with plans that it can no longer go on with, and gets a new change in a moment.",
      };
      this.notBefore.set(id, performance.now() + this.deps.pollMs * POLLS_BEFORE_SUCCESSOR);
      const approvals = group.map((one) => this.steps.next(one, { kind: "reproposed", proposalId: id }).approval);
      await this.deps.ledger.save(lock, { proposal: successor, approvals });
    }
    for (const approval of members) if (!staying.includes(approval)) await this.steps.apply(lock, approval, seen);
  }

  /** The fence stops a cut-off replica's writes to the database, but not a push that is on its way. */
  private async undoLatePush(remote: Remote, id: string): Promise<void> {
    await remote.lock(async (lock) => {
      const proposal = await this.deps.ledger.read.proposal(id);
      if (isUnderWay(proposal) || proposal.commit === null) return;
      await remote.fetch();
      await this.strayBranches.close(lock);
      const tip = proposal.state === "closed" ? await remote.git.head(proposal.base) : null;
      if (tip === null || !(await remote.git.isAncestor(proposal.commit.sha, tip))) return;
      for (const approval of (await this.approvalsOf(proposal)).filter(isSettled)) {
        await this.steps.apply(lock, approval, { kind: "left-over", wasMerged: false });
      }
    });
    this.wake();
  }

  private async approvalsOf({ id, approvalIds }: Proposal): Promise<Approval[]> {
    const approvals = await Promise.all(approvalIds.map((one) => this.deps.ledger.read.approval(one)));
    return approvals.filter(({ proposalId }) => proposalId === id);
  }

  private async openIn(proposal: Proposal): Promise<Approval[]> {
    return (await this.approvalsOf(proposal)).filter(({ state }) => state === "open");
  }

  private failed(error: unknown): void {
    this.deps.log.error({ err: error }, "following an approval failed, and will be tried again");
  }
}
