import { APPROVALS_NAME, VARIABLE_NAME } from "./approvals-branch/names";
import { together } from "./build/load";
import { objectsIn, type Query } from "./build/query";
import { buildRecipe, reachOfRecipe, type Recipe } from "./build/recipe";
import { deciderOf, identityOf, kindOf, placeIn } from "./build/resource";
import type { Build, Gap, Identity, Place, Resource } from "./build/resource";
import { isTemplate, mayBecome, substitute } from "./build/variables";
import { textAt, type Path } from "@/lib/syntax/data";
import type { LiveApplier, ObjectRef } from "./live";
import { containing } from "./sieve";
import { union, type View } from "./view";
import { splitSteps, type Steps } from "./yaml/steps";

/** One thing that builds part of the repository into one cluster: a live applier, or one that only the tree tells of. */
export interface Unit {
  key: string;
  /** Names it in a sentence. */
  label: string;
  /** The cluster that the applier runs in, and the one that it applies to. Those that we don't see get made-up names. */
  home: string;
  cluster: string;
  applier: LiveApplier;
  isLive: boolean;
  /** It reads another branch, a tag or an artifact. A commit here gets there later or never, and we can't tell which. */
  readsCopy: boolean;
  /** Of an entry that we take for its cluster's only because it declares their look-alikes: these live appliers. */
  guessedFrom?: Unit[];
  recipes: Recipe[];
  /** The applier's own manifest, if another unit builds it from this repository. */
  declaration: Built | null;
}

/** An object in a unit's build. */
export interface Built {
  unit: Unit;
  resource: Resource;
}

export interface FilePlace {
  file: string;
  steps: Steps;
}

/** The unit that this one descends from, and that nothing else declares. */
export function topOf(unit: Unit): Unit {
  return unit.declaration ? topOf(unit.declaration.unit) : unit;
}

export function buildUnit(view: View, unit: Unit): Build {
  const builds = unit.recipes.map((recipe) => buildRecipe(view, recipe));
  return builds.length === 1 && builds[0] ? builds[0] : together(builds);
}

export function reachOfUnit(view: View, unit: Unit): ReadonlySet<string> {
  return view.remember("reach", () => union(unit.recipes.map((recipe) => reachOfRecipe(view, recipe))), unit);
}

export function reachOfAll(view: View, units: readonly Unit[]): ReadonlySet<string> {
  return union(units.map((unit) => reachOfUnit(view, unit)));
}

/** A cheap test that spares most units a build. */
export function mentions(view: View, unit: Unit, word: string): boolean {
  return view.passesAny(reachOfUnit(view, unit), containing(word));
}

/** What may hide objects of these kinds (null: of any) from us. */
export function gapsOf(view: View, unit: Unit, kinds: Query["kinds"]): readonly Gap[] {
  return objectsIn(view, buildUnit(view, unit), { kinds }).gaps;
}

/** A text after the unit's `postBuild`, as far as we know its variables. */
export function afterPostBuild({ applier }: Unit, text: string): string {
  if (applier.kind !== "Kustomization" || applier.postBuild === null) return text;
  const { substitute: variables, substituteFrom } = applier.postBuild;
  // The admission policy keeps the approvals' ConfigMap to names of its own.
  const maySet = (name: string): boolean =>
    substituteFrom.some((from) => from.name !== APPROVALS_NAME || VARIABLE_NAME.test(name));
  return substitute(text, variables, (name) => !maySet(name));
}

/** What the object will be called in the cluster. */
export function appliedAs({ unit, resource }: Built): Identity {
  const { name, namespace } = identityOf(resource);
  const fallback = unit.applier.kind === "Application" ? unit.applier.destination.namespace : "";
  return { name: afterPostBuild(unit, name), namespace: afterPostBuild(unit, namespace) || fallback };
}

export function isExactly(built: Built, ref: ObjectRef): boolean {
  if (kindOf(built.resource) !== ref.kind) return false;
  const { name, namespace } = appliedAs(built);
  return name === ref.name && namespace === ref.namespace;
}

export function mayBe({ name, namespace }: Identity, ref: Identity): boolean {
  return mayBecome(name, ref.name) && (namespace === "" || mayBecome(namespace, ref.namespace));
}

/** At least those of a unit's objects that are asked for. Every file that may hold one is parsed, so ask for few. */
export function candidatesIn(view: View, unit: Unit, query: Query): Built[] {
  return objectsIn(view, buildUnit(view, unit), query).resources.map((resource) => ({ unit, resource }));
}

/** A unit's objects of these kinds. */
export function builtBy(view: View, unit: Unit, ...kinds: [string, ...string[]]): Built[] {
  return candidatesIn(view, unit, { kinds }).filter(({ resource }) => kinds.includes(kindOf(resource)));
}

export function hasObjectIn(view: View, { unit, resource }: Built, namespace: string): boolean {
  const isThere = (built: Built): boolean => appliedAs(built).namespace === namespace;
  const isDefault = unit.applier.kind === "Application" && unit.applier.destination.namespace === namespace;
  const query = isDefault ? {} : { words: [namespace, "$"] };
  return isThere({ unit, resource }) || candidatesIn(view, unit, query).some(isThere);
}

/** The objects of a unit that are `ref`: by their names, or failing that by names with unknown variables. */
export function findInUnit(view: View, unit: Unit, ref: ObjectRef): Built[] {
  const ofKind = candidatesIn(view, unit, { kinds: [ref.kind], name: ref.name }).filter(
    ({ resource }) => kindOf(resource) === ref.kind && !isLocalOnly(resource),
  );
  const exact = ofKind.filter((built) => isExactly(built, ref));
  // Of several manifests for one object, Argo CD takes the last.
  if (exact.length > 0) return unit.applier.kind === "Application" ? exact.slice(-1) : exact;
  const possible = ofKind.filter((built) => mayBe(appliedAs(built), ref));
  const named = possible.filter((built) => !isTemplate(appliedAs(built).name));
  return named.length > 0 ? named : possible;
}

function isLocalOnly({ value }: Resource): boolean {
  return !["", "false"].includes(textAt(value, "metadata", "annotations", "config.kubernetes.io/local-config"));
}

/** Follows a place in an applier's spec to the file that the applier is written in. */
export function inGit(unit: Unit, place: Place | null): FilePlace | null {
  if (place === null) return null;
  if (place.file !== null) return { file: place.file, steps: place.steps };
  const [path, inner] = splitSteps(place.steps);
  const outer = unit.declaration && writtenAt(unit.declaration, path);
  return outer && { file: outer.file, steps: [...outer.steps, ...inner] };
}

/** Where the value that a field ends up with is written. */
export function writtenAt({ unit, resource }: Built, path: Path): FilePlace | null {
  return inGit(unit, placeIn(deciderOf(resource, path), path));
}

export function manifestFile({ resource }: Built): string | null {
  return resource.layers[0]?.place?.file ?? null;
}
