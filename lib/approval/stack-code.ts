import { cached } from "@/lib/cached";
import type { Fleet } from "@/lib/cluster/fleet";
import { reachOf } from "@/lib/code/load";
import type { StackCode } from "@/lib/code/reach";
import { upwards } from "@/lib/code/snapshot";
import type { Commit, Range, Repository } from "@/lib/git/types";
import { groupBy } from "@/lib/group-by";
import { findCode } from "@/lib/manifest/origin";
import type { Remote, Remotes } from "@/lib/proposal/remotes";
import { type Inputs, NO_INPUTS } from "@/lib/stack/inputs";
import type { StackRef } from "@/lib/stack/ref";
import { commitOf, hashIn } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";
import { planNameOf } from "@/lib/stack/status-plan";
import type { Ledger } from "./ledger";

/** `changed`: a file that the stack is known to read differs. `unknown`: one that it may read does, or Git can't say. */
export type Comparison = "same" | "changed" | "unknown";

/** More don't fit on git's command line. */
const MAX_PATHS = 5000;

/** For each list of changed files, the places in it of those at or under each path. */
const placesIn = new WeakMap<readonly string[], Map<string, { at: number }[]>>();

/** The changed files that are among `paths`, or under one. A stack pays for its own paths, not for a wide commit's. */
function among(paths: Set<string>, changed: readonly string[]): string[] {
  const places = cached(placesIn, changed, () =>
    groupBy(
      changed.flatMap((file, at) => upwards(file).map((path) => ({ path, at }))),
      ({ path }) => path,
    ),
  );
  const found = new Set([...paths].flatMap((path) => places.get(path) ?? []).map(({ at }) => at));
  return [...found].sort((a, b) => a - b).flatMap((at) => changed[at] ?? []);
}

/** What the stack reads in any of the commits. `all` adds what it may read. */
async function reachIn(
  git: Repository,
  commits: (string | null)[],
  code: StackCode,
): Promise<{ known: Set<string>; all: Set<string>; unresolved: string | null }> {
  const reaches = [];
  for (const commit of commits) if (commit) reaches.push(await reachOf(git, commit, code));
  const known = new Set(reaches.flatMap((reach) => [...reach.known]));
  const all = new Set([...known, ...reaches.flatMap((reach) => [...reach.possible])]);
  // A stack that has the whole repository leaves no other file.
  return {
    known,
    all,
    unresolved: known.has(".") ? null : (reaches.findLast((one) => one.unresolved)?.unresolved ?? null),
  };
}

/** The files that differ between two commits, of those that the stack reads or may read. See `whyUnresolved`. */
export async function changedCode(
  git: Repository,
  from: string,
  to: string,
  folder: string,
  inputs: Inputs = NO_INPUTS,
): Promise<string[]> {
  const changed = await git.changedPaths(from, to);
  if (changed.length === 0) return [];
  const { all } = await reachIn(git, [from, to], { path: folder, inputs });
  return among(all, changed);
}

/** Why `changedCode` and `commitsToCode` may have missed something in that range. Null if they are complete. */
export async function whyUnresolved(
  git: Repository,
  { from, to }: { from: string | null; to: string },
  code: StackCode,
): Promise<string | null> {
  const { all, unresolved } = await reachIn(git, [from, to], code);
  if (unresolved === null || from === null) return unresolved;
  const changed = await git.changedPaths(from, to);
  return among(all, changed).length === changed.length ? null : unresolved;
}

/**
 * The commits behind a plan, newest first, for its page and for the rule on authors alike: those to the stack's code,
 * and to the `changed` files.
 */
