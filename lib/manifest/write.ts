import { done, type Failure, type Outcome, type Snippet } from "@/lib/outcome";
import { deciderOf, kindOf } from "./build/resource";
import { isTemplate } from "./build/variables";
import { patchEntries, removals, rewriteAt, settings } from "./candidates";
import { get, listAt, put, same, textAt, type Path } from "@/lib/syntax/data";
import { checkDelivery } from "./delivery";
import { idOf } from "./live";
import { describe, isChangeTo, isOnTheWay, tryRewrites, type Rewrite, type Trial } from "./proof";
import { checkReaders } from "./readers/check";
import { refused, some, someOthers } from "./refusal";
import { variableAdvice } from "./stamped-applier";
import { appliedAs, buildUnit, manifestFile, writtenAt, type Built } from "./unit";
import { blockYaml } from "./yaml/text";
import type { World } from "./world";

export function nameBuilt(built: Built): string {
  return idOf({ kind: kindOf(built.resource), ...appliedAs(built) });
}

/** Gives one field of one object in one cluster a value (`undefined`: none), and changes nothing else anywhere. */
export function writeField(world: World, built: Built, path: Path, value: unknown): Outcome<World> {
  if (same(get(built.resource.value, ...path), value)) return done(world);
  const current = textAt(built.resource.value, ...path);
  if (isTemplate(current)) {
    return refused(
      "templated",
      `${path.join(".")} of ${nameBuilt(built)} is the variable ${current}, and only approvePlan can be followed ` +
        "to a marker. Change the variable yourself, or write the value into the manifest.",
      fieldSnippet(writtenAt(built, path)?.file ?? null, path, value),
    );
  }
  const rewrites = value === undefined ? removals(world.view, built, path) : settings(world.view, built, path, value);
  return writeByOneOf(world, built, path, value, rewrites);
}

/** Writes one entry of a list, by default a new last one: where the list is written, or else by a patch with all of it. */
export function writeEntry(world: World, built: Built, path: Path, entry: unknown, at?: number): Outcome<World> {
  const others = listAt(built.resource.value, ...path);
  const index = at ?? others.length;
  const list = others.toSpliced(index, 1, entry);
  const place = others.length > 0 ? writtenAt(built, path) : null;
  const inPlace = rewriteAt(world.view, place, entry, [index]);
  return writeByOneOf(world, built, path, list, [...inPlace, ...settings(world.view, built, path, list)]);
}

/** Kubernetes makes no difference between an empty mapping or list and none. */
function withoutEmpty(object: unknown, path: Path): unknown {
  const value = get(object, ...path);
  const isEmpty = value === undefined || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
  return isEmpty && path.length > 1 ? withoutEmpty(put(object, path, undefined), path.slice(0, -1)) : object;
}

/** Takes the first of `rewrites` that the proof passes. `aside` is a field that may change in any object. */
export function writeByOneOf(
  world: World,
  built: Built,
  path: Path,
  value: unknown,
  rewrites: Iterable<Rewrite>,
  aside?: Path,
): Outcome<World> {
  const obstacle = checkEditable(world, built);
  if (obstacle) return obstacle;
  const apart = (object: unknown): unknown =>
    withoutEmpty(aside ? put(object, aside, undefined) : object, ["metadata", "annotations"]);
  const tidy = (object: unknown): unknown => withoutEmpty(apart(object), path);
  const wanted = tidy(put(built.resource.value, path, value));
  let bystanders: string[] = [];
  let doubt: Failure | null = null;

  for (const rewrite of rewrites) {
    const tried = tryRewrites(world, [rewrite], aside);
    const changes = tried.changes.filter(
      ({ before, after }) => !aside || !same(apart(before?.value), apart(after?.value)),
    );
    const trial = { ...tried, changes };
    const own = trial.changes.find((change) => isChangeTo(change, built));
    if (trial.breaks || !same(tidy(own?.after?.value), wanted)) continue;
    const others = trial.changes.filter(
      (change) => change !== own && !change.unit.readsCopy && !isOnTheWay(change, built.unit),
    );
    const unproved = others.length === 0 ? checkReaders(trial, built.unit, rewrite.file, value) : null;
    if (others.length === 0 && !unproved) return deliver(trial);
    doubt ??= unproved;
    if (bystanders.length === 0) bystanders = others.map(describe);
  }
  return doubt ?? explain(built, path, value, bystanders);
}

