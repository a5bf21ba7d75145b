import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import { withAnchor } from "@/lib/audit/anchor";
import type { Fleet } from "@/lib/cluster/fleet";
import { isChecking } from "@/lib/forge/hosted";
import { plainGit } from "@/lib/forge/plain";
import type { Forge, MergeResult, PullRequest } from "@/lib/forge/types";
import type { TreeEdit } from "@/lib/manifest/edit";
import { done, type Outcome } from "@/lib/outcome";
import { fence } from "@/lib/plan/review/markdown";
import { sha256 } from "@/lib/sha256";
import type { StackRef } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import { anotherName } from "./branch-names";
import { editsAt, isWatched } from "./draft";
import { overtakenBy } from "./overtaken";
import { type Closing, isOnApprovalsBranch, isUnderWay, type Proposal } from "./records";
import { type Remote, remoteFailure, type RemoteLock, type Remotes } from "./remotes";

export interface DeliveryDeps {
  /** Our own address. */
  url: string;
  pollMs: number;
  fleet: Fleet;
  remotes: Remotes;
  replicas: { isAlone: boolean };
  ledger: {
    read: { proposal(id: string): Promise<Proposal> };
    update(lock: RemoteLock, proposal: Proposal, change: Partial<Proposal>): Promise<Proposal>;
    anchor(url: string): Promise<string>;
  };
}

type Goal = "pull-request" | "base";
type Commit = NonNullable<Proposal["commit"]>;

const PUSH_TRIES = 5;
const MERGE_SETTLE_MS = 2000;
const MERGE_RETRIES_MS = [100, 200, 400, 800, 1500, 2000];
/** With nothing else to go by, a pull request is read once in this many polls: forges limit how often we may ask. */
const POLLS_PER_READ = 4;
/** How long checks may take before a change that doesn't get merged lets others edit its files. */
const PATIENCE_MS = 600_000;
const UNQUEUE_EVERY_MS = 60_000;
const MOVED = "Its branch may not be rewritten, so the change goes on in a new one.";

const hashOf = (value: unknown): string => sha256(JSON.stringify(value));

/** It was offered as a branch alone, under `forge: git`, and the repository has a forge by now. */
const isBareBranch = ({ forge }: Remote["config"], { pullRequest }: Proposal): boolean =>
  forge !== "git" && pullRequest?.number === null;

export function closingComment(reason: string): string {
  return `Countersign has closed this. Don't merge it.\n\n${fence(reason, "text")}\n`;
}

/** Whether the cluster has another status than `stack`, or can't say. Only among replicas can a watch be behind a record. */
export async function lagsBehind({ replicas, fleet }: DeliveryDeps, ref: StackRef, stack?: Stack): Promise<boolean> {
  if (replicas.isAlone) return false;
  const fresh = fleet.clusters.get(ref.cluster)?.freshStack(ref);
  return !isDeepStrictEqual(await fresh?.catch(() => null), stack);
}

/**
 * Carries a proposal to its branch: the commit, the push, the pull request, the merge. Every step looks at what is
 * already there first, so it can be repeated after a crash at any point. A failure of Git or the forge is thrown.
 */
export class Delivery {
  private readonly readAt = new LRUCache<string, number>(upTo(10_000));
  private readonly edits = new LRUCache<string, { key: string; edits: TreeEdit }>({ max: 500 });
  /** By file: the proposal that was last rebuilt with an edit of it. */
  private readonly editors = new LRUCache<string, string>({ ...upTo(10_000), ttl: PATIENCE_MS });
  /** By proposal: when we last made sure that no queue has it. */
  private readonly unqueuedAt = new LRUCache<string, number>(upTo(10_000));

  constructor(private readonly deps: DeliveryDeps) {}

  /** Finds out what became of the proposal, and closes it if it is to be closed. */
  async refresh(lock: RemoteLock, proposal: Proposal): Promise<Proposal> {
    const seen = isUnderWay(proposal) && proposal.commit ? await this.observe(lock, proposal) : proposal;
    return isUnderWay(seen) && seen.closing ? this.close(lock, seen, seen.closing) : seen;
  }

