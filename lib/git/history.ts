import { gitError } from "./error";
import { failure, type Mirror } from "./mirror";
import { pathspecs, revision } from "./names";
import type { Commit, Repository } from "./types";

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/** The full id, or null if the mirror has no such commit. */
export async function resolveCommit(mirror: Mirror, name: string): Promise<string | null> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`];
  const parsed = await mirror.attempt(args);
  if (parsed.status !== 0 && parsed.status !== 1) throw failure(args, parsed);
  return parsed.status === 0 ? parsed.stdout.toString().trim() : null;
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

/** Either side can be a tree. */
export async function changedPaths(mirror: Mirror, from: string, to: string): Promise<string[]> {
  const names = await mirror.text(["diff-tree", "-r", "-z", "--name-only", revision(from), revision(to), "--"]);
  return names.split("\0").slice(0, -1);
}

export async function findCommit(mirror: Mirror, tip: string, text: string): Promise<string | null> {
  // git would look for each line by itself, and report a commit that holds only one of them.
  if (/[\n\0]/.test(text)) throw gitError("Commit messages can be searched for one line only.");
  const found = await mirror.text(["rev-list", "-1", "--date-order", "-F", `--grep=${text}`, revision(tip), "--"]);
  return found || null;
}

export async function log(mirror: Mirror, range: Parameters<Repository["log"]>[0]): Promise<Commit[]> {
  const format = ["--no-commit-header", "--format=%H%x00%an%x00%ae%x00%at%x00%s", `--max-count=${range.limit}`];
  const span = [revision(range.to), ...(range.from === null ? [] : [`^${revision(range.from)}`])];
  const rows = await mirror.text(["rev-list", ...format, ...span, "--", ...pathspecs(range.paths)]);
  return (rows === "" ? [] : rows.split("\n")).map((row) => {
    const [sha = "", name = "", email = "", seconds, subject = ""] = row.split("\0");
    const date = new Date(Number(seconds) * 1000).toJSON() ?? new Date(0).toJSON();
    return { sha, author: { name, email }, date, subject };
  });
}

export async function diff(mirror: Mirror, range: Parameters<Repository["diff"]>[0]): ReturnType<Repository["diff"]> {
  const fileStart = "\ndiff --git ";
  const sides = [revision(range.from ?? EMPTY_TREE), revision(range.to)];
  const args = ["diff-tree", "-r", "-p", "--find-renames", ...sides, "--", ...pathspecs(range.paths)];
  const printed = await mirror.attempt(args, { maxBytes: range.maxBytes + fileStart.length });
  if (printed.status !== 0 && !printed.overflowed) throw failure(args, printed);

  const { stdout } = printed;
  if (stdout.length <= range.maxBytes) return { patch: stdout.toString(), cut: false };
  const end = stdout.lastIndexOf(fileStart, Math.max(range.maxBytes - 1, 0)) + 1;
  return { patch: stdout.toString("utf8", 0, end), cut: true };
}
