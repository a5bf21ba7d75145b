import { posix } from "node:path";
import type { Commit, Repository } from "@/lib/git/types";
import { findCode } from "@/lib/manifest/origin";
import { commitOf, hashIn } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";
import type { Context } from "./context";

const CODE_FILE = /\.(tf|tofu)(\.json)?$/;
/** A path that leads out of the module's folder: a local module, or an argument of file(). */
const OUTWARD_PATH = /"(?:\$\{path\.(?:module|root|cwd)\}\/|\.\/)?(\.\.\/[^"$*]*)([$*]?)/g;

function isBelow(path: string, folder: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

/** Where a stack's code is: its folder, and what that reaches through relative paths and links. */
async function codePaths(git: Repository, commit: string, folder: string): Promise<string[]> {
  const tree = await git.tree(commit);
  const paths: string[] = [];
  const add = (from: string, relative: string): void => {
    const path = posix.join(from, relative).replace(/\/$/, "");
    if (!path.startsWith("..") && !paths.some((known) => isBelow(path, known))) paths.push(path);
  };
  add(".", folder);
  // The list grows while it is walked.
  for (const root of paths) {
    for (const [file, kind] of tree.entries) {
      if (!isBelow(file, root)) continue;
      if (kind === "symlink") add(posix.dirname(file), tree.read(file) ?? ".");
      else if (CODE_FILE.test(file)) {
        for (const [, path = "", open] of ((await git.readFile(commit, file)) ?? "").matchAll(OUTWARD_PATH)) {
          // Of a path that is only partly spelled out, the whole folder counts.
          add(posix.dirname(file), open ? path.slice(0, path.lastIndexOf("/")) : path);
        }
      }
    }
  }
  return paths;
}

/** The files of the stack's code that differ between two commits. */
export async function changedCode(git: Repository, from: string, to: string, folder: string): Promise<string[]> {
  const changed = await git.changedPaths(from, to);
  if (changed.length === 0) return [];
  const paths = [...(await codePaths(git, from, folder)), ...(await codePaths(git, to, folder))];
  // A changed submodule is a path above the code.
  return changed.filter((file) => paths.some((path) => isBelow(file, path) || isBelow(path, file)));
}

/**
 * The commits behind a plan, newest first, for its page and for the rule on authors alike. `changed` is what
 * `changedCode` gave for the range.
 */
export async function commitsToCode(
  git: Repository,
  { from, to, limit }: { from: string | null; to: string; limit: number },
  folder: string,
  changed: string[],
): Promise<Commit[]> {
  const paths = await codePaths(git, to, folder);
  if (from) paths.push(...(await codePaths(git, from, folder)));
  const submodules = changed.filter((file) => paths.some((path) => path.startsWith(`${file}/`)));
  return git.log({ from, to, limit, paths: paths.includes(".") ? [] : [...paths, ...submodules] });
}

/** The mirror of the stack's code, if it is a Git repository of ours that has all of `commits`. */
export async function codeRepository(
  { fleet, remotes }: Context,
  stack: Stack,
  commits: string[],
): Promise<Repository | null> {
  const code = findCode(stack, fleet.objects);
  const remote = code?.kind === "GitRepository" ? remotes.find(code.url) : null;
  if (!remote?.ok) return null;
  for (const commit of commits) if (!(await remote.value.git.has(commit))) return null;
  return remote.value.git;
}

/** A plan shows neither provisioners nor secrets, so the same changes from other code are not the same thing. */
export async function compareCode(
  context: Context,
  stack: Stack,
  revisions: { from: string; to: string },
): Promise<"same" | "changed" | "unknown"> {
  const hash = hashIn(revisions.from);
  if (hash !== null && hash === hashIn(revisions.to)) return "same";
  const [from, to] = [commitOf(revisions.from), commitOf(revisions.to)];
  const git = from && to ? await codeRepository(context, stack, [from, to]) : null;
  if (!from || !to || !git) return "unknown";
  return (await changedCode(git, from, to, stack.path)).length > 0 ? "changed" : "same";
}
