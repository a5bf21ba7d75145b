import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import type { CommitDetails } from "@/lib/git/types";
import { findCode } from "@/lib/manifest/origin";
import { editsAt, isWatched } from "@/lib/proposal/draft";
import type { Proposal } from "@/lib/proposal/records";
import type { Remote, RemoteLock } from "@/lib/proposal/remotes";
import { isPlanName, isSeal } from "@/lib/stack/guarding";
import { isStale } from "@/lib/stack/plan-state";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";
import { hashIn } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";
import type { ObserverDeps } from "./observer";
import { type Approval, isSettled } from "./records";
import { branchesOf, carries, type ReleaseRequest, releaseRequest, remotesOf, wasDeclined } from "./release-request";
import { permalink } from "./texts";
import { IDLE } from "./transition";
import { mayStay } from "@/lib/guard/protection";

type Deps = Pick<ObserverDeps, "url" | "fleet" | "remotes" | "ledger" | "guarding" | "pollMs"> & { stallMs: number };

/** A stack that the cluster shows armed or held. */
export type Suspect = Stack & { heldAt: string | null; mayStay: boolean };

/** An approval of ours that is in Git, and that nothing looks after. */
interface Leftover {
  base: string;
  request: ReleaseRequest;
  /** Absent if the database doesn't have it on that branch. */
  record?: { approval: Approval; given: Proposal };
}

/** `since` is a commit from which on the branch had it, if we know one. */
type Candidate = Leftover & { since: string | null };
type Tip = { base: string; commit: string };
type Commit = Pick<CommitDetails, "sha" | "parents" | "message">;
type Mention = Commit & { planNames: string[] };
/** Our approvals' commits by stack, newest first. */
type Log = Map<string, Mention[]>;

