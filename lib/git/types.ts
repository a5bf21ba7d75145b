import type { FileEdit, RepoTree, TreeEntry } from "@/lib/manifest/tree";

export interface Identity {
  name: string;
  email: string;
}

export interface Commit {
  sha: string;
  author: Identity;
  /** From `Co-authored-by` trailers, where a squash puts the other authors. */
  coAuthors: Identity[];
  /** ISO 8601. */
  date: string;
  subject: string;
}

export interface CommitDetails extends Commit {
  parents: string[];
  committer: Identity;
  committedAt: string;
  message: string;
}

export interface NewCommit {
  /** Null for the first commit of a history of its own. */
  parent: string | null;
  edits: FileEdit[];
  message: string;
  author: Identity;
}

export type Range = { from: string | null; to: string; paths: string[]; limit: number; firstParent?: boolean };

export type PushResult =
  | { ok: true }
  /** `moved`: the branch is no longer where the caller saw it. `declined`: a hook or a branch protection said no. */
  | { ok: false; cause: "moved" | "declined"; message: string };

/**
 * A local mirror of one remote repository. It is safe to call from many tasks at once.
 * What goes wrong with the remote or with git throws an error with `code: "git"` and no credential in its message.
 */
export interface Repository {
  /** Brings every branch up to date. It sees all that was pushed before the call; concurrent calls share work. */
  fetch(): Promise<void>;
  /** The branch's tip as of the last fetch or push, or null if there is no such branch. */
  head(branch: string): Promise<string | null>;
  /** The branches whose names begin with `folder/`, as of the last fetch or push. */
  branches(folder: string): Promise<string[]>;
  /** The branch that the remote's HEAD names. */
  defaultBranch(): Promise<string | null>;
  /** Asks the remote whether we may push, and sends nothing. */
  rehearsePush(): Promise<void>;
  /** Whether the mirror has the commit, after asking the remote for it if no branch leads there. */
  has(commit: string): Promise<boolean>;
  tree(commit: string): Promise<RepoTree>;
  /** Every entry but directories. It reads no file. */
  entries(commit: string): Promise<TreeEntry[]>;
  /** The texts of files and symlinks by blob id, but for those that are too large or not UTF-8. */
  texts(entries: TreeEntry[]): Promise<Map<string, string | undefined>>;
  /** Makes a commit in the mirror alone, and gives its id. */
  commit(commit: NewCommit): Promise<string>;
  /** Moves the remote branch to `commit`, only if it is still at `expected` (null: it doesn't exist). */
  push(commit: string, branch: string, expected: string | null): Promise<PushResult>;
  /** Removes the remote branch. One that is already gone is no error. */
  deleteBranch(branch: string): Promise<void>;
  isAncestor(ancestor: string, descendant: string): Promise<boolean>;
  /** Where two commits' histories part, or null if they share none. */
  mergeBase(a: string, b: string): Promise<string | null>;
  /** Paths that differ between two commits. */
  changedPaths(from: string, to: string): Promise<readonly string[]>;
  /** Commits after `from` (null: from the start) up to `to` that touch `paths` (none: any), newest first. */
  log(range: Range): Promise<Commit[]>;
  /** As `log`, with all that we know of each commit. */
  history(range: Range): Promise<CommitDetails[]>;
  /** As `log`, but only commits whose message holds `text`. */
  mentioning(text: string, range: Range): Promise<CommitDetails[]>;
  /** As `log`, but only commits that add or remove a line with `text` in it. Merges are never among them. */
  changesTo(text: string, range: Range): Promise<CommitDetails[]>;
  /** The newest commit that touched these lines, as they are numbered at `to`. */
  lastToTouch(to: string, path: string, lines: [first: number, last: number]): Promise<Commit | null>;
  /** Any file's text, or null if it is absent, too large or not UTF-8. */
  readFile(commit: string, path: string): Promise<string | null>;
}
