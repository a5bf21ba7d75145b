import { escapeRegExp } from "@/lib/syntax/data";
import { gitError } from "./error";
import { failure, type Mirror } from "./mirror";
import { branchRef, OBJECT_ID, pathspecs, revision } from "./names";
import type { Commit, CommitDetails, Identity, Range } from "./types";

/** The full id, or null if the mirror has no such commit. */
export async function resolveCommit(mirror: Mirror, name: string): Promise<string | null> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`];
  const parsed = await mirror.attempt(args);
  if (parsed.status !== 0 && parsed.status !== 1) throw failure(args, parsed);
  return parsed.status === 0 ? parsed.stdout.toString().trim() : null;
}

/** Many stacks ask for the same few commits, often at once. Only a yes for a full id stays true. */
export async function hasCommit(mirror: Mirror, id: string): Promise<boolean> {
  const earlier = mirror.commits.get(id);
  if (earlier && (await earlier.catch(() => false))) return true;
  const answer = resolveCommit(mirror, id).then((found) => found !== null);
  if (OBJECT_ID.test(id)) mirror.commits.set(id, answer);
  return answer;
}

export async function branches(mirror: Mirror, folder: string): Promise<string[]> {
  const names = await mirror.text(["for-each-ref", "--format=%(refname:strip=2)", `${branchRef(folder)}/`]);
  return names.split("\n").filter(Boolean);
}

export async function isAncestor(mirror: Mirror, ancestor: string, descendant: string): Promise<boolean> {
  const args = ["merge-base", "--is-ancestor", revision(ancestor), revision(descendant)];
  const checked = await mirror.attempt(args);
  if (checked.status === 0 || checked.status === 1) return checked.status === 0;
  // The mirror has all the history of what it holds, so a commit that it lacks is not part of that.
  const [older, newer] = await Promise.all([ancestor, descendant].map((name) => resolveCommit(mirror, revision(name))));
  if (older === null && newer !== null) return false;
  throw failure(args, checked);
}

export async function mergeBase(mirror: Mirror, a: string, b: string): Promise<string | null> {
  const args = ["merge-base", revision(a), revision(b)];
  const found = await mirror.attempt(args);
  if (found.status !== 0 && found.status !== 1) throw failure(args, found);
  return found.stdout.toString().trim() || null;
}

/** Either side can be a tree. */
export async function changedPaths(mirror: Mirror, from: string, to: string): Promise<readonly string[]> {
  const known = mirror.differences.get(`${from} ${to}`);
  if (known) return known;
  const names = await mirror.text(["diff-tree", "-r", "-z", "--name-only", revision(from), revision(to), "--"]);
  const paths = names.split("\0").slice(0, -1);
  if (OBJECT_ID.test(from) && OBJECT_ID.test(to)) mirror.differences.set(`${from} ${to}`, paths);
  return paths;
}

const FIELDS = ["%H", "%P", "%an", "%ae", "%cn", "%ce", "%at", "%ct", "%s", "%B"];

/** Anywhere in the message: a squash leaves them in the middle. */
function coAuthorsIn(message: string): Identity[] {
  const found = message.matchAll(/^[ \t]*co-authored-by:([^<\n]*)<([^>\n]*)>/gim);
  return [...found].map(([, name = "", email = ""]) => ({ name: name.trim(), email }));
}

const timeOf = (seconds: string | undefined): string =>
  new Date(Number(seconds) * 1000).toJSON() ?? new Date(0).toJSON();

export async function listCommits(mirror: Mirror, range: Range, filters: string[] = []): Promise<CommitDetails[]> {
  const format = ["-z", `--format=${FIELDS.join("%x00")}`, `--max-count=${range.limit}`, ...filters];
  if (range.firstParent) format.push("--first-parent");
  const span = [revision(range.to), ...(range.from === null ? [] : [`^${revision(range.from)}`])];
  const fields = (await mirror.text(["log", ...format, ...span, "--", ...pathspecs(range.paths)])).split("\0");
  return Array.from({ length: Math.floor(fields.length / FIELDS.length) }, (_, n) => {
    const row = fields.slice(n * FIELDS.length, (n + 1) * FIELDS.length);
    const [sha = "", parents = "", name = "", email = "", by = "", byEmail = "", written, committed] = row;
    const [subject = "", message = ""] = row.slice(-2);
    return {
      ...{ sha, subject, message },
      parents: parents.split(" ").filter(Boolean),
      author: { name, email },
      coAuthors: coAuthorsIn(message),
      committer: { name: by, email: byEmail },
      date: timeOf(written),
      committedAt: timeOf(committed),
    };
  });
}

export async function log(mirror: Mirror, range: Range): Promise<Commit[]> {
  return (await listCommits(mirror, range)).map(({ parents, committer, committedAt, message, ...commit }) => commit);
}

export async function lastToTouch(
  mirror: Mirror,
  to: string,
  path: string,
  [first, last]: [number, number],
): Promise<Commit | null> {
  const filters = ["--no-patch", "--no-renames", `-L${first},${last}:${pathspecs([path]).join()}`];
  return (await listCommits(mirror, { from: null, to, paths: [], limit: 1 }, filters))[0] ?? null;
}

export function mentioning(mirror: Mirror, text: string, range: Range): Promise<CommitDetails[]> {
  // git would look for each line by itself, and report a commit that holds only one of them.
  if (!/^[^\n\0]+$/.test(text)) throw gitError("Commit messages can be searched for one line only.");
  return listCommits(mirror, range, ["--date-order", "-F", `--grep=${text}`]);
}

export function changesTo(mirror: Mirror, text: string, range: Range): Promise<CommitDetails[]> {
  if (!/^[^\n\0]+$/.test(text)) throw gitError("Files can be searched for one line only.");
  return listCommits(mirror, range, [`-G${escapeRegExp(text)}`, "--text", "--no-renames"]);
}
