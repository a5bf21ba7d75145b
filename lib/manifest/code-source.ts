import { findApplier } from "./applier";
import { kindOf } from "./build/resource";
import { isTemplate } from "./build/variables";
import { get, textAt } from "@/lib/syntax/data";
import { clusterIndex, findLiveSource } from "./fleet";
import { idOf, LIVE_KINDS, sourcesIn, toLiveObject, type LiveSource, type ObjectRef } from "./live";
import type { Site } from "./site";
import { appliedAs, type Built, candidatesIn, findInUnit, isExactly, mayBe, topOf } from "./unit";
import type { Unit } from "./unit";
import { unitKey } from "./units";
import { parentOf, type View } from "./view";
import { asApplied, findInCluster, unitsIn, type World } from "./world";
import { nameBuilt } from "./write";

/** The source of a stack's code. Git may be ahead of the cluster, so it may be in either, or in both. */
export interface Code {
  ref: ObjectRef;
  live: LiveSource | undefined;
  built: Built | undefined;
  /** As Git has it, or else as the cluster has it. */
  written: LiveSource | undefined;
}

/** The source that the stack's manifest names, or else the one that the live stack reads. */
export function findCodeInTree(world: World, site: Site): Code | null {
  const [liveRef] = site.live.uses;
  const named = site.manifest && toLiveObject(asApplied(site.manifest))?.uses[0];
  if (named && !(liveRef && (mayBe(named, liveRef) || isRenamedTo(world, site, named, liveRef)))) {
    const code = findSource(world, site, { ...named, namespace: named.namespace || site.live.namespace });
    if (code.written) return code;
  }
  return liveRef ? findSource(world, site, liveRef) : null;
}

/** A `nameReference` configuration makes kustomize rename `sourceRef` along with the source. */
function isRenamedTo({ view }: World, { unit }: Site, named: ObjectRef, liveRef: ObjectRef): boolean {
  return findInUnit(view, unit, liveRef).some(({ resource }) =>
    resource.formerly.some(({ name }) => name === named.name),
  );
}

export function findSource(world: World, { stack, unit }: Site, ref: ObjectRef): Code {
  const { fleet } = world.scope;
  const live = findLiveSource(fleet, stack.cluster, ref);
  const applied = live && findApplier(live, stack.cluster, fleet);
  let built: Built | undefined;
  if (applied?.ok) {
    const owner = world.units.get(unitKey(applied.value.home, applied.value.applier));
    const found = owner && !owner.readsCopy && applied.value.release === null ? findInUnit(world.view, owner, ref) : [];
    built = found.length === 1 ? found[0] : undefined;
  } else {
    built = findInCluster(world, unit.cluster, ref);
    // With nothing to say that Flux applies it, a name full of variables is too weak a likeness.
    if (built && isTemplate(appliedAs(built).name) && live?.claims.flux === null) built = undefined;
  }
  const inGit = built && toLiveObject(asApplied(built));
  return { ref, live, built, written: inGit && "builtFrom" in inGit ? inGit : live };
}

/** What else reads the source, in the cluster now or once Git is applied. */
export function otherUsers(world: World, site: Site, { ref }: Code): string[] {
  const { view, scope } = world;
  const live = clusterIndex(scope.fleet, site.stack.cluster).users.get(idOf(ref)) ?? [];
  const inGit = [...unitsIn(world, site.unit.cluster), ...unitsBeside(world, site, ref)]
    .flatMap((unit) => [
      ...candidatesIn(view, unit, { kinds: LIVE_KINDS, words: [ref.name] }),
      ...withVariableSources(view, unit),
    ])
    .filter((user) => user.resource !== site.manifest?.resource && mayUseSources(user) && !isExactly(user, site.live))
    .filter((user) => toLiveObject(asApplied(user))?.uses.some((used) => used.kind === ref.kind && isRef(used, ref)));
  return [...new Set([...live, ...inGit.map(nameBuilt)])].filter((user) => user !== idOf(site.live));
}

/** The objects that name a source by a variable. Only a `postBuild` makes a name of that. */
function withVariableSources(view: View, unit: Unit): Built[] {
  if (unit.applier.kind !== "Kustomization" || unit.applier.postBuild === null) return [];
  const find = (): Built[] =>
    candidatesIn(view, unit, { kinds: LIVE_KINDS, words: ["$"] }).filter(({ resource }) =>
      sourcesIn(get(resource.value, "spec")).some((source) => textAt(source, "name").includes("$")),
    );
  return view.remember("variable sources", find, unit);
}

/**
 * Where nothing shows what applies a cluster's folder, each file in it passes for a cluster of its own. Those beside this
 * cluster's file are likely this cluster's too, unless they repeat one of its appliers or bring a source of that name.
 */
function unitsBeside(world: World, { unit }: Site, source: ObjectRef): Unit[] {
  const { view } = world;
  const folderOf = ({ isLive, applier }: Unit): string | null =>
    !isLive && applier.kind === "Kustomization" && view.find("", applier.path).kind === "file"
      ? parentOf(applier.path)
      : null;
  const top = topOf(unit);
  const folder = folderOf(top);
  if (folder === null || top.cluster !== unit.cluster) return [];

  const own = new Set(unitsIn(world, unit.cluster).map(({ applier }) => idOf(applier)));
  const isElsewhere = (other: Unit): boolean =>
    own.has(idOf(other.applier)) || findInUnit(view, other, source).length > 0;
  return world.roots
    .filter((root) => !world.scope.fleet.has(root.cluster) && folderOf(root) === folder)
    .map((root) => unitsIn(world, root.cluster))
    .filter((units) => !units.some(isElsewhere))
    .flat();
}

function mayUseSources({ resource }: Built): boolean {
  return kindOf(resource) !== "GitRepository" || get(resource.value, "spec", "include") !== undefined;
}

function isRef(used: ObjectRef, ref: ObjectRef): boolean {
  return !isTemplate(used.name) && mayBe(used, ref);
}
