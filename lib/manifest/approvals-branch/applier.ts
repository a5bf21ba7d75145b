import { done, type Failure, type Outcome } from "@/lib/outcome";
import { get, listAt, mappingAt, same, textAt, type Path } from "@/lib/syntax/data";
import { kindOf } from "../build/resource";
import { isLeftAlone } from "../build/variables";
import { additions, removals, settings } from "../candidates";
import { idOf } from "../live";
import type { Rewrite } from "../proof";
import { refused, someOthers } from "../refusal";
import type { Site } from "../site";
import { hasOwnVariables, postBuildOf, rendered } from "../substitution";
import { candidatesIn, findInUnit, isExactly, type Built, type Unit } from "../unit";
import { findInCluster, type World } from "../world";
import { nameBuilt, writeByOneOf } from "../write";
import { isLeaveAlone, isMarked, isReference, LEAVE_ALONE, MARKED_KINDS, REFERENCE, SUBSTITUTE } from "./lines";
import { APPROVALS_NAME, SWITCH } from "./names";

// The applier's part: it reads the ConfigMap, and substitutes in nothing that it didn't before.

const PATCHES = ["spec", "patches"];
const FROM = ["spec", "postBuild", "substituteFrom"];
const ON = ["spec", "postBuild", "substitute", SWITCH];

type Edit = (manifest: Built) => { value: unknown; rewrites: Iterable<Rewrite> } | null;

/** One that applies itself is looked up in the build that has Git's patches. */
function manifestOf({ view, units }: World, { key }: Unit): Built | undefined {
  const unit = units.get(key);
  if (unit?.declaration?.unit.key !== key) return unit?.declaration ?? undefined;
  return findInUnit(view, unit, unit.applier)[0];
}

function editApplier(world: World, unit: Unit, path: Path, edit: Edit): Outcome<World> {
  const manifest = manifestOf(world, unit);
  if (!manifest)
    return refused("cannot-prove", `The manifest of ${idOf(unit.applier)} is not on this branch, or we can't find it.`);
  const wanted = edit(manifest);
  return wanted ? writeByOneOf(world, manifest, path, wanted.value, wanted.rewrites, SUBSTITUTE) : done(world);
}

function appendToApplier(world: World, unit: Unit, path: Path, entry: object): Outcome<World> {
  return editApplier(world, unit, path, (manifest) => ({
    value: [...listAt(manifest.resource.value, ...path), entry],
    rewrites: additions(world.view, manifest, path, entry),
  }));
}

export function removeFromApplier(
  world: World,
  unit: Unit,
  path: Path,
  isIt: (entry: unknown) => boolean,
): Outcome<World> {
  return editApplier(world, unit, path, (manifest) => {
    const list = listAt(manifest.resource.value, ...path);
    const index = list.findIndex(isIt);
    return index === -1
      ? null
      : { value: list.toSpliced(index, 1), rewrites: removals(world.view, manifest, [...path, index]) };
  });
}

function setOnApplier(world: World, unit: Unit, path: Path, value: unknown): Outcome<World> {
  return editApplier(world, unit, path, (manifest) => {
    if (same(get(manifest.resource.value, ...path), value)) return null;
    return {
      value,
      rewrites:
        value === undefined ? removals(world.view, manifest, path) : settings(world.view, manifest, path, value),
    };
  });
}

export function hasLeaveAlone({ recipes }: Unit): boolean {
  return recipes.some((recipe) => recipe.tool === "flux" && recipe.overlay.patches.some(isLeaveAlone));
}

/** What the applier's spec lacks. */
export function lacksOf(unit: Unit): { reference: boolean; switch: boolean; patch: boolean } {
  const postBuild = postBuildOf(unit);
  const live = unit.applier.kind === "Kustomization" ? unit.applier.postBuild : null;
  const { always = false, substitute = {}, substituteFrom = [] } = postBuild ?? {};
  const isOn = always || Object.keys(substitute).length > 0 || substituteFrom.some(({ optional }) => !optional);
  return {
    reference: !substituteFrom.some(isReference),
    switch: !isOn,
    patch: !isOn && ![postBuild, live].some(hasOwnVariables) && !hasLeaveAlone(unit),
  };
}

