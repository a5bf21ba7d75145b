import { done, type Failure, type Outcome } from "@/lib/outcome";
import type { StackRef } from "@/lib/stack/ref";
import { deciderOf } from "./build/resource";
import { countUses, isLeftAlone, isTemplate, soleVariable, substitute, SUBSTITUTE_ANNOTATION } from "./build/variables";
import { rewriteAt } from "./candidates";
import { get, same, textAt, type Path } from "@/lib/syntax/data";
import { refused, someOthers } from "./refusal";
import { isMarkedFor, markedName } from "./site";
import type { Slot, ApprovalField } from "./slot";
import { candidatesIn, manifestFile, mentions, writtenAt, type Built, type Unit } from "./unit";
import { findInCluster, type World } from "./world";
import { nameBuilt, writeByOneOf } from "./write";
import { findMarkers, markerFor } from "./yaml/markers";
import { inlineYaml } from "./yaml/text";

/** The field of an object that gives a `postBuild` variable its value. */
interface Holder {
  built: Built;
  path: Path;
}

const LONGEST_CHAIN = 5;

/** Follows a field that is `${name}` to the marked line that sets the variable. */
export function variableField(
  world: World,
  stack: StackRef,
  slot: Slot,
  user: Built,
  path: Path,
  depth = 0,
): Outcome<ApprovalField> {
  const template = textAt(user.resource.value, ...path);
  const name = soleVariable(template);
  if (name === null || depth === LONGEST_CHAIN) {
    return refused(
      "templated",
      `${slot.field} is "${template}", which we can't follow to one variable. Make it a variable and nothing else.`,
      { file: writtenAt(user, path)?.file ?? null, lines: `${slot.field}: \${${slot.variable}}` },
    );
  }

  // An inline patch is part of the applier's manifest, so the applier's parent fills it in first.
  const isInline = deciderOf(user.resource, path)?.place?.file === null;
  if (isLeftAlone(user) && !isInline) {
    return refused(
      "never-arrives",
      `${nameBuilt(user)} is marked "${SUBSTITUTE_ANNOTATION}: disabled", so Flux never fills in ${name}. Remove that mark.`,
    );
  }
  const fillers = [...(isInline && user.unit.declaration ? [user.unit.declaration.unit] : []), user.unit];
  const holder = fillers.map((unit) => findHolder(world, unit, name)).find((found) => found !== null);
  if (!holder) return unset(stack, slot, user.unit, name);

  const others = otherUses(world, holder, user, name);
  if (others.length > 0) {
    return refused(
      "marker-shared",
      `The variable ${name} sets this stack's ${slot.key}, but is also used by ${someOthers(others)}. ` +
        "Give each stack a variable of its own.",
    );
  }

  const isPassedOn = isTemplate(textAt(holder.built.resource.value, ...holder.path));
  const field = isPassedOn
    ? variableField(world, stack, slot, holder.built, holder.path, depth + 1)
    : markedField(world, stack, slot, holder, name);
  if (!field.ok) return field;
  const filled = (value: string): string => substitute(template, { [name]: value }, () => true);
  return done({
    value: filled(field.value.value),
    write: (value) =>
      filled(value) === value
        ? field.value.write(value)
        : refused("templated", `${slot.field} is "${template}", so it can't be empty. Remove the default.`),
  });
}

function findHolder(world: World, unit: Unit, name: string): Holder | null {
  const { applier, declaration, home } = unit;
  if (applier.kind !== "Kustomization") return null;
  const path = ["spec", "postBuild", "substitute", name];
  if (declaration && get(declaration.resource.value, ...path) !== undefined) return { built: declaration, path };
  if (get(applier.postBuild, "substitute", name) !== undefined) return null;

  for (const from of applier.postBuild?.substituteFrom.toReversed() ?? []) {
    const built = findInCluster(world, home, { ...from, namespace: applier.namespace });
    const at = [from.kind === "Secret" ? "stringData" : "data", name];
    if (built && get(built.resource.value, ...at) !== undefined) return { built, path: at };
  }
  return null;
}

/** Whatever else the variable is put into. */
function otherUses(world: World, holder: Holder, user: Built, name: string): string[] {
  const { view } = world;
  const isReader = (unit: Unit): boolean =>
    (mentions(view, unit, name) || countUses(unit.recipes, name) > 0) &&
    findHolder(world, unit, name)?.built.resource === holder.built.resource;
  const expected = [user.resource, user.unit.declaration?.resource];
  return [...world.units.values()]
    .filter((unit) => unit === user.unit || (!unit.readsCopy && isReader(unit)))
    .flatMap((unit) => candidatesIn(view, unit, { words: [name] }))
    .filter(({ resource }) => countUses(resource.value, name) > (expected.includes(resource) ? 1 : 0))
    .map((one) =>
      one.unit === user.unit && one.resource === user.resource ? "another of its fields" : nameBuilt(one),
    );
}

function markedField(
  world: World,
  stack: StackRef,
  slot: Slot,
  { built, path }: Holder,
  name: string,
): Outcome<ApprovalField> {
  const place = writtenAt(built, path);
  const value = textAt(built.resource.value, ...path);
  const marker =
    place && findMarkers(world.view.text(place.file) ?? "", slot.key).find(({ steps }) => same(steps, place.steps));
  if (marker && isMarkedFor(marker.stack, stack)) {
    return done({ value, write: (next) => writeByOneOf(world, built, path, next, rewriteAt(world.view, place, next)) });
  }
  const line = `${name}: ${inlineYaml(value)} ${markerFor(markedName(stack), slot.key)}`;
  const state = marker ? "is marked for another stack" : "has no marker";
  return refused(
    "marker-missing",
    place
      ? `${slot.field} comes from the variable ${name}, whose line in ${place.file} ${state}. Mark it for this stack.`
      : `${slot.field} comes from the variable ${name} of the generated ${nameBuilt(built)}, where no line can be ` +
          "marked. Set it in the Kustomization's postBuild.substitute instead, with a marker.",
    { file: place?.file ?? null, lines: line },
  );
}

function unset(stack: StackRef, slot: Slot, unit: Unit, name: string): Failure {
  return refused(
    "marker-missing",
    `${slot.field} comes from the variable ${name}, and we find no line on this branch that sets it. ` +
      `Set it in the manifest of ${unit.label}, with a marker.`,
    {
      file: unit.declaration && manifestFile(unit.declaration),
      lines: `spec:\n  postBuild:\n    substitute:\n      ${name}: "" ${markerFor(markedName(stack), slot.key)}`,
    },
  );
}
