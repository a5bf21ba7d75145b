import { applicationsOf } from "./application-set";
import { keyOf } from "./build/recipe";
import { identityOf, kindOf } from "./build/resource";
import { isLeftAlone, isTemplate } from "./build/variables";
import { mapStrings, put, same, textAt } from "@/lib/syntax/data";
import { clusterIndex, findLive } from "./fleet";
import { branchOfTarget } from "./followed-branch";
import { idOf, toLiveObject, type LiveApplication, type LiveApplier, type LiveObject, type ObjectRef } from "./live";
import { withPathFilled } from "./path-variables";
import { isThisRepository, type Scope } from "./scope";
import {
  afterPostBuild,
  appliedAs,
  builtBy,
  findInUnit,
  isExactly,
  manifestFile,
  mayBe,
  mentions,
  reachOfUnit,
} from "./unit";
import type { Built, Unit } from "./unit";
import { toUnit, type Placed } from "./units";
import type { View } from "./view";

/** Everything that the repository is built into, in every cluster, at one state of the tree. */
export interface World {
  view: View;
  scope: Scope;
  /** The units that nothing else declares. They are settled once, so that two states can be compared. */
  roots: readonly Unit[];
  units: ReadonlyMap<string, Unit>;
}

export function worldOf(view: View, scope: Scope, roots: readonly Unit[]): World {
  const find = (): World["units"] => {
    const units = new Map<string, Unit>();
    for (const root of roots) addWithDescendants(view, scope, root, units);
    return units;
  };
  return { view, scope, roots, units: view.remember("units", find, roots) };
}

/** Those of a world's units that take in one of the files, as `view` has them. */
export function unitsReading(view: View, { units }: World, files: ReadonlySet<string>): Unit[] {
  const reaches = (): { unit: Unit; reach: ReadonlySet<string> }[] =>
    [...units.values()].map((unit) => ({ unit, reach: reachOfUnit(view, unit) }));
  const paths = [...files];
  return view
    .remember("reaches", reaches, units)
    .filter(({ reach }) => paths.some((path) => reach.has(path)))
    .map(({ unit }) => unit);
}

export function mayDeclareUnits(view: View, unit: Unit): boolean {
  return ["kustomize.toolkit.fluxcd.io/v", "argoproj.io/v"].some((word) => mentions(view, unit, word));
}

export function addWithDescendants(view: View, scope: Scope, unit: Unit, units: Map<string, Unit>): void {
  if (units.has(unit.key)) return;
  units.set(unit.key, unit);
  if (!mayDeclareUnits(view, unit)) return;
  let children = childrenOf(view, scope, unit);
  // An applier that applies its own manifest, as Flux's first Kustomization does.
  const self = unit.declaration === null ? children.find(({ key }) => key === unit.key) : undefined;
  if (self) {
    units.set(unit.key, self);
    children = childrenOf(view, scope, self);
  }
  for (const child of children) addWithDescendants(view, scope, child, units);
}

function childrenOf(view: View, scope: Scope, unit: Unit): Unit[] {
  return declaredIn(view, scope, unit).flatMap((placed) => {
    const child = toUnit(view, scope, placed);
    if (child === null) return [];
    return !placed.isLive && unit.isLive && unit.readsCopy ? { ...child, readsCopy: true } : child;
  });
}

/** The appliers that a unit makes, each with the manifest that it comes from. */
export function declaredIn(view: View, scope: Scope, unit: Unit): (Placed & { from: Built })[] {
  return builtBy(view, unit, "Kustomization", "Application", "ApplicationSet").flatMap((from) =>
    declaredBy(view, scope, from).map((placed) => ({ ...placed, from })),
  );
}

/** A built object as the cluster will have it, as far as the tree tells. */
export function asApplied(built: Built): unknown {
  const { unit, resource } = built;
  const value = isLeftAlone(built) ? resource.value : mapStrings(resource.value, (text) => afterPostBuild(unit, text));
  return put(value, ["metadata", "namespace"], appliedAs(built).namespace);
}

export function isApplier(object: LiveObject | null | undefined): object is LiveApplier {
  return object?.kind === "Kustomization" || object?.kind === "Application";
}