/** Flux substitutes only while it has a variable. Where all are optional, only a holder in Git shows that it has. */
function checkOptional(world: World, unit: Unit): Failure | null {
  const { namespace } = unit.applier;
  const isFilled = postBuildOf(unit)?.substituteFrom.some(({ kind, name }) => {
    const holder = findInCluster(world, unit.home, { kind, namespace, name })?.resource.value;
    return ["data", "stringData"].some((field) => Object.keys(mappingAt(holder, field)).length > 0);
  });
  // The guard's own lines are already written for substitution.
  const atRisk = candidatesIn(world.view, unit, { words: ["${", "$$"] }).filter(
    (built) => !isLeftAlone(built) && /\$[{$]/.test(JSON.stringify(built.resource.value).replaceAll("$${{", "")),
  );
  if (isFilled || atRisk.length === 0) return null;
  return refused(
    "cannot-prove",
    `All the variables of ${idOf(unit.applier)} are optional, and Git has none of them. If the cluster has none either, Flux substitutes nothing today, and would begin to in ${someOthers(atRisk.map(nameBuilt))}. If it has some, take \`optional: true\` off their entry, and set up again.`,
  );
}

export function readApprovals(world: World, site: Site): Outcome<World> {
  const { unit } = site;
  const lacks = lacksOf(unit);
  const doubt = lacks.switch && !lacks.patch && !hasLeaveAlone(unit) && checkOptional(world, unit);
  if (doubt) return doubt;
  let result = lacks.patch ? appendToApplier(world, unit, PATCHES, LEAVE_ALONE) : done(world);
  if (result.ok && lacks.switch) result = setOnApplier(result.value, unit, ON, "on");
  return result.ok && lacks.reference ? appendToApplier(result.value, unit, FROM, REFERENCE) : result;
}

/** Undoes that, once the applier has no marked stack left. */
export function stopReading(world: World, { unit }: Site): Outcome<World> {
  if (candidatesIn(world.view, unit, { kinds: MARKED_KINDS, words: ["approvals"] }).some(isMarked)) return done(world);
  if (!unit.declaration) {
    world.scope.warnings.add(
      `We can't find the manifest of ${idOf(unit.applier)}. Take the approvals branch's lines out of it, and then remove the objects named ${APPROVALS_NAME} if nothing else reads them.`,
    );
    return done(world);
  }
  let result = removeFromApplier(world, unit, FROM, isReference);
  if (result.ok) result = setOnApplier(result.value, unit, ON, undefined);
  // With variables that were added since, the patch still keeps them out of the other objects.
  return result.ok && !hasOwnVariables(postBuildOf(unit))
    ? removeFromApplier(result.value, unit, PATCHES, isLeaveAlone)
    : result;
}

/**
 * Each single edit has shown that no other object's text changes. This shows that Flux makes the same of that text, and
 * that the branch can fill in nothing but marked stacks.
 */
export function checkOthers(before: World, after: World, { unit, live }: Site): Failure | null {
  const withDollar = ({ view, units }: World): Map<string, string> => {
    const others = candidatesIn(view, units.get(unit.key) ?? unit, { words: ["$"] }).filter(
      (built) => !isExactly(built, live) && !isMarked(built) && JSON.stringify(built.resource.value).includes("$"),
    );
    return new Map(others.map((built) => [nameBuilt(built), dollarsIn(built)]));
  };
  const [old, fresh] = [withDollar(before), withDollar(after)];
  const changed = [...fresh].filter(([name, text]) => old.has(name) && old.get(name) !== text).map(([name]) => name);
  if (changed.length > 0) {
    return refused(
      "cannot-prove",
      `${idOf(unit.applier)} would make something else of a \`$\` in ${someOthers(changed)}.`,
    );
  }
  const reads = postBuildOf(after.units.get(unit.key) ?? unit)?.substituteFrom.some(isReference);
  const exposed = [...fresh].filter(([, text]) => text.includes(`\0${unit.key}\0cs_`)).map(([name]) => name);
  return reads && exposed.length > 0
    ? refused(
        "variable-shared",
        `${someOthers(exposed)} has a variable that begins with cs_, which the approvals branch could set. Rename it.`,
      )
    : null;
}

/** The rendered texts that have a `$` or a variable. Of a Kustomization's patches, the objects that they change tell. */
function dollarsIn(built: Built): string {
  const texts = (value: unknown): string[] =>
    typeof value === "object" && value !== null
      ? Object.entries(value).flatMap(([key, item]) => (key === "patches" && isApplier ? [] : [key, ...texts(item)]))
      : [textAt(value)];
  const isApplier = kindOf(built.resource) === "Kustomization" && built.unit.key.endsWith(` ${nameBuilt(built)}`);
  return texts(rendered(built))
    .filter((text) => /[$\0]/.test(text))
    .sort()
    .join("\n");
}
