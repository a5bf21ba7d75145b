import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { PullRequest } from "@/lib/forge/types";
import { done, messageOf, type Outcome } from "@/lib/outcome";
import type { Proposal } from "@/lib/store/records";
import type { Context } from "./context";
import { type Edits, editsAt } from "./draft";
import { type Remote, remoteFailure } from "./remotes";
import { closingComment } from "./texts";

const PUSH_TRIES = 5;
const MERGE_SETTLE_MS = 2000;
/** With nothing else to go by, a pull request is read once in this many polls: forges limit how often we may ask. */
const POLLS_PER_READ = 4;

const hashOf = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex");

export function isUnderWay({ state }: Proposal): boolean {
  return state === "pending" || state === "open";
}

/**
 * Carries a proposal to its branch: the commit, the push, the pull request, the merge.
 * Every step looks at what is already there first, so it can be repeated after a crash at any point.
 */
export class Delivery {
  private readonly readAt = new LRUCache<string, number>({ max: 10_000 });
  private readonly edits = new LRUCache<string, { key: string; edits: Edits }>({ max: 500 });
  private readonly pausedUntil = new WeakMap<Remote, number>();

  constructor(private readonly context: Context) {}

  /**
   * Takes the proposal as far as it goes now. The caller holds the remote's turn and has fetched.
   * With `mayAdvance` false it only looks, and closes what is to be closed.
   */
  async step(remote: Remote, proposal: Proposal, mayAdvance: boolean): Promise<Proposal> {
    if (!isUnderWay(proposal) || Date.now() < (this.pausedUntil.get(remote) ?? 0)) return proposal;
    try {
      const seen = await this.observe(remote, proposal);
      if (!isUnderWay(seen)) return seen;
      if (seen.closing) return await this.close(remote, seen, seen.closing.reason);
      const isCurrent = seen.requests.every(({ stack }) => this.context.fleet.isCurrent(stack.cluster));
      return mayAdvance && isCurrent ? await this.advance(remote, seen) : seen;
    } catch (error) {
      const { retryAfterMs } = error as { retryAfterMs?: number };
      if (retryAfterMs) this.pausedUntil.set(remote, Date.now() + retryAfterMs);
      return this.noteFailure(proposal.id, error);
    }
  }

  async noteFailure(id: string, error: unknown): Promise<Proposal> {
    const { ledger, log } = this.context;
    const note = `Countersign will try again: ${remoteFailure(error).problem.detail}`;
    const proposal = await ledger.read.proposal(id);
    if (!isUnderWay(proposal)) return proposal;
    if (proposal.note !== note) log.warn({ proposal: id, cause: messageOf(error) }, "a change to Git is held up");
    return ledger.update(proposal, { note });
  }

  private async editsAt(remote: Remote, tip: string, { id, base, requests }: Proposal): Promise<Outcome<Edits>> {
    const key = hashOf([tip, requests]);
    const known = this.edits.get(id);
    if (known?.key === key) return done(known.edits);
    const edits = await editsAt(this.context, remote, { base, commit: tip }, requests);
    if (edits.ok) this.edits.set(id, { key, edits: edits.value });
    return edits;
  }

  /** By our commit, or after a squash or a rebase by what the tree says. */
  private async hasLanded(remote: Remote, proposal: Proposal): Promise<boolean> {
    const { git } = remote;
    const tip = await git.head(proposal.base);
    if (tip === null) return false;
    const sha = proposal.commit?.sha;
    if (sha && (await git.has(sha)) && (await git.isAncestor(sha, tip))) return true;
    const edits = await this.editsAt(remote, tip, proposal);
    return edits.ok && edits.value.edits.length === 0;
  }

  private async readPullRequest(remote: Remote, proposal: Proposal): Promise<PullRequest | null> {
    const { branch, base, commit, pullRequest } = proposal;
    if (proposal.delivery === "direct" || commit === null) return null;
    const found = await (pullRequest
      ? remote.forge.read({ branch, base, number: pullRequest.number, head: commit.sha })
      : remote.forge.find({ branch, base }));
    this.readAt.set(proposal.id, Date.now());
    return found;
  }

  private async observe(remote: Remote, proposal: Proposal): Promise<Proposal> {
    const hasLanded = await this.hasLanded(remote, proposal);
    const isDue = Date.now() - (this.readAt.get(proposal.id) ?? 0) >= this.context.pollMs * POLLS_PER_READ;
    const hasMoved = (await remote.git.head(proposal.branch)) !== proposal.commit?.sha;
    const found = hasLanded || isDue || hasMoved ? await this.readPullRequest(remote, proposal) : null;

    if (hasLanded || found?.state === "merged") return this.merged(remote, proposal, found);
    if (found?.state !== "closed") return proposal;
    // On plain Git a merge and the branch's removal can fall on either side of our fetch.
    await remote.fetch();
    if (await this.hasLanded(remote, proposal)) return this.merged(remote, proposal, found);
    return this.closed(remote, proposal, proposal.closing?.reason ?? `The ${remote.forge.noun} was closed unmerged.`);
  }