const COMMITS_SEARCHED = 10_000;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** The permalink as a commit of ours has it, or a pull request's body. A person may give the link too. */
const OUR_LINK = /Countersign-Permalink: |Countersign\]\(/;

/** Changes when a spent approval may have to go after all. A stopped plan leaves its stack failed, and then drifted. */
function keyOf({ config }: Remote, { uid, generation, heldAt, mayStay, phase, plannedAt }: Suspect): string {
  const lastPlan = mayStay && (phase === "failed" || phase === "drifted") && plannedAt;
  return `${config.url} ${uid} ${generation} ${heldAt} ${mayStay} ${lastPlan}`;
}

function isNameOf({ approvePlan, heldAt }: Suspect, name: string): boolean {
  return isPlanName(name) && (name === approvePlan || (heldAt !== null && name.endsWith(`-${heldAt.slice(0, 10)}`)));
}

function isAtWork(stack: Stack, planName: string): boolean {
  if (stack.approvePlan !== planName || stack.isApplying || !IDLE.includes(stack.phase)) return true;
  return stack.pendingPlan === planName && !stack.hasGivenUp;
}

/** The controller has yet to see the approval, or the source that its hold takes back. */
function isAboutToPlan(stack: Suspect): boolean {
  if (stack.phase !== "awaiting-approval") return false;
  return isStale(stack) || (stack.heldAt !== null && hashIn(stack.plannedRevision ?? "") !== stack.heldAt);
}

/**
 * Finds what we left in Git, whatever the database remembers: it may have been lost, and Git may have been rewritten.
 * The cluster says where to look, and our commits' trailers say what is ours. Others' approvals and pins stay.
 */
export class Leftovers {
  private readonly dismissed = new LRUCache<string, true>({ ...upTo(100_000), ttl: HOUR_MS });
  private readonly awaitedSince = new LRUCache<string, number>(upTo(10_000));
  /** By repository and branch. */
  private readonly logs = new LRUCache<string, { commit: string; log: Log }>({ max: 20 });
  private search = { at: -Infinity, stacks: [] as StackRef[] };

  constructor(private readonly deps: Deps) {}

  /** The whole fleet is searched once in a poll, however often this is asked. `followed` are looked at each time. */
  suspects(followed: StackRef[]): { remote: Remote; suspect: Suspect }[] {
    const { fleet, pollMs } = this.deps;
    const at = performance.now();
    if (at - this.search.at >= pollMs) {
      this.search = { at, stacks: fleet.stacks.filter((stack) => this.suspicions(stack).length > 0) };
    }
    const stacks = new Map([...this.search.stacks, ...followed].map((stack) => [stackKey(stack), stack]));
    return [...stacks.values()].flatMap((stack) => this.suspicions(stack));
  }

  /** Whether one of the release's stacks has become a suspect since `suspects` were gathered. */
  hasMissed(remote: Remote, { requests }: Proposal, suspects: Suspect[]): boolean {
    const known = new Set(suspects.map(stackKey));
    return requests.some(
      ({ stack }) => !known.has(stackKey(stack)) && this.suspicions(stack).some((one) => one.remote === remote),
    );
  }

  /** The repositories in which the stack may have a leftover. */
  private suspicions(ref: StackRef): { remote: Remote; suspect: Suspect }[] {
    const stack = this.deps.fleet.stack(ref);
    if (!stack || stack.isPreview || stack.usesApprovalsBranch || !isWatched(this.deps, stack)) return [];
    const code = findCode(stack, this.deps.fleet.objects);
    const heldAt = code?.kind === "GitRepository" ? code.heldAt : null;
    if (heldAt === null && !isPlanName(stack.approvePlan)) return [];
    const suspect = { ...stack, heldAt, mayStay: mayStay(this.deps.guarding, stack) };
    const remotes = remotesOf(this.deps, stack).filter((remote) => !this.dismissed.has(keyOf(remote, suspect)));
    return remotes.map((remote) => ({ remote, suspect }));
  }

  /** No record keeps that a leftover's release was declined, so it is proposed again a day later. */
  putOff(release: Proposal): void {
    if (!wasDeclined(release)) return;
    for (const { remote, suspect } of release.requests.flatMap(({ stack }) => this.suspicions(stack))) {
      this.dismissed.set(keyOf(remote, suspect), true, { ttl: DAY_MS });
    }
  }

  /** The suspects are from before the last fetch, so that the mirror has whatever made them so. */
  async find({ remote }: RemoteLock, suspects: Suspect[]): Promise<Leftover[]> {
    const releases = (await this.deps.ledger.read.unsettledProposals()).filter(({ kind }) => kind === "release");
    const proposed = new Set(releases.flatMap(({ requests }) => requests.map(({ stack }) => stackKey(stack))));
    const found: Leftover[] = [];
    for (const stack of suspects) {
      const approvals = await this.deps.ledger.read.approvalsOf(stack);
      if (!approvals.every(isSettled)) continue;
      const stays = await this.stays(stack, approvals);
      // Every guarded stack has a spent approval, so Git is not read for one.
      const branches = stays && stack.heldAt === null ? null : await branchesOf(this.deps, remote, stack);
      const verdicts = [];
      for (const base of branches?.keys() ?? []) {
        const commit = await remote.git.head(base);
        if (commit === null) {
          verdicts.push("later");
          continue;
        }
        const log = (await this.approvalCommits(remote, { base, commit })).get(stackKey(stack)) ?? [];
        for await (const candidate of this.candidates(remote, { base, commit }, stack, approvals, log)) {
          if (stays && candidate.request.intent.held !== stack.heldAt) continue;
          verdicts.push(await this.judge(remote, { base, commit }, stack, candidate, proposed.has(stackKey(stack))));
          if (verdicts.at(-1) !== "release") continue;
          found.push(candidate);
          break;
        }
      }
      if (verdicts.every((verdict) => verdict === "not-ours")) this.dismissed.set(keyOf(remote, stack), true);
    }
    return found;
  }

  /** A spent approval stays on a guarded stack, unless it was taken back, or the guard has stopped a plan under it. */
  private async stays(stack: Suspect, approvals: Approval[]): Promise<boolean> {
    if (!stack.mayStay || (await this.deps.guarding.standingRefusal(stack))) return false;
    const last = approvals.findLast(({ planName }) => planName === stack.approvePlan);
    return !last || (!last.withdrawn && (await this.deps.ledger.read.proposal(last.proposalId)).state === "merged");
  }

  /** By the permalink, which names this installation, and which is also in the text that a squash may keep. */
  private async approvalCommits({ git, config }: Remote, { base, commit }: Tip): Promise<Log> {
    const key = `${config.url} ${base}`;
    const known = this.logs.get(key);
    if (known?.commit === commit) return known.log;
    const range = { from: null, to: commit, paths: [], limit: COMMITS_SEARCHED };
    const log: Log = new Map();
    for (const { sha, parents, message } of await git.mentioning(permalink(this.deps.url, ""), range)) {
      if (!OUR_LINK.test(message)) continue;
      const words = [...new Set(message.split(/[\s`]+/))];
      const mention = { sha, parents, message, planNames: words.filter(isPlanName) };
      for (const word of words.filter((one) => one.split("/").length === 3)) {
        if (!log.get(word)?.push(mention)) log.set(word, [mention]);
      }
    }
    this.logs.set(key, { commit, log });
    return log;
  }

  private async *candidates(
    remote: Remote,
    tip: Tip,
    stack: Suspect,
    approvals: Approval[],
    log: Mention[],
  ): AsyncGenerator<Candidate> {
    const { ledger, remotes, guarding } = this.deps;
    const { base } = tip;
    const recorded = async (approval: Approval, since: string | null): Promise<Candidate> => {
      const given = await ledger.read.proposal(approval.proposalId);
      const isHere = given.base === base && remotes.is(given.repository, remote);
      return { base, since, request: releaseRequest(approval, given), ...(isHere && { record: { approval, given } }) };
    };
    const committed = async ({ sha, parents }: Commit, planName: string, id?: string): Promise<Candidate> => {
      const intent = { kind: "release" as const, approvalId: id ?? sha.slice(0, 10), planName, held: stack.heldAt };
      // A pin that came before the approval, or after it, is its owner's.
      const pin = { stack, intent: { ...intent, planName: "-" } };
      const isPinned = async (commit: string): Promise<boolean | null> => {
        const isCarried = await carries(this.deps, remote, { base, commit }, pin);
        return isCarried.ok ? isCarried.value : null;
      };
      const isItsHold = stack.heldAt !== null && (await isPinned(parents[0] ?? sha)) === false && (await isPinned(sha));
      const brought = { held: isItsHold ? stack.heldAt : null, seal: stack.seal ?? undefined };
      return { base, since: sha, request: { stack: refOf(stack), intent: { ...intent, ...brought } } };
    };

    for (const commit of log) {
      const planName = commit.planNames.find((word) => isNameOf(stack, word));
      if (planName === undefined) continue;
      const trailers = commit.message.split(`Countersign-Stack: ${stackKey(stack)}\n`)[1] ?? "";
      const id = /Countersign-Approval: ([\w-]+)/.exec(trailers)?.[1];
      const approval = approvals.find((one) => one.id === id && one.planName === planName);
      yield approval ? recorded(approval, commit.sha) : committed(commit, planName, id);
    }
    // A squash can drop the whole message. Then a record of the merge tells, or the seal of our own guard.
    for (const approval of approvals.filter(({ planName }) => isNameOf(stack, planName)).reverse()) {
      const { state, landedAt } = await ledger.read.proposal(approval.proposalId);
      const isOnBranch = landedAt !== null && (await remote.git.isAncestor(landedAt, tip.commit));
      if (state === "merged") yield recorded(approval, isOnBranch ? landedAt : null);
    }
    if (stack.seal !== null && isSeal(stack.seal) && isPlanName(stack.approvePlan) && guarding.guards(stack)) {
      const [commit] = await remote.git.changesTo(stack.seal, { from: null, to: tip.commit, paths: [], limit: 1 });
      if (commit) yield committed(commit, stack.approvePlan);
    }
  }

  private async judge(
    remote: Remote,
    tip: Tip,
    stack: Suspect,
    { request, since, record }: Candidate,
    isProposed: boolean,
  ): Promise<"release" | "later" | "not-ours"> {
    const { approvalId, planName, held } = request.intent;
    const isHeld = held !== null && held === stack.heldAt;
    if (!isHeld && stack.approvePlan !== planName) return "not-ours";
    const release = await editsAt(this.deps, remote, tip, [request]);
    // The cluster may only be behind Git.
    if (!release.ok || release.value.edits.length === 0) return "later";

    const { edits } = release.value;
    const done = `done-${approvalId}`;
    const isArmed = edits.some(({ before, after }) => after?.includes(done) && !before?.includes(done));
    // After a release, the line alone is an approval by hand, and the pin alone is its owner's. Both are a revert.
    if (!isArmed || !isHeld) {
      const range = { from: since, to: tip.commit, paths: isArmed ? [] : edits.map(({ path }) => path), limit: 1 };
      if ((await remote.git.changesTo(isArmed ? done : (held ?? done), range)).length > 0) return "not-ours";
    }
    // To lose the database takes back no approval.
    const wasTakenBack = record !== undefined && (record.approval.withdrawn || record.given.state === "closed");
    // Else each check for drift would close the release's pull request, and the next poll open another.
    if (!isArmed || wasTakenBack || isProposed) return "release";
    return isAtWork(stack, planName) || (isAboutToPlan(stack) && this.isPatient(remote, stack)) ? "later" : "release";
  }

  private isPatient(remote: Remote, stack: Suspect): boolean {
    const key = keyOf(remote, stack);
    const since = this.awaitedSince.get(key) ?? performance.now();
    this.awaitedSince.set(key, since);
    return performance.now() - since < this.deps.stallMs;
  }
}