  /** After a `refresh`, takes the proposal as far towards `goal` as it goes now. */
  async advance(lock: RemoteLock, start: Proposal, goal: Goal): Promise<Proposal> {
    if (!isUnderWay(start) || !this.knowsClusters(start)) return start;
    const { ledger, fleet, url } = this.deps;
    const { remote } = lock;
    const isDirect = start.delivery === "direct";
    let proposal = start;
    for (let tries = 0; tries < PUSH_TRIES; tries++) {
      const { base, requests, text, author, commit: last } = proposal;
      const tip = await remote.git.head(base);
      const supersede = (reason: string): Promise<Proposal> =>
        this.close(lock, proposal, { cause: "superseded", reason });
      if (tip === null) return supersede(`The branch ${base} no longer exists.`);
      const edited = await this.editsAt(remote, tip, proposal);
      if (!edited.ok) {
        for (const { stack } of requests) if (await lagsBehind(this.deps, stack, fleet.stack(stack))) return proposal;
        // Its readers may not all see the stack at fault.
        const cause = requests.length > 1 ? "One of its stacks can't be edited." : edited.problem.detail;
        // The next round takes that stack out of a release.
        if (proposal.kind === "release") return this.pause(lock, proposal, cause);
        return supersede(`The edit can no longer be made. ${cause}`);
      }
      const { edits, holds } = edited.value;
      if (edits.length === 0) return this.merged(lock, proposal, null);

      const target = isDirect ? base : proposal.branch;
      const remoteTip = isDirect ? tip : await remote.git.head(target);
      // The hash covers each file as it was, so a branch is built again exactly when it could come into conflict.
      const editsHash = hashOf([edits, text.message]);
      // What others add to our branch stays, unless we are the ones to merge it.
      const mayStay = remoteTip === last?.sha || (last?.pushed === true && proposal.delivery === "pull-request");
      if (!isDirect && last?.editsHash === editsHash && remoteTip !== null && mayStay) {
        // On a parent that was force-pushed away, the branch would bring that back.
        if (await remote.git.isAncestor(last.parent ?? tip, tip)) return this.offer(lock, proposal, last, goal);
      }

      const paths = edits.map(({ path }) => path);
      if (!(await this.mayBuild(remote, proposal, paths))) {
        return this.pause(lock, proposal, "It waits for another change to the same file to be merged.");
      }
      // GitHub takes no push to a branch that is queued, and a queue would merge what was there before.
      if (remoteTip !== null) await remote.forge.leaveQueue(proposal.pullRequest?.number ?? null);
      const anchor = await ledger.anchor(url);
      const sha = await remote.git.commit({ parent: tip, edits, message: withAnchor(text.message, anchor), author });
      const commit = { sha, parent: tip, paths, editsHash, pushed: false, anchor };
      proposal = await ledger.update(lock, proposal, { commit, holds });
      const pushed = await remote.git.push(sha, target, remoteTip);
      if (pushed.ok) return isDirect ? this.merged(lock, proposal, null) : this.offer(lock, proposal, commit, goal);
      if (pushed.cause === "declined" && !isDirect && remoteTip !== null) {
        proposal = await this.moveToNewBranch(lock, proposal);
      } else if (pushed.cause === "declined") {
        const wayOut = `Let Countersign push there, or ${isDirect ? "deliver by pull request" : "see what doctor says"}.`;
        const reason = `The push to ${target} was declined. ${wayOut}\n${pushed.message}`;
        return this.close(lock, proposal, { cause: "declined", reason });
      }
      await remote.fetch();
    }
    return ledger.update(lock, proposal, { note: `${proposal.base} keeps moving. Countersign will try again.` });
  }

