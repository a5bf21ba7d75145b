import { type Committer, makeCommit } from "./commit";
import { gitError } from "./error";
import { Files, listEntries } from "./files";
import * as history from "./history";
import { type HostCommitter, remakeOnHost } from "./host-commit";
import { Mirror } from "./mirror";
import { branchRef, isBranchName, OBJECT_ID, revision } from "./names";
import { Remote } from "./remote";
import type { Repository } from "./types";

export interface RepositoryOptions extends Committer {
  /** Holds the mirror. It is this repository's alone, and may be deleted at any time. */
  directory: string;
  /** Set where the host must make our commits. */
  onHost?: HostCommitter | undefined;
}

export function openRepository(options: RepositoryOptions): Repository {
  const mirror = new Mirror(options.directory);
  const remote = new Remote(mirror, options);
  const files = new Files(mirror);

  /** An empty mirror would answer that every branch is gone. A task that finds it damaged runs again on a new one. */
  function onceFilled<Args extends unknown[], T>(task: (...args: Args) => Promise<T>): (...args: Args) => Promise<T> {
    return async (...args) => {
      if (!(await mirror.isFilled())) await remote.fetch();
      try {
        return await task(...args);
      } catch (error) {
        if (await mirror.isFilled()) throw error;
        await remote.fetch();
        return task(...args);
      }
    };
  }

  async function commitId(name: string): Promise<string> {
    const id = OBJECT_ID.test(name) ? name : await history.resolveCommit(mirror, revision(name));
    if (id === null) throw gitError(`The repository has no commit ${name}.`);
    return id;
  }

  async function head(branch: string): Promise<string | null> {
    if (!isBranchName(branch)) return null;
    return (await mirror.looseRef(branchRef(branch))) ?? history.resolveCommit(mirror, branchRef(branch));
  }

  async function has(commit: string): Promise<boolean> {
    if (!/^[0-9a-f]{7,40}$/.test(commit)) return false;
    if (await history.hasCommit(mirror, commit)) return true;
    // A remote can be asked for a full id only.
    await (OBJECT_ID.test(commit) ? remote.fetchCommit(commit) : remote.fetch());
    return history.hasCommit(mirror, commit);
  }

  return {
    fetch: () => remote.fetch(),
    defaultBranch: () => remote.defaultBranch(),
    rehearsePush: () => remote.rehearsePush(),
    head: onceFilled(head),
    branches: onceFilled((folder) => history.branches(mirror, folder)),
    has: onceFilled(has),
    tree: onceFilled(async (commit) => files.tree(await commitId(commit))),
    entries: onceFilled((commit) => listEntries(mirror, commit, [])),
    texts: onceFilled((entries) => files.textsOf(entries)),
    readFile: onceFilled((commit, path) => files.read(commit, path)),
    commit: onceFilled(async (commit) => {
      const { onHost, committer, config } = options;
      const message = (config.commitPrefix ?? "") + commit.message;
      const proved = await makeCommit(mirror, options, { ...commit, message });
      return onHost ? remakeOnHost({ mirror, committer, onHost, has }, proved, commit) : proved;
    }),
    push: onceFilled(async (commit, branch, expected) =>
      remote.push(await commitId(commit), branch, expected === null ? null : await commitId(expected)),
    ),
    deleteBranch: onceFilled((branch) => remote.deleteBranch(branch)),
    isAncestor: onceFilled((ancestor, descendant) => history.isAncestor(mirror, ancestor, descendant)),
    mergeBase: onceFilled((a, b) => history.mergeBase(mirror, a, b)),
    history: onceFilled((range) => history.listCommits(mirror, range)),
    changedPaths: onceFilled((from, to) => history.changedPaths(mirror, from, to)),
    log: onceFilled((range) => history.log(mirror, range)),
    lastToTouch: onceFilled((to, path, lines) => history.lastToTouch(mirror, to, path, lines)),
    mentioning: onceFilled((text, range) => history.mentioning(mirror, text, range)),
    changesTo: onceFilled((text, range) => history.changesTo(mirror, text, range)),
  };
}