  private async advance(remote: Remote, start: Proposal): Promise<Proposal> {
    const { ledger } = this.context;
    let proposal = start;
    for (let tries = 0; tries < PUSH_TRIES; tries++) {
      const tip = await remote.git.head(proposal.base);
      if (tip === null) return this.close(remote, proposal, `The branch ${proposal.base} no longer exists.`);
      const edits = await this.editsAt(remote, tip, proposal);
      if (!edits.ok) return this.close(remote, proposal, `The edit can no longer be made. ${edits.problem.detail}`);
      if (edits.value.edits.length === 0) return this.merged(remote, proposal, null);

      const isDirect = proposal.delivery === "direct";
      const target = isDirect ? proposal.base : proposal.branch;
      const remoteTip = await remote.git.head(target);
      // The hash covers each file as it was, so a branch is built again exactly when it could come into conflict.
      const editsHash = hashOf([edits.value.edits, proposal.text.message]);
      const isOurs = remoteTip === proposal.commit?.sha;
      // What others add to our branch stays, unless we are the ones to merge it.
      const mayStay = isOurs || (proposal.commit?.pushed === true && proposal.delivery === "pull-request");
      if (!isDirect && proposal.commit?.editsHash === editsHash && remoteTip !== null && mayStay) {
        return this.offer(remote, proposal, proposal.commit);
      }

      const { author, text } = proposal;
      const sha = await remote.git.commit({ parent: tip, edits: edits.value.edits, message: text.message, author });
      const commit = { sha, editsHash, pushed: false };
      proposal = await ledger.update(proposal, { commit, held: edits.value.held });
      const pushed = await remote.git.push(sha, target, remoteTip);
      if (pushed.ok) return isDirect ? this.merged(remote, proposal, null) : this.offer(remote, proposal, commit);
      if (pushed.cause === "declined") return this.close(remote, proposal, `The push was declined: ${pushed.message}`);
      await remote.fetch();
    }
    return ledger.update(proposal, { note: `${proposal.base} keeps moving. Countersign will try again.` });
  }

  /** With the branch in place: opens the pull request, keeps its text and status right, and merges it if we may. */
  private async offer(remote: Remote, start: Proposal, commit: NonNullable<Proposal["commit"]>): Promise<Proposal> {
    const { ledger } = this.context;
    const { forge } = remote;
    const { branch, base, text } = start;
    const textHash = hashOf([text.title, text.body]);
    let pullRequest = start.pullRequest;
    if (pullRequest === null) {
      const { number, url } = await forge.open({ branch, base, title: text.title, body: text.body });
      pullRequest = { number, url, textHash, statusOn: null };
    } else if (pullRequest.textHash !== textHash) {
      await forge.update(pullRequest.number, text);
      pullRequest = { ...pullRequest, textHash };
    }
    const proposal = await ledger.update(start, { state: "open", commit: { ...commit, pushed: true }, pullRequest });

    let note: string | null = null;
    if (proposal.status && pullRequest.statusOn !== commit.sha) {
      try {
        await forge.setStatus(commit.sha, { state: "success", ...proposal.status });
        pullRequest = { ...pullRequest, statusOn: commit.sha };
      } catch (error) {
        note = `The commit status is not set: ${remoteFailure(error).problem.detail}`;
      }
    }
    if (proposal.delivery === "auto-merge") {
      const merge = await forge.mergeIfGreen(pullRequest.number, commit.sha);
      if (merge.state === "merged") return this.merged(remote, proposal, null);
      note = merge.why;
      // The host wants the branch on the base's tip. With no hash to match, the next step builds it again.
      if (merge.outdated && !(await remote.git.isAncestor((await remote.git.head(base)) ?? commit.sha, commit.sha))) {
        return ledger.update(proposal, { pullRequest, note, commit: { ...commit, editsHash: "" } });
      }
    }
    return ledger.update(proposal, { pullRequest, note });
  }

  private async close(remote: Remote, start: Proposal, reason: string): Promise<Proposal> {
    const closing = start.closing ?? { cause: "superseded" as const, reason };
    const proposal = await this.context.ledger.update(start, { closing });
    const found = await this.readPullRequest(remote, proposal);
    if (found?.state === "open") await remote.forge.close(found.number, closingComment(reason));
    await remote.git.deleteBranch(proposal.branch);
    // Someone may have merged it a moment before.
    await remote.fetch();
    const after = await this.readPullRequest(remote, proposal);
    if (after?.state === "merged" || (await this.hasLanded(remote, proposal)))
      return this.merged(remote, proposal, after);
    return this.context.ledger.update(proposal, { state: "closed", note: reason });
  }

  private async closed(remote: Remote, proposal: Proposal, note: string): Promise<Proposal> {
    await remote.git.deleteBranch(proposal.branch);
    return this.context.ledger.update(proposal, { state: "closed", note });
  }

  private async merged(remote: Remote, proposal: Proposal, seen: PullRequest | null): Promise<Proposal> {
    await remote.fetch();
    let found = seen;
    if (found?.state === "open" && found.number !== null) {
      // A forge moves the base branch before it marks the pull request as merged.
      await sleep(MERGE_SETTLE_MS);
      found = await this.readPullRequest(remote, proposal);
      if (found?.state === "open") await remote.forge.close(found.number, "This change is already on the base branch.");
    }
    // A branch that may not be removed is no reason to hold up what follows.
    if (proposal.delivery !== "direct") await remote.git.deleteBranch(proposal.branch).catch(remoteFailure);
    return this.context.ledger.update(proposal, {
      state: "merged",
      landedAt: await remote.git.head(proposal.base),
      pullRequest:
        proposal.pullRequest ?? (found && { number: found.number, url: found.url, textHash: "", statusOn: null }),
      mergedBy: found?.mergedBy ?? null,
      note: null,
    });
  }
}
