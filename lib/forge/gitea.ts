import { z } from "zod";
import { Api, type TokenSource } from "./api";
import { refusal } from "./error";
import { comments, detailsOf, gitHubStyle, pullFields } from "./github-style";
import { checkOf, waiting, type Check, type Host, type HostedComment } from "./host";
import type { Location } from "./location";
import type { Branches, MergeResult } from "./types";
import { askByLogin } from "./reviewers";

type GiteaPull = z.output<typeof pull>;

/** `label` keeps the branch's name, where `ref` turns into `refs/pull/1/head` once the branch is gone. */
const side = z.object({ label: z.string(), sha: z.string(), repo_id: z.number() });

const pull = pullFields
  .extend({ mergeable: z.boolean(), merge_base: z.string(), head: side, base: side })
  .transform((reply) => ({
    ...detailsOf(reply),
    branch: reply.head.label,
    base: reply.base.label,
    head: reply.head.sha,
    baseCommit: reply.merge_base || null,
    fromFork: reply.head.repo_id !== reply.base.repo_id,
    mergeable: reply.mergeable,
    behind: reply.merge_base !== reply.base.sha,
  }));

const allowed = z.boolean().default(false);
export const giteaSettings = z.object({
  private: z.boolean(),
  owner: z.object({ visibility: z.string().default("public") }),
  default_merge_style: z.string().default("merge"),
  allow_merge_commits: allowed,
  allow_squash_merge: allowed,
  allow_rebase: allowed,
  allow_rebase_explicit: allowed,
  allow_fast_forward_only_merge: allowed,
});

const statuses = z
  .object({ statuses: z.array(z.object({ context: z.string(), status: z.string() })).nullable() })
  .transform((reply) => (reply.statuses ?? []).map(({ context, status }) => checkOf(context, status)));

export function mergeStyle(settings: z.output<typeof giteaSettings>): string | undefined {
  const styles = Object.entries({
    merge: settings.allow_merge_commits,
    squash: settings.allow_squash_merge,
    rebase: settings.allow_rebase,
    "rebase-merge": settings.allow_rebase_explicit,
    "fast-forward-only": settings.allow_fast_forward_only_merge,
  }).flatMap(([style, isAllowed]) => (isAllowed ? [style] : []));
  return styles.includes(settings.default_merge_style) ? settings.default_merge_style : styles[0];
}

/** Forgejo is a fork of Gitea with the same API. */
export function gitea(name: string, location: Location, tokens: TokenSource): Host<GiteaPull> {
  const api = new Api({ name, root: `${location.apiUrl}/repos/${location.project}`, tokens, paging: "until-empty" });

  const statusesOf = (commit: string): Promise<Check[]> => api.list(statuses, `/commits/${commit}/status`);

  /** The list can't be filtered by head, and the look-up by branches gives only one of several. */
  async function candidates({ branch, base }: Branches): Promise<GiteaPull[]> {
    try {
      const one = await api.get(pull, `/pulls/${encodeURIComponent(base)}/${encodeURIComponent(branch)}`);
      return one.state === "open" ? [one] : [...(await api.list(z.array(pull), "/pulls", { state: "open" })), one];
    } catch (error) {
      refusal(error, 404);
      // A repository that the token can't see gives 404 too.
      await api.get(giteaSettings, "");
      return [];
    }
  }

  async function merge({ number, head, mergeable, behind }: GiteaPull, title?: string): Promise<MergeResult> {
    if (!mergeable) return waiting(`${name} is looking for conflicts, has found one, or sees a draft.`);
    const style = mergeStyle(await api.get(giteaSettings, ""));
    if (style === undefined) return waiting("The repository allows no merge method.");
    if (style === "fast-forward-only" && behind) return waiting("The branch must be up to date with its base.", true);
    try {
      await api.write("POST", `/pulls/${number}/merge`, { Do: style, head_commit_id: head, MergeTitleField: title });
      return { state: "merged" };
    } catch (error) {
      const said = refusal(error, 405, 409);
      return waiting(`${name} won't merge yet: ${said}`, /behind the base/i.test(said));
    }
  }

  /**
   * `/user` takes the scope `read:user`, which we don't ask for. But Gitea tells a writer no one's rights except their
   * own. An administrator is told everyone's, and then any writer counts, who could edit our comment anyway.
   */
  async function isOurs({ author }: HostedComment): Promise<boolean> {
    const account = await api.account(location.apiUrl).catch((error: unknown) => void refusal(error, 403));
    if (account !== undefined || author === undefined) return account !== undefined && account === author;
    const rights = await api
      .get(z.object({ permission: z.string() }), `/collaborators/${encodeURIComponent(author)}/permission`)
      .catch((error: unknown) => void refusal(error, 403, 404));
    return ["write", "admin", "owner"].includes(rights?.permission ?? "");
  }

  return {
    name,
    async isPublic() {
      const settings = await api.get(giteaSettings, "");
      return !settings.private && settings.owner.visibility === "public";
    },
    candidates,
    comments: (number) => api.get(comments, `/issues/${number}/comments`),
    pullsSince: (time) => api.latest(pull, "/pulls", { state: "all", sort: "recentupdate" }, time),
    isOurs,
    ...gitHubStyle(api, pull),
    statuses: statusesOf,
    checks: ({ head }) => statusesOf(head),
    askReviewersOf: (number, earlier) => askByLogin(api, number, earlier),
    merge,
    commitUrl: (commit) => `${location.webUrl}/commit/${encodeURIComponent(commit)}`,
  };
}
