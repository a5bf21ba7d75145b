export interface PullRequest {
  /** Null on plain Git, where the pushed branch stands in for it. */
  number: number | null;
  url: string | null;
  state: "open" | "merged" | "closed";
  /** What the merge put on the base branch, where the forge says. */
  mergeCommit: string | null;
  mergedBy: string | null;
}

export interface Branches {
  branch: string;
  base: string;
}

export interface PullRequestText {
  title: string;
  body: string;
}

export interface CommitStatus {
  state: "pending" | "success" | "failure";
  description: string;
  url: string;
}

/** `waiting`: checks or reviews are still missing, so ask again later. */
export type MergeResult =
  | { state: "merged" }
  /** `outdated`: waiting won't help, as the host takes the branch only once it is rebuilt on the base's tip. */
  | { state: "waiting"; why: string; outdated?: boolean };

/**
 * Pull requests on one repository. Every call can be repeated without harm.
 * A failed call throws an error with `code: "forge"`, `retryAfterMs` if the host asked for a pause, and no credential.
 */
export interface Forge {
  /** What the host is called: "GitHub". */
  readonly name: string;
  /** What the host calls one: "pull request", "merge request", or "branch" on plain Git. */
  readonly noun: string;
  readonly maxBodyLength: number;
  /** Whether people with no account can read the repository. */
  isPublic(): Promise<boolean>;
  /** The branch's pull request in any state, or a new one if it never had any. */
  open(request: Branches & PullRequestText): Promise<PullRequest>;
  /** `head` is the commit that we last pushed to the branch. */
  read(request: Branches & { number: number | null; head: string }): Promise<PullRequest>;
  /** The branch's pull request in any state, if it has one. */
  find(request: Branches): Promise<PullRequest | null>;
  update(number: number | null, text: PullRequestText): Promise<void>;
  /** Closes it if it is open, with the reason as a comment. The caller removes the branch. */
  close(number: number | null, comment: string): Promise<void>;
  /** Merges `head`, and no other commit, if its checks have passed. */
  mergeIfGreen(number: number | null, head: string): Promise<MergeResult>;
  setStatus(commit: string, status: CommitStatus): Promise<void>;
  commitUrl(commit: string): string | null;
}
