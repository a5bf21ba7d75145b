import type { Logger } from "pino";
import { type ForgeError, refusal } from "@/lib/forge/error";
import { groupStatus } from "@/lib/forge/hosted";
import type { CommitStatus, PullDetails } from "@/lib/forge/types";
import { APPROVALS_BRANCH } from "@/lib/manifest/approvals-branch/names";
import { messageOf } from "@/lib/outcome";
import { kindOfBranch } from "@/lib/proposal/branch-names";
import type { Remote, Remotes } from "@/lib/proposal/remotes";
import { doubling, type Next, WorkQueue } from "@/lib/queue/work-queue";
import type { Locks } from "@/lib/replicas/locks";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { Changes } from "./changes";
import type { Change } from "./schema";
import {
  type Audience,
  commentOf,
  hasEnded,
  isWorthTelling,
  markerOf,
  saysEnded,
  silentStatus,
  statusOf,
} from "./text";

interface ReporterDeps {
  remotes: Remotes;
  locks: Locks;
  url: string;
  pollMs: number;
  log: Logger;
}

/** A pull request that we report on. All of it is found again after a restart. */
interface Followed {
  remote: Remote;
  pull: PullDetails;
  /** When the forge told of it, on the monotonic clock. */
  readAt: number;
  /** The keys of the stacks that it reaches. */
  stacks: Set<string>;
  /** What we last said, so that saying it again costs no call. */
  said?: string;
  /** The head that got a status in place of a report. */
  filled?: string;
  isOver: boolean;
  isComplete?: boolean;
  /** When it may get its first word, if it is an old one. On the monotonic clock. */
  turnAt?: number;
}

const DAY_MS = 86_400_000;
/** One that nobody has touched for longer is left alone. */
const FOLLOW_MS = 30 * DAY_MS;
/** A change that ended before we looked gets no first comment after this, or the first start would flood old ones. */
const NEWS_MS = 3_600_000;
/** Nor does one that is still under way, after this. */
const CATCH_UP_MS = 3 * DAY_MS;
/** Between first words on old pull requests. GitHub stops an account at 500 writes an hour, and approvals with it. */
const BACKLOG_PAUSE_MS = 30_000;
/** States that come together share an edit. */
const GATHER_MS = 1000;
/** For what makes no event, such as a stack that is new. */
const LOOK_AGAIN_MS = 600_000;
/** After a start, or a short outage, clusters come into view. */
const CLUSTERS_WITHIN_MS = 120_000;
const SHORTEST_POLL_MS = 5000;

const backOff = (failures: number, error: unknown): number =>
  (error as Partial<ForgeError> | undefined)?.retryAfterMs ?? doubling(5000, LOOK_AGAIN_MS)(failures);

/** Those get their status as they are delivered. */
const isOurs = ({ config }: Remote, { branch, fromFork }: PullDetails): boolean =>
  !fromFork && kindOfBranch(config, branch) !== null;

/** Where the check is required there, this keeps others out. */
const NOT_OURS = { state: "failure", description: "Only Countersign changes this branch" } as const;
/** An outage must not hold up every merge, least of all the one that ends it. */
const UNKNOWN = { state: "success", description: "Its stacks could not be told when this was checked" } as const;

const isIdle = ({ updatedAt }: PullDetails): boolean => Date.now() - Date.parse(updatedAt) > NEWS_MS;

const waitOf = ({ pull, turnAt = 0 }: Followed): number => (isIdle(pull) ? turnAt - performance.now() : 0);

/** Keeps a status on each pull request, and one comment on each that reaches a stack. The forge alone stores both. */
export class Reporter {
  private readonly followed = new Map<Remote, { since: string; pulls: Map<number, Followed> }>();
  private readonly reported: Remote[];
  private readonly polls: WorkQueue<Remote>;
  private readonly reports: WorkQueue<Followed>;
  /** The commits of merge queues that have our status. */
  private readonly groups = new Map<Remote, string[]>();
  private lastTurnAt = -Infinity;

