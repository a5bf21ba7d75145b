import { z } from "zod";
import { Api, type TokenSource } from "./api";
import { refusal } from "./error";
import { checksOf, setStatus, statusesOf } from "./gitlab-checks";
import { mergeTrainOf } from "./gitlab-train";
import { instant, pageUrl, waiting, type Host } from "./host";
import type { Location } from "./location";
import { withoutQuickActions } from "./text";
import type { MergeResult } from "./types";
import { askById } from "./reviewers";

type MergeRequest = z.output<typeof mergeRequest>;

const STATES = { opened: "open", locked: "open", merged: "merged", closed: "closed" } as const;

const account = z.object({ username: z.string() }).nullish();

const mergeRequest = z
  .object({
    iid: z.number(),
    web_url: pageUrl,
    state: z.enum(["opened", "locked", "merged", "closed"]),
    sha: z.string().nullable(),
    source_branch: z.string(),
    target_branch: z.string(),
    source_project_id: z.number().nullable(),
    target_project_id: z.number(),
    merge_commit_sha: z.string().nullish(),
    squash_commit_sha: z.string().nullish(),
    merge_user: account,
    title: z.string(),
    author: account,
    updated_at: instant,
    merged_at: instant.nullish(),
    diff_refs: z.object({ base_sha: z.string().nullable() }).nullish(),
    detailed_merge_status: z.string(),
    squash_on_merge: z.boolean().optional(),
  })
  .transform((reply) => ({
    number: reply.iid,
    url: reply.web_url,
    state: STATES[reply.state],
    // A fast-forward makes no commit of its own.
    mergeCommit: reply.merge_commit_sha ?? reply.squash_commit_sha ?? reply.sha,
    mergedBy: reply.merge_user?.username ?? null,
    branch: reply.source_branch,
    base: reply.target_branch,
    head: reply.sha ?? "",
    baseCommit: reply.diff_refs?.base_sha ?? null,
    title: reply.title,
    author: reply.author?.username ?? null,
    updatedAt: reply.updated_at,
    mergedAt: reply.merged_at ?? null,
    fromFork: reply.source_project_id !== reply.target_project_id,
    isLocked: reply.state === "locked",
    isOutdated: ["need_rebase", "conflict"].includes(reply.detailed_merge_status),
    obstacle:
      reply.detailed_merge_status === "mergeable" ? null : `${reply.detailed_merge_status.replaceAll("_", " ")}.`,
    squash: reply.squash_on_merge,
  }));

const note = z
  .object({ id: z.number(), body: z.string().nullish(), author: account })
  .transform(({ id, body, author }) => ({ id, body: body ?? "", author: author?.username }));

export function gitLab({ apiUrl, project, webUrl }: Location, tokens: TokenSource): Host<MergeRequest> {
  const api = new Api({ name: "GitLab", root: `${apiUrl}/projects/${encodeURIComponent(project)}`, tokens });

  async function merge({ number, head, obstacle, squash }: MergeRequest, title?: string): Promise<MergeResult> {
    if (obstacle !== null) return waiting(`GitLab won't merge yet: ${obstacle}`);
    const request = { sha: head, squash, merge_commit_message: title };
    try {
      const after = await api.send(mergeRequest, "PUT", `/merge_requests/${number}/merge`, request);
      return after.state === "merged" ? { state: "merged" } : waiting("GitLab is merging.");
    } catch (error) {
      // The token has just worked, so this 401 is about the protected branch.
      const said = refusal(error, 401, 403, 405, 406, 409, 422);
      return waiting(
        said.startsWith("401") ? "The token's role may not merge into this branch." : `GitLab won't merge yet: ${said}`,
      );
    }
  }

  return {
    name: "GitLab",
    noun: "merge request",
    // The limit is 1,048,576 bytes, and a UTF-16 unit takes up to three.
    maxBodyLength: 349_525,
    disarm: withoutQuickActions,
    isPublic: async () => (await api.get(z.object({ visibility: z.string() }), "")).visibility === "public",
    candidates: ({ branch, base }) =>
      api.list(z.array(mergeRequest), "/merge_requests", { state: "all", source_branch: branch, target_branch: base }),
    get: (number) => api.get(mergeRequest, `/merge_requests/${number}`),
    create: ({ branch, base, title, body }) =>
      api.send(mergeRequest, "POST", "/merge_requests", {
        source_branch: branch,
        target_branch: base,
        title,
        description: body,
      }),
    edit: (number, { title, body }) => api.write("PUT", `/merge_requests/${number}`, { title, description: body }),
    close: (number) => api.write("PUT", `/merge_requests/${number}`, { state_event: "close" }),
    comments: (number) => api.list(z.array(note), `/merge_requests/${number}/notes`, { sort: "asc" }),
    isOurs: async ({ author }) => author === (await api.account(apiUrl)),
    editComment: (number, id, body) => api.write("PUT", `/merge_requests/${number}/notes/${id}`, { body }),
    pullsSince: (time) => api.latest(mergeRequest, "/merge_requests", { state: "all", order_by: "updated_at" }, time),
    comment: (number, body) => api.write("POST", `/merge_requests/${number}/notes`, { body }),
    statuses: (commit) => statusesOf(api, commit),
    checks: ({ number, head }) => checksOf(api, number, head),
    askReviewersOf: (number, earlier) => askById(api, number, earlier),
    obstacle: ({ isOutdated, obstacle }) =>
      isOutdated ? waiting(`GitLab won't merge yet: ${obstacle}`, true) : undefined,
    queueOf: (request, mayLackCi) => mergeTrainOf(api, request, mayLackCi),
    merge,
    setStatus: (commit, status) => setStatus(api, commit, status),
    commitUrl: (commit) => `${webUrl}/-/commit/${encodeURIComponent(commit)}`,
  };
}
