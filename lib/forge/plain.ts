import type { Repository } from "@/lib/git/types";
import { waiting } from "./host";
import { reviewPage } from "./links";
import type { Branches, Forge, PullRequest } from "./types";

/** With no host to ask, the pushed branch stands in for the pull request. It is read from the mirror, as last fetched. */
export function plainGit(repository: Repository, reviewUrl: string | undefined): Forge {
  async function read(branches: Branches, head: string | null): Promise<PullRequest> {
    // The branch is read first: if a fetch comes between, a merged and removed branch must not look closed.
    const exists = (await repository.head(branches.branch)) !== null;
    const base = await repository.head(branches.base);
    const merged = head !== null && base !== null && (await repository.isAncestor(head, base));
    const state = merged ? "merged" : exists ? "open" : "closed";
    const url = reviewUrl === undefined ? null : reviewPage(reviewUrl, branches);
    return { number: null, url, state, mergeCommit: null, mergedBy: null };
  }

  const nothing = (): Promise<void> => Promise.resolve();
  return {
    name: "Git",
    noun: "branch",
    maxBodyLength: 65_536,
    isPublic: () => Promise.resolve(false),
    open: async (request) => read(request, await repository.head(request.branch)),
    read: (request) => read(request, request.head),
    async find(request) {
      const head = await repository.head(request.branch);
      return head === null ? null : read(request, head);
    },
    update: nothing,
    close: nothing,
    leaveQueue: nothing,
    mergeGroups: () => Promise.resolve([]),
    setStatus: nothing,
    fillStatus: nothing,
    saveComment: nothing,
    ownComment: () => Promise.resolve(null),
    pull: () => Promise.resolve(null),
    pullsSince: () => Promise.resolve([]),
    askReviewersOf: () => Promise.resolve([]),
    mergeIfGreen: () => Promise.resolve(waiting("Plain Git has no checks, so a person merges the branch.")),
    commitUrl: () => null,
  };
}