  async close(lock: RemoteLock, start: Proposal, closing: Closing): Promise<Proposal> {
    const { remote } = lock;
    const proposal = await this.deps.ledger.update(lock, start, { closing });
    const found = await this.readPullRequest(remote, proposal);
    if (found?.state === "open") await remote.forge.close(found.number, closingComment(closing.reason));
    await this.removeBranch(remote, proposal, found);
    // Someone may have merged it a moment before.
    await remote.fetch();
    const after = await this.readPullRequest(remote, proposal);
    if (after?.state === "merged" || (await this.hasLanded(remote, proposal)))
      return this.merged(lock, proposal, after);
    return this.deps.ledger.update(lock, proposal, { state: "closed", note: closing.reason });
  }

  /** Holds back its merge for now. A queue would go on to merge it, whoever put it there. */
  async pause(lock: RemoteLock, proposal: Proposal, note: string): Promise<Proposal> {
    if (performance.now() - (this.unqueuedAt.get(proposal.id) ?? -Infinity) >= UNQUEUE_EVERY_MS) {
      await lock.remote.forge.leaveQueue(proposal.pullRequest?.number ?? null);
      this.unqueuedAt.set(proposal.id, performance.now());
    }
    return this.deps.ledger.update(lock, proposal, { note });
  }

  /** A rule against force pushes often covers all branches, and still lets us make another. */
  private async moveToNewBranch(lock: RemoteLock, proposal: Proposal): Promise<Proposal> {
    const { remote } = lock;
    const { ledger } = this.deps;
    const found = await this.readPullRequest(remote, proposal);
    const moved = { branch: anotherName(proposal.branch), state: "pending", commit: null, pullRequest: null } as const;
    // Saved first: after a crash, a closed pull request would end the approval, while a stray one is only closed.
    const next = await ledger.update(lock, proposal, moved);
    if (found?.state === "open") await remote.forge.close(found.number, closingComment(MOVED));
    await remote.git.deleteBranch(proposal.branch).catch(remoteFailure);
    return next;
  }

  private knowsClusters({ requests }: Proposal): boolean {
    return requests.every(({ stack, onBranch }) => onBranch !== undefined || isWatched(this.deps, stack));
  }

  private async editsAt(remote: Remote, tip: string, { id, base, requests }: Proposal): Promise<Outcome<TreeEdit>> {
    const key = hashOf([tip, requests]);
    const known = this.edits.get(id);
    if (known?.key === key) return done(known.edits);
    const edits = await editsAt(this.deps, remote, { base, commit: tip }, requests);
    if (edits.ok) this.edits.set(id, { key, edits: edits.value });
    return edits;
  }

  /** By our commit, or after a squash or a rebase by what the tree says. */
  private async hasLanded(remote: Remote, proposal: Proposal): Promise<boolean> {
    const tip = await remote.git.head(proposal.base);
    if (tip === null) return false;
    if (proposal.commit && (await remote.git.isAncestor(proposal.commit.sha, tip))) return true;
    const edits = await this.editsAt(remote, tip, proposal);
    return edits.ok && edits.value.edits.length === 0;
  }

  private async readPullRequest({ forge, git, config }: Remote, proposal: Proposal): Promise<PullRequest | null> {
    const { branch, base, commit, pullRequest } = proposal;
    if (proposal.delivery === "direct" || commit === null) return null;
    const request = pullRequest && { branch, base, number: pullRequest.number, head: commit.sha };
    let found = await (request && !isBareBranch(config, proposal) ? forge.read(request) : forge.find({ branch, base }));
    if (request) found ??= await plainGit(git, undefined).read(request);
    this.readAt.set(proposal.id, performance.now());
    return found;
  }

