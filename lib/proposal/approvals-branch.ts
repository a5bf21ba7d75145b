import type { Fleet } from "@/lib/cluster/fleet";
import { groupBy } from "@/lib/group-by";
import { type BranchEntry, editValues } from "@/lib/manifest/approvals-branch/edit-values";
import { findApprovalsFile } from "@/lib/manifest/approvals-branch/location";
import { printValues, readValues, type Values } from "@/lib/manifest/approvals-branch/values";
import { findVariable } from "@/lib/manifest/approvals-branch/variable";
import { type EditRequest, type TreeEdit, worldAt } from "@/lib/manifest/edit";
import { findOrigin, type GitLocation } from "@/lib/manifest/origin";
import type { World } from "@/lib/manifest/world";
import { done, fail, type Failure, type Outcome } from "@/lib/outcome";
import type { StackRef } from "@/lib/stack/ref";
import { inTurns } from "./in-turns";
import type { Remote, Remotes } from "./remotes";

type Deps = { fleet: Fleet; remotes: Remotes };
type Place = Pick<BranchEntry, "path" | "namespace">;

const VERSIONS_SEARCHED = 20;

/** One file of the approvals branch at a commit. Where it has lost its ConfigMap, `values` are the last that it had. */
export async function valuesAt(
  { git }: Remote,
  commit: string,
  { path, namespace }: Place,
): Promise<{ text: string | null; values: Values; fault: string | null }> {
  const text = await git.readFile(commit, path);
  const { values, fault } = readValues(namespace, text);
  if (values) return { text, values, fault };
  for (const { sha } of await git.log({ from: null, to: commit, paths: [path], limit: VERSIONS_SEARCHED })) {
    const earlier = readValues(namespace, await git.readFile(sha, path));
    if (earlier.values) return { text, values: earlier.values, fault };
  }
  return { text, values: new Map(), fault };
}

/** The files are ours alone, so each is written whole, which also mends it. */
export async function editsOnBranch(
  remote: Remote,
  commit: string,
  requests: EditRequest[],
): Promise<Outcome<TreeEdit>> {
  const result: TreeEdit = { edits: [], warnings: [], holds: {} };
  const entries = requests.flatMap(({ intent, onBranch }) => (onBranch ? { intent, ...onBranch } : []));
  for (const [path, ofFile] of groupBy(entries, (entry) => entry.path)) {
    const namespace = ofFile[0]?.namespace ?? "";
    const before = await valuesAt(remote, commit, { path, namespace });
    let { values } = before;
    for (const { variable, intent } of ofFile) {
      const edited = editValues(values, variable, intent);
      if (!edited.ok) return edited;
      values = edited.value;
    }
    if (before.fault) result.warnings.push(`This also mends ${path}: ${before.fault}.`);
    else if (values === before.values) continue;
    result.edits.push({ path, before: before.text, after: printValues(namespace, values), isOurs: true });
  }
  return done(result);
}

/** All that is built from the tip of a branch of manifests. A failure of Git is thrown. */
export async function worldOfBranch(
  { fleet, remotes }: Deps,
  location: GitLocation,
  maxAgeMs: number,
): Promise<Outcome<World>> {
  const found = remotes.find(location.url);
  if (!found.ok) return found;
  const remote = found.value;
  const tip = await remote.tipOf(location.branch, maxAgeMs);
  if (!tip.ok) return tip;
  const { base: branch, commit } = tip.value;
  const tree = await remote.git.tree(commit);
  const context = { fleet: fleet.objects, tree, urls: remote.urls, branch };
  return done(await inTurns(() => worldAt(context)));
}

/** From a live stack to its file and its variable. A failure of Git is thrown. */
export async function findEntry(deps: Deps, stack: StackRef, maxAgeMs: number): Promise<Outcome<BranchEntry>> {
  const file = findApprovalsFile(stack, deps.fleet.objects);
  if (!file.ok) return file;
  const origin = findOrigin(stack, deps.fleet.objects);
  const world = origin.ok ? await worldOfBranch(deps, origin.value, maxAgeMs) : origin;
  const variable = world.ok ? await inTurns(() => findVariable(world.value, stack)) : world;
  if (!variable.ok) return variable;
  const { path, namespace } = file.value;
  return done({ path, namespace, variable: variable.value });
}

/** Why the admission policy doesn't protect a stack on the approvals branch. `unavailable` passes by itself. */
export function lacksPolicy(fleet: Fleet, stack: StackRef): Failure | null {
  const file = findApprovalsFile(stack, fleet.objects);
  const gap = fleet.clusters.get(file.ok ? file.value.cluster : stack.cluster)?.admission.gap;
  if (!gap) return null;
  if (gap.state === "unreachable") return fail("unavailable", gap.detail, { reason: "cluster-away" });
  const [snippet] = gap.snippets;
  return fail("refused", gap.detail, { reason: "no-policy", ...(snippet && { snippet }) });
}