  constructor(
    private readonly deps: ReporterDeps,
    private readonly changes: Changes,
  ) {
    const { remotes, pollMs, log } = deps;
    const everyMs = Math.max(pollMs, SHORTEST_POLL_MS);
    this.polls = new WorkQueue({
      run: (remote) => this.poll(remote).then(() => ({ afterMs: everyMs })),
      onError: (error, { config }) =>
        log.warn({ repository: config.url, cause: messageOf(error) }, "pull requests were not listed"),
      backOff: (failures, error) => Math.max(everyMs, backOff(failures, error)),
      concurrency: 4,
    });
    this.reports = new WorkQueue({
      run: (one) => this.report(one),
      onError: (error, { remote, pull }) =>
        log.warn(
          { repository: remote.config.url, pullRequest: pull.number, cause: messageOf(error) },
          "a pull request was not reported on",
        ),
      backOff,
      concurrency: 2,
      sweep: { everyMs: LOOK_AGAIN_MS, items: () => this.open() },
    });
    // On a laptop the token is a person's own.
    this.reported = remotes.isLocal
      ? []
      : remotes.all.filter(({ config }) => config.forge !== "git" && config.reportOnPullRequests);
  }

  start(): void {
    this.reports.start();
    this.polls.start();
    for (const remote of this.reported) this.polls.add(remote);
  }

  async stop(): Promise<void> {
    await Promise.all([this.polls.stop(), this.reports.stop()]);
    // Another leader may write meanwhile.
    this.followed.clear();
    this.lastTurnAt = -Infinity;
  }

  stackChanged(stack: StackRef): void {
    const key = stackKey(stack);
    for (const one of this.open()) if (one.stacks.has(key)) this.reports.addAfter(GATHER_MS, one);
  }

  /** A source, an applier or a cluster's health has changed. */
  surroundingsChanged(): void {
    for (const one of this.open())
      if (one.pull.state === "merged" || !one.isComplete) this.reports.addAfter(GATHER_MS, one);
  }

  /** Looks at the forges now, and resolves when all that there is to say has been said. */
  async catchUp(): Promise<void> {
    await Promise.all(this.reported.map((remote) => this.polls.addAndWait(remote)));
    await Promise.all(this.open().map((one) => this.reports.addAndWait(one)));
  }

  private open(): Followed[] {
    return [...this.followed.values()].flatMap(({ pulls }) => [...pulls.values()].filter(({ isOver }) => !isOver));
  }

  /** While nothing happens this is one request, or on GitHub two that it doesn't count. */
  private async poll(remote: Remote): Promise<void> {
    const oldest = new Date(Date.now() - FOLLOW_MS).toISOString();
    const { since, pulls } = this.followed.get(remote) ?? { since: oldest, pulls: new Map<number, Followed>() };
    const listed = await remote.forge.pullsSince(since);
    this.followed.set(remote, { since: listed[0]?.updatedAt ?? since, pulls });
    for (const pull of listed.filter((one) => one.updatedAt > oldest && !isOurs(remote, one))) {
      const one = pulls.get(pull.number) ?? { remote, pull, readAt: 0, stacks: new Set<string>(), isOver: false };
      const was = one.pull;
      const isNews =
        !pulls.has(pull.number) || was.head !== pull.head || was.state !== pull.state || was.base !== pull.base;
      pulls.set(pull.number, Object.assign(one, { pull }, isNews && { readAt: performance.now(), isOver: false }));
      if (isNews || (one.turnAt !== undefined && was.updatedAt !== pull.updatedAt)) this.reports.add(one);
    }
    for (const [number, { pull }] of pulls) if (pull.updatedAt <= oldest) pulls.delete(number);

    const groups = await remote.forge.mergeGroups();
    for (const commit of groups.filter((one) => !this.groups.get(remote)?.includes(one))) {
      // The group may have gone meanwhile.
      await remote.forge.fillStatus(commit, groupStatus(this.deps.url)).catch((error) => refusal(error, 403, 404, 422));
    }
    this.groups.set(remote, groups);
  }

  private async report(one: Followed): Promise<Next> {
    const { remote, pull } = one;
    if (waitOf(one) > 0) return { afterMs: waitOf(one) };
    if (pull.base.startsWith(APPROVALS_BRANCH)) return this.onlyFill(one, NOT_OURS);
    if (one.said === undefined && (await this.isHistory(one))) return void (one.isOver = one.pull.state === pull.state);
    const whole = await this.changes.ofPull(remote, pull, "all", performance.now() - one.readAt);
    one.isComplete = whole?.isComplete ?? true;
    // Without its cluster, a stack would seem to have left the pull request.
    if (whole && (whole.isComplete || whole.stacks.length > 0)) {
      one.stacks = new Set(whole.stacks.map(({ stack }) => stackKey(stack)));
      // One that has lost its last stack may have a comment from before.
      const isNews = whole.stacks.length > 0 || pull.state === "open" || one.said !== undefined;
      const news = JSON.stringify([commentOf(whole, { url: this.deps.url, showsDetails: true }), pull.head]);
      const tell = (): Promise<Next> => this.tell(one, pull, whole);
      const next = isNews && news !== one.said && (await this.deps.locks.take(`reports ${remote.config.url}`, tell));
      if (next) return next;
      if (isNews) one.said = news;
    } else if (pull.state === "open") {
      const afterMs = one.readAt + CLUSTERS_WITHIN_MS - performance.now();
      const next = afterMs > 0 ? { afterMs } : await this.onlyFill(one, UNKNOWN);
      if (next) return next;
    }
    if (one.pull.state === pull.state)
      one.isOver = pull.state === "closed" || (whole ? hasEnded(whole) : pull.state === "merged");
  }

