import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import pLimit from "p-limit";
import type { RepositoryConfig } from "@/lib/config/schema";
import { shorten } from "@/lib/shorten";
import { forgeError, refusal } from "./error";
import { STATUS_CONTEXT, waiting, type Check, type Host } from "./host";
import { isQueued, Queueing } from "./queueing";
import { oneLine } from "./text";
import type {
  Branches,
  Comment,
  CommitStatus,
  Forge,
  MergeResult,
  PullDetails,
  PullRequest,
  PullRequestText,
} from "./types";

const MAX_TITLE_LENGTH = 250;
const MAX_STATUS_LENGTH = 140;

/** Whether the reason why a merge waits is one that passes with no person's help. */
export const isChecking = (why: string): boolean => /^(Checks pending|Giving checks time)/.test(why) || isQueued(why);

/** A pull request enters a queue only once its own status has passed. */
export const groupStatus = (url: string): CommitStatus => ({
  state: "success",
  description: "Reported on each of its pull requests",
  url,
});

/** The rules that hold on every host. */
export function hostedForge<Pull extends PullDetails>(
  host: Host<Pull>,
  { checksSettleSeconds, commitPrefix = "" }: Pick<RepositoryConfig, "checksSettleSeconds" | "commitPrefix">,
): Forge {
  const queueing = new Queueing();
  // Gitea lets two requests at once open two pull requests, and GitHub asks for writes one at a time.
  const turns = pLimit(1);
  const greenSince = new LRUCache<number, { checks: string; time: number }>(upTo(10_000));
  /** The base that each was opened for. Someone can point it at another, and a merge there approves nothing. */
  const bases = new LRUCache<number, string>(upTo(10_000));

  const fitBody = (body: string): string => shorten(host.disarm?.(body) ?? body, host.maxBodyLength);
  const fit = ({ title, body }: PullRequestText): PullRequestText => ({
    title: oneLine(commitPrefix + title, MAX_TITLE_LENGTH),
    body: fitBody(body),
  });

  function numbered(number: number | null): number {
    if (number === null) throw forgeError(`This branch has no ${host.noun} on ${host.name}.`);
    return number;
  }

  async function find({ branch, base }: Branches): Promise<PullRequest | null> {
    const candidates = await host.candidates({ branch, base });
    const ours = candidates.filter((pull) => !pull.fromFork && pull.branch === branch && pull.base === base);
    const best = ours.find(({ state }) => state === "open") ?? ours.find(({ state }) => state === "merged") ?? ours[0];
    if (!best) return null;
    bases.set(best.number, base);
    // Lists leave out who merged.
    return outward(best.state === "merged" ? await host.get(best.number) : best);
  }

  async function open(request: Branches & PullRequestText): Promise<PullRequest> {
    const existing = await find(request);
    if (existing) return existing;
    try {
      const created = await host.create({ branch: request.branch, base: request.base, ...fit(request) });
      bases.set(created.number, request.base);
      return outward(created);
    } catch (error) {
      // These say "there is one already", among other things.
      refusal(error, 409, 422);
      const raced = await find(request);
      if (!raced) throw error;
      return raced;
    }
  }

  async function leaveQueue(pull: Pull): Promise<void> {
    const queue = pull.state === "open" ? await host.queueOf?.(pull, false) : null;
    if (!queue?.place) return;
    const why = await queue.leave();
    if (why !== null) throw forgeError(`${host.name} keeps the ${host.noun} in the ${queue.name}: ${why}`);
    queueing.forget(pull.number);
  }

  async function close(number: number, comment: string): Promise<void> {
    const pull = await host.get(number);
    if (pull.state !== "open") return;
    // First, as a queue may merge it at any moment. Closing takes it out too, so a failure here must not stop that.
    await leaveQueue(pull).catch(() => undefined);
    const body = fitBody(comment).trim();
    const alreadySaid = body === "" || (await host.comments(number)).some((said) => said.body.trim() === body);
    if (!alreadySaid) await host.comment(number, body);
    await host.close(number);
  }

  async function ownComment(number: number, marker: string): Promise<Comment | null> {
    // Anyone can write the marker, and a token may edit other people's comments.
    for (const comment of await host.comments(number)) {
      if (comment.body.startsWith(marker) && (await host.isOurs(comment))) return comment;
    }
    return null;
  }

  const setStatus = (commit: string, status: CommitStatus): Promise<void> =>
    host.setStatus(commit, { ...status, description: oneLine(status.description, MAX_STATUS_LENGTH) });

  async function fillStatus(commit: string, status: CommitStatus): Promise<void> {
    if ((await host.statuses(commit)).every(({ name }) => name !== STATUS_CONTEXT)) await setStatus(commit, status);
  }

  /** Nothing tells a repository without checks from one whose checks have yet to register, but time. */
  function settled({ number, head }: Pull, checks: Check[]): boolean {
    const current = JSON.stringify([head, checks.map(({ name }) => name).sort()]);
    const earlier = greenSince.get(number);
    const time = earlier?.checks === current ? earlier.time : performance.now();
    greenSince.set(number, { checks: current, time });
    return performance.now() - time >= checksSettleSeconds * 1000;
  }

  async function mergeIfGreen(number: number, head: string, atOnce: boolean): Promise<MergeResult> {
    const pull = await host.get(number);
    if (pull.state === "merged") return { state: "merged" };
    if (pull.state === "closed") return waiting(`The ${host.noun} is closed.`);
    if (pull.head !== head) return waiting(`The ${host.noun} ends in a commit that Countersign did not push.`);
    const base = bases.get(number) ?? pull.base;
    if (pull.base !== base) return waiting(`The ${host.noun} was pointed at another branch than ${base}.`);

    const checks = (await host.checks(pull)).filter(({ name }) => name !== STATUS_CONTEXT);
    for (const state of ["failed", "pending"]) {
      const names = new Set(checks.filter((check) => check.state === state).map(({ name }) => name));
      if (names.size === 0) continue;
      greenSince.delete(number);
      return waiting(`Checks ${state}: ${oneLine([...names].join(", "), 300)}.`);
    }
    if (!atOnce && !settled(pull, checks)) return waiting("Giving checks time to start.");
    return host.obstacle?.(pull) ?? queueing.recent(pull) ?? turns(() => mergeOrQueue(pull, atOnce));
  }

  async function mergeOrQueue(pull: Pull, mayLackCi: boolean): Promise<MergeResult> {
    const queue = await host.queueOf?.(pull, mayLackCi);
    // A rule for messages holds for the commit of a merge too.
    if (!queue) return host.merge(pull, commitPrefix ? pull.title : undefined);
    if (queue.place?.commit && pull.url) await fillStatus(queue.place.commit, groupStatus(pull.url));
    return queueing.advance(pull, queue);
  }

  return {
    name: host.name,
    noun: host.noun,
    maxBodyLength: host.maxBodyLength,
    isPublic: host.isPublic,
    commitUrl: host.commitUrl,
    find,
    ownComment,
    pull: (number) => host.get(number).then(details, (error: unknown) => (refusal(error, 404), null)),
    pullsSince: async (time) => (await host.pullsSince(time)).map(details),
    saveComment: (number, id, body) =>
      turns(() =>
        id === undefined ? host.comment(number, fitBody(body)) : host.editComment(number, id, fitBody(body)),
      ),
    open: (request) => turns(() => open(request)),
    async read(request) {
      const pull = await host.get(numbered(request.number ?? (await find(request))?.number ?? null));
      bases.set(pull.number, request.base);
      const astray = pull.state === "merged" && pull.base !== request.base;
      return outward(astray ? { ...pull, state: "closed" } : pull);
    },
    update: (number, text) => turns(() => host.edit(numbered(number), fit(text))),
    close: (number, comment) => turns(async () => (number === null ? undefined : close(number, comment))),
    askReviewersOf: (number, earlier) => turns(() => host.askReviewersOf(number, earlier)),
    mergeIfGreen: async (number, head, options) => mergeIfGreen(numbered(number), head, options?.atOnce ?? false),
    async leaveQueue(number) {
      if (number !== null && host.queueOf) await turns(async () => leaveQueue(await host.get(number)));
    },
    mergeGroups: async () => (await host.mergeGroups?.()) ?? [],
    setStatus: (commit, status) => turns(() => setStatus(commit, status)),
    fillStatus: (commit, status) => turns(() => fillStatus(commit, status)),
  };
}

const details = (pull: PullDetails): PullDetails => ({ ...pull, ...outward(pull), number: pull.number });

/** GitHub names a test merge as the merge commit of one that is still open. */
function outward({ number, url, state, mergeCommit, mergedBy }: PullDetails): PullRequest {
  return state === "merged"
    ? { number, url, state, mergeCommit, mergedBy }
    : { number, url, state, mergeCommit: null, mergedBy: null };
}
