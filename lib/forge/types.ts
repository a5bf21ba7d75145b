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

/** Anyone's pull request. `title` and `author` are other people's text. */
export interface PullDetails extends PullRequest, Branches {
  number: number;
  head: string;
  /** A commit of the base branch from before the merge. GitLab's lists leave it out. */
  baseCommit: string | null;
  fromFork: boolean;
  title: string;
  author: string | null;
  updatedAt: string;
  mergedAt: string | null;
}

export interface Comment {
  id: number;
  body: string;
}

export interface PullRequestText {
  title: string;
  body: string;
}

export interface CommitStatus {
  state: "pending" | "success" | "failure";
  description: string;
  url: string;
  /** Set where the commit is the head of an open pull request. */
  headOf?: number | undefined;
  /** That pull request is our own. */
  isProposal?: boolean;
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
  /** Closes it if it is open, with the reason as a comment, and takes it out of any queue. The caller removes the branch. */
  close(number: number | null, comment: string): Promise<void>;
  /** Requests a review from those who approved or merged the `earlier` one, and gives their names. */
  askReviewersOf(number: number, earlier: number): Promise<string[]>;
  /**
   * Merges `head`, and no other commit, if its checks have passed. Where the base has a merge queue or a merge train, it
   * joins that instead. `atOnce` is for a base with no CI, and gives no check time to start.
   */
  mergeIfGreen(number: number | null, head: string, options?: { atOnce: boolean }): Promise<MergeResult>;
  /** Takes it out of the merge queue or the merge train, if it is in one. */
  leaveQueue(number: number | null): Promise<void>;
  /** The commits that merge queues are testing, on which a required check must report too. */
  mergeGroups(): Promise<string[]>;
  /** Null if there is none of that number, and on plain Git. */
  pull(number: number): Promise<PullDetails | null>;
  /** At least those that have changed since then, in any state, the latest first. It ends after a few hundred. */
  pullsSince(time: string): Promise<PullDetails[]>;
  /** The first comment of our own account that begins with `marker`. */
  ownComment(number: number, marker: string): Promise<Comment | null>;
  /** Edits the comment, or with no `id` adds one, which alone can't be repeated without harm. */
  saveComment(number: number, id: number | undefined, body: string): Promise<void>;
  setStatus(commit: string, status: CommitStatus): Promise<void>;
  /** Sets it only if the commit has none of ours. */
  fillStatus(commit: string, status: CommitStatus): Promise<void>;
  commitUrl(commit: string): string | null;
}