function declaredBy(view: View, scope: Scope, built: Built): Placed[] {
  const home = built.unit.cluster;
  const isSet = kindOf(built.resource) === "ApplicationSet";
  const readsThisTree = (git: unknown): boolean =>
    isThisRepository(scope, textAt(git, "repoURL")) && isThisBranch(scope, textAt(git, "revision"));
  const objects = isSet
    ? applicationsOf(view, asApplied(built), readsThisTree)
    : [withPathFilled(view, built.unit, asApplied(built))];
  const declared = objects.map(toLiveObject).filter(isApplier);

  return declared.flatMap((written, index) => {
    const isOpen = written.kind === "Application" && isSet && written.name.includes("{{");
    if (isOpen && isAmongLive(scope, home, written)) return [];
    // Several may have the same unfilled name.
    const applier = isOpen && index > 0 ? { ...written, name: `${written.name} (${index + 1})` } : written;
    const live = liveTwin(scope, home, applier);
    // What an ApplicationSet's template says, it says for all of its Applications.
    // And a live applier that comes from a copy is as the cluster has it, whatever this branch says.
    const declaration = isSet || (live && built.unit.readsCopy) ? null : built;
    return { applier: live ?? applier, home, isLive: live !== undefined, declaration };
  });
}

function isThisBranch({ branch }: Scope, revision: string): boolean {
  const target = branchOfTarget(revision);
  return target !== "fixed" && (target.branch === null || branch === null || target.branch === branch);
}

/** Whether the live Applications of its set stand for one whose name we can't work out. */
function isAmongLive({ fleet, isPartial }: Scope, home: string, written: LiveApplication): boolean {
  const placeOf = ({ sources, destination }: LiveApplication): unknown => [
    sources.map(({ path }) => path),
    destination.cluster,
  ];
  return clusterIndex(fleet, home).appliers.some(
    (live) =>
      live.kind === "Application" &&
      live.applicationSet === written.applicationSet &&
      (!isPartial || same(placeOf(live), placeOf(written))),
  );
}

/** The name of the ApplicationSet that made it, or `""`. */
export function setOf(applier: LiveApplier): string {
  return applier.kind === "Application" ? applier.applicationSet : "";
}

/** The manifest of the ApplicationSet of that name, if the unit builds one. */
export function setFile(view: View, unit: Unit, name: string): string | null {
  const sets = view.remember(`sets ${unit.recipes.map(keyOf).join()}`, () =>
    mentions(view, unit, "ApplicationSet") ? builtBy(view, unit, "ApplicationSet") : [],
  );
  const set = sets.find(({ resource }) => identityOf(resource).name === name);
  return set ? manifestFile(set) : null;
}

function liveTwin({ fleet }: Scope, home: string, declared: LiveApplier): LiveApplier | undefined {
  const exact = findLive(fleet, home, declared);
  if (isApplier(exact)) return exact;
  if (declared.namespace !== "" && !isTemplate(declared.name + declared.namespace)) return undefined;
  const possible = clusterIndex(fleet, home).appliers.filter(
    (live) => live.kind === declared.kind && mayBe(declared, live),
  );
  return possible.length === 1 ? possible[0] : undefined;
}

/** Those that a commit to this branch reaches. */
export function unitsIn(world: World, cluster: string): Unit[] {
  return [...world.units.values()].filter((unit) => unit.cluster === cluster && !unit.readsCopy);
}

/** The manifest of an object of a cluster, whichever unit builds it. Undefined unless there is just one. */
export function findInCluster(world: World, cluster: string, ref: ObjectRef): Built | undefined {
  const find = (): Built[] =>
    unitsIn(world, cluster)
      // Without its first letter, "ConfigMap" also finds a `configMapGenerator`.
      .filter((unit) => mentions(world.view, unit, ref.kind.slice(1)))
      .flatMap((unit) => findInUnit(world.view, unit, ref));
  const found = world.view.remember(`find ${cluster} ${idOf(ref)}`, find, world.units);
  const exact = found.filter((built) => isExactly(built, ref));
  const best = exact.length > 0 ? exact : found;
  return best.length === 1 ? best[0] : undefined;
}