export async function commitsToCode(
  git: Repository,
  range: Omit<Range, "paths">,
  folder: string,
  changed: readonly string[],
  inputs: Inputs = NO_INPUTS,
): Promise<Commit[]> {
  const all = new Set([...(await reachIn(git, [range.from, range.to], { path: folder, inputs })).all, ...changed]);
  const paths = [...all].filter(
    (path) =>
      !upwards(path)
        .slice(1)
        .some((above) => all.has(above)),
  );
  return git.log({ ...range, paths: all.has(".") || paths.length > MAX_PATHS ? [] : paths });
}

/** The files that approvals are committed to. Asked for only if the answer matters. */
export type Manifests = () => Promise<Set<string>>;

/**
 * What differs between two commits: a file that the stack `reads`, one that it `may-read`, or only others, where its
 * code is `unresolved`. A manifest is no code for lying in its folder, or each approval would undo the others there.
 */
export async function differenceOf(
  git: Repository,
  { from, to }: { from: string; to: string },
  code: StackCode,
  manifests?: Manifests,
): Promise<"reads" | "may-read" | "unresolved" | null> {
  const changed = await git.changedPaths(from, to);
  if (changed.length === 0) return null;
  const { known, all, unresolved } = await reachIn(git, [from, to], code);
  const inReach = unresolved === null ? among(all, changed) : changed;
  const ours = inReach.length > 0 ? await manifests?.() : undefined;
  const isCode = (file: string): boolean => all.has(file) || !ours?.has(file);
  if (among(known, changed).some(isCode)) return "reads";
  if (among(all, changed).some(isCode)) return "may-read";
  return inReach.some(isCode) ? "unresolved" : null;
}

export async function compareCommits(
  git: Repository,
  from: string,
  to: string,
  code: StackCode,
  manifests?: Manifests,
): Promise<Comparison> {
  const difference = await differenceOf(git, { from, to }, code, manifests);
  return difference === null ? "same" : difference === "reads" ? "changed" : "unknown";
}

/** The remote of the stack's code, if that is a Git repository of ours. */
export function codeRemote({ fleet, remotes }: { fleet: Fleet; remotes: Remotes }, stack: Stack): Remote | null {
  const code = findCode(stack, fleet.objects);
  const remote = code?.kind === "GitRepository" ? remotes.find(code.url) : null;
  return remote?.ok ? remote.value : null;
}

export interface StackCodeDeps {
  fleet: Fleet;
  remotes: Remotes;
  ledger: Ledger;
}

export function manifestsBeside(deps: StackCodeDeps, stack: Stack): Manifests {
  return () => deps.ledger.read.approvalFiles(codeRemote(deps, stack)?.config.url ?? "");
}

/** The mirror of the stack's code, if it is a Git repository of ours that has all of `commits`. */
export async function codeRepository(
  deps: { fleet: Fleet; remotes: Remotes },
  stack: Stack,
  commits: string[],
): Promise<Repository | null> {
  const git = codeRemote(deps, stack)?.git;
  if (!git) return null;
  for (const commit of commits) if (!(await git.has(commit))) return null;
  return git;
}

/** A plan shows neither provisioners nor secrets, so the same changes from other code are not the same thing. */
export async function compareCode(
  deps: StackCodeDeps,
  stack: Stack,
  revisions: { from: string; to: string },
): Promise<Comparison> {
  const hash = hashIn(revisions.from);
  if (hash !== null && hash === hashIn(revisions.to)) return "same";
  const [from, to] = [commitOf(revisions.from), commitOf(revisions.to)];
  const git = from && to ? await codeRepository(deps, stack, [from, to]) : null;
  if (!from || !to || !git) return "unknown";
  return compareCommits(git, from, to, stack, manifestsBeside(deps, stack));
}

/** What the controller will call its next plan, if the stack's source is no longer at `revision`. */
export function newestName(
  { fleet }: { fleet: Fleet },
  { stack, revision }: { stack: StackRef; revision: string },
): { planName: string; revision: string } | null {
  const newest = findCode(stack, fleet.objects)?.revision;
  return newest && newest !== revision ? { planName: planNameOf(newest), revision: newest } : null;
}