export function deliver({ world, changes }: Trial): Outcome<World> {
  for (const { unit, before, paths } of changes.filter((change) => !change.unit.readsCopy)) {
    const obstacle = before && checkDelivery(world, { unit, resource: before }, paths);
    if (obstacle) return obstacle;
  }
  return done(world);
}

export function checkEditable({ view }: World, built: Built): Failure | null {
  const fatal = buildUnit(view, built.unit).gaps.find(({ hides }) => hides === "fatal");
  if (fatal) {
    return refused(
      "cannot-prove",
      `We can't work out what ${built.unit.label} builds, since ${fatal.what}. ` +
        `Fix that, or let another kustomization apply ${nameBuilt(built)}.`,
    );
  }
  if (get(built.resource.value, "sops") === undefined) return null;
  return refused(
    "encrypted",
    `${nameBuilt(built)} is encrypted with SOPS in ${manifestFile(built)}, and an edit without the key would break ` +
      "the file's checksum. Move its secrets to a Secret of their own, and keep this manifest in clear.",
  );
}

export function fieldSnippet(file: string | null, path: Path, value: unknown): Snippet | undefined {
  return value === undefined ? undefined : { file, lines: blockYaml(put({}, path, value)) };
}

function explain(built: Built, path: Path, value: unknown, bystanders: string[]): Failure {
  const { unit, resource } = built;
  const subject = `${path.join(".")} of ${nameBuilt(built)}`;
  const file = writtenAt(built, path)?.file ?? manifestFile(built);

  if (bystanders.length > 0) {
    const shared = `${subject} comes from ${file}, and a change there would also reach ${someOthers(bystanders)}.`;
    const byVariable = variableAdvice(built, path);
    if (byVariable) return refused("manifest-shared", `${shared} ${byVariable.detail}`, byVariable.snippet);
    const level = resource.levels.at(-1);
    const entry = level && value !== undefined ? patchEntries(built, level, path, value)[0] : undefined;
    return refused(
      "manifest-shared",
      `${shared} Give ${unit.label} a directory of its own, with a kustomization.yaml that lists the shared one: ` +
        "Countersign then keeps a patch there.",
      entry && { file: null, lines: blockYaml({ resources: ["../<the shared directory>"], patches: [entry] }) },
    );
  }

  const decider = deciderOf(resource, path);
  const unprovable = (detail: string, snippet?: Snippet): Failure => refused("cannot-prove", detail, snippet);
  if (decider?.place === null) {
    return unprovable(
      `${subject} is copied from elsewhere by a replacement or a JSON patch, which would undo an edit. ` +
        "Stop that from setting this field.",
    );
  }
  const overrides = unit.recipes.flatMap((recipe) => (recipe.tool === "argo" ? recipe.overrides : []));
  if (decider?.place.file === null && (overrides.length > 0 || writtenAt(built, path) === null)) {
    const patch =
      overrides.length > 0
        ? `a patch that Argo CD may take from ${some(overrides)}`
        : `an inline patch of ${idOf(unit.applier)}, whose own manifest we can't find on this branch`;
    return unprovable(
      `${subject} is set by ${patch}. Take the field out of that patch, so that ${manifestFile(built)} decides it.`,
    );
  }
  return unprovable(
    `No edit of ${file} changes ${subject} and nothing else: a later patch undoes it, or a YAML anchor shares it. ` +
      "Write the field out in the object's own manifest.",
    fieldSnippet(manifestFile(built), path, typeof value === "boolean" ? !value : value && ""),
  );
}