  private async observe(lock: RemoteLock, proposal: Proposal): Promise<Proposal> {
    const { remote } = lock;
    const hasLanded = await this.hasLanded(remote, proposal);
    const isDue = performance.now() - (this.readAt.get(proposal.id) ?? -Infinity) >= this.deps.pollMs * POLLS_PER_READ;
    const mustRead = hasLanded || isDue || (await remote.git.head(proposal.branch)) !== proposal.commit?.sha;
    const found = mustRead ? await this.readPullRequest(remote, proposal) : null;

    if (hasLanded || found?.state === "merged") return this.merged(lock, proposal, found);
    if (found?.state !== "closed") return proposal;
    // On plain Git a merge and the branch's removal can fall on either side of our fetch.
    await remote.fetch();
    if (await this.hasLanded(remote, proposal)) return this.merged(lock, proposal, found);
    if (found.number === null) {
      // With no forge to ask, a squashed branch looks like a removed one. The tree tells, if the cluster can be read,
      // and the trailer does where a later commit has overwritten the approval.
      const [trailer] = /^Countersign-Approval: .+$/m.exec(proposal.text.message) ?? [];
      const to = await remote.git.head(proposal.base);
      const [merge] =
        trailer && to ? await remote.git.mentioning(trailer, { from: null, to, paths: [], limit: 1 }) : [];
      if (merge) return this.merged(lock, proposal, found);
      if (!this.knowsClusters(proposal)) return proposal;
    }
    await this.removeBranch(remote, proposal, found);
    const note = proposal.closing?.reason ?? `The ${remote.forge.noun} was closed unmerged.`;
    return this.deps.ledger.update(lock, proposal, { state: "closed", note });
  }

  /**
   * Of the changes that we merge ourselves, those that edit one file are rebuilt one at a time. Each merge outdates all
   * the others, so twenty approvals in one overlay would otherwise take 190 more pushes and runs of CI, and not 19.
   */
  private async mayBuild({ config }: Remote, proposal: Proposal, paths: string[]): Promise<boolean> {
    const { id, kind, base, delivery, pullRequest } = proposal;
    if (delivery !== "auto-merge" || pullRequest === null || kind === "release") return true;
    // That branch has no CI, and whoever merges there may take any of them first.
    if (isOnApprovalsBranch(proposal)) return true;
    const files = paths.map((path) => `${config.url} ${base}:${path}`);
    for (const other of files.map((file) => this.editors.get(file) ?? id)) {
      if (other !== id && isUnderWay(await this.deps.ledger.read.proposal(other))) return false;
    }
    const ttl = Math.ceil(config.checksSettleSeconds * 1000) + PATIENCE_MS;
    for (const file of files) if (this.editors.get(file) !== id) this.editors.set(file, id, { ttl });
    return true;
  }

  /** With the branch in place: opens the pull request, keeps its text and status right, and merges it if we may. */
  private async offer(lock: RemoteLock, start: Proposal, commit: Commit, goal: Goal): Promise<Proposal> {
    const { ledger } = this.deps;
    const { forge, git, config } = lock.remote;
    const { branch, base } = start;
    // A squash can take the body for its message.
    const text = { title: start.text.title, body: withAnchor(start.text.body, commit.anchor) };
    const textHash = hashOf([text.title, text.body]);
    let pullRequest = isBareBranch(config, start) ? null : start.pullRequest;
    if (pullRequest === null) {
      const { number, url, state } = await forge.open({ branch, base, ...text });
      if (number !== null && state !== "open") {
        // A lost database gives out an id again, and the forge remembers the pull request of that branch.
        const renamed = { branch: anotherName(branch), commit: null, pullRequest: null };
        return this.advance(lock, await ledger.update(lock, start, renamed), goal);
      }
      pullRequest = { number, url, textHash, statusOn: null };
    } else if (pullRequest.textHash !== textHash) {
      await forge.update(pullRequest.number, text);
      pullRequest = { ...pullRequest, textHash };
    }
    const opened = { state: "open", commit: { ...commit, pushed: true }, pullRequest } as const;
    const proposal = await ledger.update(lock, start, opened);

    let note: string | null = null;
    // The status may be a required check, and "Update branch" gives the pull request a head that lacks it.
    const head = (await git.head(branch)) ?? commit.sha;
    if (pullRequest.url && pullRequest.statusOn !== head) {
      const passed = { state: "success", headOf: pullRequest.number ?? undefined, isProposal: true } as const;
      const isOurs = head === commit.sha;
      const description = isOurs ? "Proposed by Countersign" : "Proposed by Countersign, and changed by others since";
      const own = isOurs ? proposal.status : null;
      const failure = await (
        own
          ? forge.setStatus(head, { ...passed, ...own })
          : forge.fillStatus(head, { ...passed, description, url: pullRequest.url })
      ).catch(remoteFailure);
      if (!failure) pullRequest = { ...pullRequest, statusOn: head };
      // Where a filler is required, the forge itself says that it is missing.
      else if (own) note = `The commit status is not set: ${failure.problem.detail}`;
    }
    if (proposal.delivery === "auto-merge" && goal === "base") {
      const merge = await this.merge(forge, proposal, commit);
      if (merge.state === "merged") return this.merged(lock, proposal, null);
      note = merge.why;
      // The host wants the branch on the base's tip. With no hash to match, the next step builds it again.
      if (merge.outdated && !(await git.isAncestor((await git.head(base)) ?? commit.sha, commit.sha))) {
        return ledger.update(lock, proposal, { pullRequest, note, commit: { ...commit, editsHash: "" } });
      }
    }
    return ledger.update(lock, proposal, { pullRequest, note });
  }

