import { gitError } from "./error";
import { listEntries } from "./files";
import { changedPaths, listCommits } from "./history";
import type { Mirror } from "./mirror";
import { headerSafe } from "./names";
import type { CommitDetails, Identity, NewCommit } from "./types";

/**
 * Makes a commit on the host, on no branch. A host need serve only what a ref leads to, so one does until `release`.
 * A file with no `text` is removed.
 */
export type HostCommitter = (commit: {
  parent: string | null;
  message: string;
  files: { path: string; mode: string; text: string | null }[];
}) => Promise<{ id: string; release: () => Promise<void> }>;

interface Means {
  mirror: Mirror;
  committer: Identity;
  onHost: HostCommitter;
  /** Fetches a commit, and tells whether the host had it. */
  has(commit: string): Promise<boolean>;
}

/**
 * Has the host make `proved` once more, since it signs only what it makes itself. The copy is used only if Git shows
 * that it has the same tree, parent and message. The host's account is its author, so ours becomes a co-author.
 */
export async function remakeOnHost(means: Means, proved: string, { edits, author }: NewCommit): Promise<string> {
  const { mirror } = means;
  const read = async (to: string): Promise<CommitDetails> =>
    (await listCommits(mirror, { from: null, to, paths: [], limit: 1 }))[0]!;
  const ours = await read(proved);
  const parent = ours.parents[0] ?? null;
  const { name, email } = headerSafe(author);
  const credit = author.email === means.committer.email ? "" : `\nCo-authored-by: ${name} <${email}>`;
  const text = ours.message.trimEnd();
  const message = `${text}${credit && !/\n[\w-]+: .*$/.test(text) ? "\n" : ""}${credit}`;

  const paths = edits.map(({ path }) => path);
  const modes = new Map((await listEntries(mirror, proved, paths)).map(({ path, mode }) => [path, mode]));
  const files = edits
    .filter(({ before, after }) => before !== after)
    .map(({ path, after }) => ({ path, mode: modes.get(path) ?? "100644", text: after }));
  const { id: made, release } = await means.onHost({ parent, message, files });

  if (!(await means.has(made).finally(release)))
    throw gitError(`The host made the commit ${made}, but doesn't serve it yet.`);
  const theirs = await read(made);
  const difference =
    (theirs.parents.join() !== ours.parents.join() && "its parent") ||
    (theirs.message.trimEnd() !== message && "its message") ||
    (await changedPaths(mirror, proved, made))[0];
  if (difference === undefined) return made;
  throw gitError(`The host made the commit ${made}, which differs from ours in ${difference}. It is not used.`);
}
