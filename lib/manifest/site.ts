import { done, type Outcome } from "@/lib/outcome";
import { stackKey, type StackRef } from "@/lib/stack/ref";
import { findApplier } from "./applier";
import { HELM_VALUES } from "./build/generators";
import { pathOf } from "./build/recipe";
import { clusterIndex } from "./fleet";
import { idOf, type LiveHelmRelease, type LiveStack, type ObjectRef } from "./live";
import { findStack, originOf } from "./origin";
import { refused, some } from "./refusal";
import { builtBy, findInUnit, gapsOf, isExactly, manifestFile, type Built, type Unit } from "./unit";
import { unitKey } from "./units";
import type { World } from "./world";

/** The cluster's name in `countersign edit` without `--cluster`. A marker for any cluster then fits. */
export const UNNAMED_CLUSTER = "";

/** Where in the tree a stack comes from. */
export interface Site {
  stack: StackRef;
  live: LiveStack;
  unit: Unit;
  /** The stack's own manifest, or null if a Helm chart or a ResourceSet renders it. */
  manifest: Built | null;
  /** The HelmRelease that renders it, where Flux does so. */
  release: { live: LiveHelmRelease; built: Built } | null;
  resourceSet?: Built;
}

/** Begins a sentence about a stack that has no manifest of its own. */
export function madeBy({ live, resourceSet }: Site): string {
  return `${resourceSet ? "A ResourceSet" : "A Helm chart"} makes ${idOf(live)}`;
}

export function markedName(stack: StackRef): string {
  return stackKey({ ...stack, cluster: stack.cluster === UNNAMED_CLUSTER ? "<cluster>" : stack.cluster });
}

export function isMarkedFor(marker: string, stack: StackRef): boolean {
  return stack.cluster === UNNAMED_CLUSTER ? marker.endsWith(stackKey(stack)) : marker === stackKey(stack);
}

export function findSite(world: World, stack: StackRef): Outcome<Site> {
  const { fleet } = world.scope;
  const live = findStack(stack, fleet);
  if (!live.ok) return live;
  const applied = findApplier(live.value, stack.cluster, fleet);
  if (!applied.ok) return applied;
  const origin = originOf(applied.value, fleet);
  if (!origin.ok) return origin;

  const { applier, home, release, resourceSet } = applied.value;
  const unit = world.units.get(unitKey(home, applier));
  if (!unit || unit.readsCopy) {
    const { url, branch } = origin.value;
    return refused(
      "other-repository",
      `${idOf(live.value)} is applied from ${url}${branch ? `, branch ${branch}` : ""}, and this is another ` +
        "repository or branch. Make the change there.",
    );
  }

  const site = { stack, live: live.value, unit, manifest: null, release: null };
  const found = findManifest(world, unit, stack.cluster, resourceSet ?? release ?? live.value);
  if (resourceSet) return found.ok ? done({ ...site, resourceSet: found.value }) : found;
  if (found.ok && release) return done({ ...site, release: { live: release, built: found.value } });
  if (found.ok) return done({ ...site, manifest: found.value });
  const hasChart = builtBy(world.view, unit, HELM_VALUES).length > 0;
  return hasChart && found.problem.reason === "not-in-tree" ? done(site) : found;
}

export type Step = (world: World, site: Site) => Outcome<World>;

/** Each step finds the stack anew, since the one before has changed the build. */
export function runSteps(start: World, stack: StackRef, steps: Step[]): Outcome<World> {
  let world = start;
  for (const step of steps) {
    const site = findSite(world, stack);
    const result = site.ok ? step(world, site.value) : site;
    if (!result.ok) return result;
    world = result.value;
  }
  return done(world);
}

export function findManifest({ view, scope }: World, unit: Unit, cluster: string, object: ObjectRef): Outcome<Built> {
  const found = findInUnit(view, unit, object);
  const [built] = found;
  const where = some(unit.recipes.map((recipe) => `./${pathOf(recipe)?.replace(/^\.\/?/, "") ?? ""}`));

  if (built === undefined) {
    const gaps = gapsOf(view, unit, [object.kind]);
    // Where teams share a build, the entry that can't be read may be the other's.
    const { byId } = clusterIndex(scope.fleet, cluster);
    const isShared = unit.applier.inventory.some((id) => {
      const other = byId.get(id);
      return other?.kind === "Terraform" && other.namespace !== object.namespace;
    });
    const what = isShared ? "an entry that is missing, remote or no YAML" : some(gaps.map((gap) => gap.what));
    const unread = gaps.length > 0 ? ` It may be in what we can't read: ${what}.` : "";
    return refused(
      gaps.some(({ leavesTree }) => leavesTree) ? "path-outside-repository" : "not-in-tree",
      `${idOf(object)} is not among what ${idOf(unit.applier)} builds from ${where}.${unread} ` +
        "Its manifest must be a file of this repository that the build takes in: check that it is still listed, " +
        "and that no ignore rule leaves it out.",
    );
  }
  if (found.length > 1) {
    const files = some(found.map((candidate) => manifestFile(candidate) ?? where));
    return refused(
      "cannot-prove",
      `${found.length} manifests under ${where} may be ${idOf(object)} (in ${files}). Remove the duplicate, or put ` +
        "the variables of their names in the Kustomization's postBuild.substitute, where we can read them.",
    );
  }

  // A name with an unknown variable could as well be another object's, whose approval this would then become.
  const isRival = (id: string): boolean => {
    const other = clusterIndex(scope.fleet, cluster).byId.get(id);
    if (other === undefined || other === object || other.kind !== object.kind) return false;
    return findInUnit(view, unit, other).some(({ resource }) => resource === built.resource);
  };
  if (isExactly(built, object) || !unit.applier.inventory.some(isRival)) return done(built);
  return refused(
    "cannot-prove",
    `The manifest in ${manifestFile(built)} may be ${idOf(object)} or another ${object.kind}, depending on a variable that we ` +
      "can't read. Put it in the Kustomization's postBuild.substitute.",
  );
}