  /** A forge takes a moment to find a new commit mergeable. On the approvals branch that must not cost a poll. */
  private async merge(forge: Forge, proposal: Proposal, { sha, pushed }: Commit): Promise<MergeResult> {
    const atOnce = isOnApprovalsBranch(proposal);
    this.unqueuedAt.delete(proposal.id);
    const attempt = (): Promise<MergeResult> =>
      forge.mergeIfGreen(proposal.pullRequest?.number ?? null, sha, { atOnce });
    let result = await attempt();
    for (const pauseMs of atOnce && !pushed ? MERGE_RETRIES_MS : []) {
      if (result.state === "merged" || result.outdated) break;
      if (isChecking(result.why) || /approv|review|^Checks/i.test(result.why)) break;
      result = await sleep(pauseMs).then(attempt);
    }
    return result;
  }

  /** A branch that may not be removed holds nothing up, unless it is all that there is to close. */
  private async removeBranch({ git }: Remote, proposal: Proposal, found: PullRequest | null): Promise<void> {
    if (proposal.delivery === "direct" || proposal.commit === null) return;
    const removal = git.deleteBranch(proposal.branch);
    await (typeof found?.number === "number" ? removal.catch(remoteFailure) : removal);
  }

  private async merged(lock: RemoteLock, proposal: Proposal, seen: PullRequest | null): Promise<Proposal> {
    const { remote } = lock;
    await remote.fetch();
    let found = seen;
    if (found?.state === "open" && found.number !== null) {
      // A forge moves the base branch before it marks the pull request as merged.
      await sleep(MERGE_SETTLE_MS);
      found = await this.readPullRequest(remote, proposal);
    }
    if (found?.state === "open" && found.number !== null) {
      await remote.forge.close(found.number, "This change is already on the base branch.");
      // One that the forge is still merging doesn't close.
      found = await this.readPullRequest(remote, proposal);
    }
    // A branch that may not be removed is no reason to hold up what follows.
    if (proposal.delivery !== "direct") await remote.git.deleteBranch(proposal.branch).catch(remoteFailure);
    const landedAt = await remote.git.head(proposal.base);
    const { commit } = proposal;
    const isOnBase = commit !== null && landedAt !== null && (await remote.git.isAncestor(commit.sha, landedAt));
    // With no forge to ask, a branch that is gone counts as squashed.
    const isUnmerged = found?.state === (found?.number === null ? "open" : "closed");
    const isOvertaken = isUnmerged && !isOnBase && landedAt !== null;
    return this.deps.ledger.update(lock, proposal, {
      state: "merged",
      overtakenBy: isOvertaken ? await overtakenBy(this.deps, remote, proposal, landedAt) : undefined,
      landedAt,
      commit: commit && { ...commit, pushed: commit.pushed || isOnBase },
      pullRequest:
        proposal.pullRequest ?? (found && { number: found.number, url: found.url, textHash: "", statusOn: null }),
      mergedBy: found?.mergedBy ?? null,
      note: null,
    });
  }
}
