import { z } from "zod";
import type { Api } from "./api";
import { ifShown, refusal } from "./error";
import { type GraphQl, isUnknownField } from "./github-graphql";
import { branchPath, gitHubBranch, rulesOf } from "./github-rules";
import type { Queue } from "./host";
import type { PullDetails } from "./types";

// REST can neither join a queue nor tell of a classic protection's, and its merge goes past one if the account may.

const READ = `query Queue($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      id isMergeQueueEnabled reviewDecision mergeQueueEntry { position headCommit { oid } }
    }
  }
}`;
const JOIN = `mutation Join($input: EnqueuePullRequestInput!) { enqueuePullRequest(input: $input) { clientMutationId } }`;
const LEAVE = `mutation Leave($input: DequeuePullRequestInput!) { dequeuePullRequest(input: $input) { clientMutationId } }`;
const OF_BRANCH = `query BranchQueue($owner: String!, $name: String!, $branch: String!) {
  repository(owner: $owner, name: $name) { mergeQueue(branch: $branch) { id } }
}`;

const entry = z.object({ position: z.number(), headCommit: z.object({ oid: z.string() }).nullish() });
const pullRequest = z.object({
  id: z.string(),
  isMergeQueueEnabled: z.boolean(),
  reviewDecision: z.string().nullish(),
  mergeQueueEntry: entry.nullish(),
});
const ofPull = z.object({ repository: z.object({ pullRequest }) });
const ofBranch = z.object({ repository: z.object({ mergeQueue: z.object({}).nullable() }) });

function repositoryOf(project: string): object {
  const [owner, name] = project.split("/");
  return { owner, name };
}

/** Null if the server doesn't tell. */
export async function hasQueue(graphQl: GraphQl, project: string, branch: string): Promise<boolean | null> {
  const found = await ifShown(graphQl(ofBranch, OF_BRANCH, { ...repositoryOf(project), branch }));
  return found && found.repository.mergeQueue !== null;
}

export async function mergeQueueOf(
  { api, graphQl, project }: { api: Api; graphQl: GraphQl; project: string },
  { number, head, base }: PullDetails,
): Promise<Queue | null> {
  const found = await graphQl(ofPull, READ, { ...repositoryOf(project), number }).catch(async (error: unknown) => {
    const isOlderServer = isUnknownField(refusal(error, 403, 404));
    // Without an answer, we go on only where no queue can be.
    const isClassic = (await ifShown(api.get(gitHubBranch, branchPath("", base))))?.protection?.enabled;
    if (isClassic && !isOlderServer) throw error;
    if ((await rulesOf(api, "", base)).some(({ type }) => type === "merge_queue")) throw error;
  });
  if (!found?.repository.pullRequest.isMergeQueueEnabled) return null;
  const { id, reviewDecision, mergeQueueEntry: place } = found.repository.pullRequest;
  const ask = (mutation: string, input: object): Promise<string | null> =>
    graphQl(z.unknown(), mutation, { input }).then(
      () => null,
      (error: unknown) => refusal(error, 403, 422),
    );
  return {
    name: "merge queue",
    place: place ? { position: place.position, commit: place.headCommit?.oid } : null,
    join: async () =>
      ["REVIEW_REQUIRED", "CHANGES_REQUESTED"].includes(reviewDecision ?? "")
        ? "It needs an approving review."
        : ask(JOIN, { pullRequestId: id, expectedHeadOid: head }),
    leave: () => ask(LEAVE, { id }),
  };
}

const refs = z.array(z.object({ object: z.object({ sha: z.string() }) }));

/** Each entry of a queue is tested on a branch of its own. The list has no pages. */
export async function mergeGroups(api: Api): Promise<string[]> {
  // An empty repository answers 409.
  const found = await api.get(refs, "/git/matching-refs/heads/gh-readonly-queue/").catch((error: unknown) => {
    refusal(error, 403, 404, 409);
    return [];
  });
  return found.map(({ object }) => object.sha);
}