  /** For an open one on which we have no comment to make. */
  private async onlyFill(one: Followed, status: Omit<CommitStatus, "url">): Promise<Next> {
    const { pull } = one;
    if (pull.state !== "open" || one.filled === pull.head) return;
    if (this.mustWaitTurn(one)) return { afterMs: waitOf(one) };
    await this.fill(one, pull, { ...status, url: this.deps.url });
    one.filled = pull.head;
  }

  private fill(one: Followed, { head, number, state }: PullDetails, status: CommitStatus): Promise<void> {
    const filled = one.remote.forge.fillStatus(head, { ...status, headOf: state === "open" ? number : undefined });
    return filled.catch((error: unknown) => this.refused(one, "status", error));
  }

  private mustWaitTurn(one: Followed): boolean {
    if (isIdle(one.pull))
      one.turnAt ??= this.lastTurnAt = Math.max(performance.now(), this.lastTurnAt + BACKLOG_PAUSE_MS);
    return waitOf(one) > 0;
  }

  /** Spares a restart the work of following each old change through Git. */
  private async isHistory({ remote, pull }: Followed): Promise<boolean> {
    const ageMs = Date.now() - Date.parse(pull.mergedAt ?? pull.updatedAt);
    if (pull.state === "open" || (pull.state === "merged" && ageMs < NEWS_MS)) return false;
    const existing = await remote.forge.ownComment(pull.number, markerOf(this.deps.url));
    return existing ? saysEnded(existing.body) : pull.state === "closed" || ageMs > CATCH_UP_MS;
  }

  private async tell(one: Followed, pull: PullDetails, whole: Change): Promise<Next> {
    const { remote } = one;
    const audience: Audience = {
      url: this.deps.url,
      showsDetails: remote.config.publishPlanDetails || !(await remote.forge.isPublic()),
    };
    const change = audience.showsDetails ? whole : await this.changes.ofPull(remote, pull, "public");
    const existing = await remote.forge.ownComment(pull.number, markerOf(audience.url));
    if (!change || (existing && saysEnded(existing.body))) return;
    const isOld = hasEnded(change) && Date.now() - Date.parse(change.mergedAt ?? "") > NEWS_MS;
    const isSilent = !existing && (change.state === "closed" || isOld || !isWorthTelling(change));
    if (isSilent && change.state !== "open") return;
    if (!existing && this.mustWaitTurn(one)) return { afterMs: waitOf(one) };

    const body = commentOf(change, audience);
    const isSaid = existing?.body.replaceAll("\r\n", "\n").trim() === body.trim();
    if (isSilent || (isSaid && change.stacks.length === 0)) return this.fill(one, pull, silentStatus(audience));
    if (isSaid) return;
    // The status goes first: a comment that is up to date then says that both are. A missing right stops only its own.
    const status = { ...statusOf(change, audience), headOf: pull.state === "open" ? pull.number : undefined };
    for (const commit of new Set([pull.head, change.commit.sha])) {
      await remote.forge.setStatus(commit, status).catch((error: unknown) => this.refused(one, "status", error));
    }
    await remote.forge
      .saveComment(pull.number, existing?.id, body)
      .catch((error: unknown) => this.refused(one, "comment", error));
  }

  /** Asking again would not help: the token lacks a right, the conversation is locked, or the commit is a fork's. */
  private refused({ remote, pull }: Followed, what: string, error: unknown): void {
    const cause = refusal(error, 400, 403, 404, 422, 423);
    const facts = { repository: remote.config.url, pullRequest: pull.number, cause };
    this.deps.log.warn(facts, `the forge refused a pull request's ${what}: run countersign doctor`);
  }
}
