import { z } from "zod";
import type { RepositoryConfig } from "@/lib/config/schema";
import { APPROVALS_BRANCH } from "@/lib/manifest/approvals-branch/names";
import { Api, type TokenSource } from "./api";
import { refusal } from "./error";
import { newestRuns } from "./github-checks";
import { gitHubGraphQl } from "./github-graphql";
import { mergeGroups, mergeQueueOf } from "./github-queue";
import { isOnlyRestricted, mergeMethods, requiredChecks } from "./github-rules";
import { comments, detailsOf, gitHubStyle, pullFields } from "./github-style";
import { checkOf, waiting, type Check, type Host, type Queue } from "./host";
import type { Location } from "./location";
import type { MergeResult } from "./types";
import { askByLogin } from "./reviewers";

type GitHubPull = z.output<typeof pull>;

/** Later versions drop `merge_commit_sha`. */
export const GITHUB_HEADERS = { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" };

const side = z.object({ ref: z.string(), sha: z.string(), repo: z.object({ id: z.number() }).nullable() });

const pull = pullFields
  .extend({ mergeable_state: z.string().default("unknown"), head: side, base: side })
  .transform((reply) => ({
    ...detailsOf(reply),
    branch: reply.head.ref,
    base: reply.base.ref,
    head: reply.head.sha,
    baseCommit: reply.base.sha,
    fromFork: reply.head.repo?.id !== reply.base.repo?.id,
    mergeableState: reply.mergeable_state,
  }));

const repository = z.object({ private: z.boolean() });
const merged = z.object({ merged: z.literal(true) });

const statuses = z
  .object({ statuses: z.array(z.object({ context: z.string(), state: z.string() })) })
  .transform((reply) => reply.statuses.map(({ context, state }) => checkOf(context, state)));

const OBSTACLES: Record<string, MergeResult> = {
  draft: waiting("The pull request is a draft."),
  dirty: waiting("The branch conflicts with its base.", true),
};
const MERGEABLE = ["clean", "unstable", "has_hooks", "blocked"];
/** A queue brings it up to date by itself. */
const BEHIND = waiting("The branch must be up to date with its base.", true);
const UNKNOWN = waiting("GitHub is checking whether the branch can be merged.");
const BLOCKED = waiting("A branch protection wants a review or a check.");
/** How long we take it that a base has no queue, for a pull request that we would not merge anyway. */
const NO_QUEUE_MS = 60_000;

export function repositoryApi({ apiUrl, project }: Location, tokens: TokenSource): Api {
  return new Api({ name: "GitHub", root: `${apiUrl}/repos/${project}`, tokens, headers: GITHUB_HEADERS });
}

export function gitHub(
  location: Location,
  tokens: TokenSource,
  config: Pick<RepositoryConfig, "app" | "signingKey" | "bypassProtection">,
): Host<GitHubPull> {
  const { apiUrl, project, webUrl } = location;
  const api = repositoryApi(location, tokens);
  const graphQl = gitHubGraphQl(apiUrl, tokens);
  const appId = config.app?.id;
  const signs = appId !== undefined || config.signingKey !== undefined;
  /** By base, on the monotonic clock. */
  const noQueueAt = new Map<string, number>();

  const statusesOf = (commit: string): Promise<Check[]> => api.list(statuses, `/commits/${commit}/status`);

  async function runsOf({ head, base, mergeableState }: GitHubPull, wouldBypass: boolean): Promise<Check[]> {
    try {
      return await newestRuns(api, head);
    } catch (error) {
      // A fine-grained token may be unable to read checks. `unstable` is GitHub's word for "some have not passed",
      // but `blocked` goes before it. The approvals branch has no CI.
      refusal(error, 403);
      const isHidden = wouldBypass && !base.startsWith(APPROVALS_BRANCH);
      const state = isHidden || ["unstable", "unknown"].includes(mergeableState) ? "pending" : "passed";
      return [{ name: "those that the token may not read", state }];
    }
  }

  async function checks(one: GitHubPull): Promise<Check[]> {
    const wouldBypass = one.mergeableState === "blocked" && config.bypassProtection === true;
    const found = [...(await statusesOf(one.head)), ...(await runsOf(one, wouldBypass))];
    // A bypass would also go past a required check that has yet to start.
    const required = wouldBypass ? await requiredChecks(api, one.base) : [];
    const missing = required.filter((name) => !found.some((check) => check.name === name));
    return [...found, ...missing.map((name) => checkOf(name, null))];
  }

  /** GitHub says `blocked` also to an account that it would let past, such as an administrator's. So we stop ourselves. */
  async function isHeldBack({ base, mergeableState }: GitHubPull): Promise<boolean> {
    if (mergeableState !== "blocked" || config.bypassProtection) return false;
    return !base.startsWith(APPROVALS_BRANCH) || !(await isOnlyRestricted(api, base, signs));
  }

  async function queueOf(one: GitHubPull): Promise<Queue | null> {
    // Reviews take hours, and GraphQL counts each poll against its limit.
    const isRecent = performance.now() - (noQueueAt.get(one.base) ?? -Infinity) < NO_QUEUE_MS;
    if (isRecent && (await isHeldBack(one))) return null;
    const queue = await mergeQueueOf({ api, graphQl, project }, one);
    if (queue) noQueueAt.delete(one.base);
    else noQueueAt.set(one.base, performance.now());
    return queue;
  }

  async function merge(one: GitHubPull, title: string | undefined): Promise<MergeResult> {
    if (await isHeldBack(one)) return BLOCKED;
    const { number, head, base, mergeableState } = one;
    if (!MERGEABLE.includes(mergeableState)) return mergeableState === "behind" ? BEHIND : UNKNOWN;
    let why = `The repository and the rules of ${base} leave no merge method.`;
    for (const method of await mergeMethods(api, "", base)) {
      const request = { sha: head, merge_method: method, commit_title: title && `${title} (#${number})` };
      try {
        await api.send(merged, "PUT", `/pulls/${number}/merge`, request);
        return { state: "merged" };
      } catch (error) {
        why = `GitHub won't merge yet: ${refusal(error, 403, 405, 409)}`;
        // A classic protection that we aren't shown can forbid a method too.
        if (!/not allowed|merge commits|merge method/i.test(why)) break;
      }
    }
    return waiting(why);
  }

  return {
    name: "GitHub",
    isPublic: async () => !(await api.get(repository, "")).private,
    candidates: ({ branch, base }) =>
      api.list(z.array(pull), "/pulls", { state: "all", head: `${project.split("/")[0]}:${branch}`, base }),
    comments: (number) => api.list(comments, `/issues/${number}/comments`),
    pullsSince: (time) => api.latest(pull, "/pulls", { state: "all", sort: "updated", direction: "desc" }, time),
    // An App has no account to ask for.
    isOurs: async ({ author, app }) =>
      appId === undefined ? author === (await api.account(apiUrl)) : String(app) === String(appId),
    ...gitHubStyle(api, pull),
    statuses: statusesOf,
    checks,
    askReviewersOf: (number, earlier) => askByLogin(api, number, earlier),
    obstacle: ({ mergeableState }) => OBSTACLES[mergeableState],
    queueOf,
    mergeGroups: () => mergeGroups(api),
    merge,
    commitUrl: (commit) => `${webUrl}/commit/${encodeURIComponent(commit)}`,
  };
}
