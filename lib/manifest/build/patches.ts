import { get, isMapping, merge, pointerPath, put, same, textAt, type Mapping, type Path } from "@/lib/syntax/data";
import type { View } from "../view";
import { parseValues } from "../yaml/parse";
import { withGap, withStep } from "./load";
import { objectsIn } from "./query";
import { changed, kindOf, readResources, within } from "./resource";
import type { Build, Layer, Place, Resource } from "./resource";
import { isFollowable, isNamedBy, isNarrow, kindsIn, queryFor, selector } from "./select";

export interface Patch {
  text: string;
  place: Place;
  target: Mapping | null;
  options: Mapping;
}

/** Applies a strategic merge patch or a JSON patch, told apart as kustomize does: by its shape. */
export function applyPatch(view: View, build: Build, patch: Patch): Build {
  const { text, place, target } = patch;
  const documents = parseValues(text);
  const where = place.file ?? "the applier's spec";
  if (documents === null) return withFatal(build, `a patch in ${where} is not YAML`);
  if (target && !isFollowable(target))
    return withFatal(build, `a patch in ${where} has a target too complex to follow`);
  const wide = target !== null && !isNarrow(target);

  const [operations] = documents;
  if (Array.isArray(operations)) {
    if (target === null) return build;
    const [isTarget, kinds, key] = [selector(target), kindsIn(target), JSON.stringify([target, operations])];
    const source = within(place, { document: 0 });
    const apply = (resource: Resource): Resource | null =>
      isTarget(resource) ? applyOperations(resource, operations, source, { wide, kinds }) : resource;
    const hasTest = operations.some((operation) => get(operation, "op") === "test");
    if (hasTest && objectsIn(view, build, queryFor(target)).resources.some((resource) => apply(resource) === null))
      return withFatal(build, `a "test" in a JSON patch in ${where} fails`);
    const changesKind = operations.some(
      (operation) => (pointerPath(textAt(operation, "path"))[0] ?? "kind") === "kind",
    );
    const setsOnly = (path: Path): boolean =>
      operations.every((one) => get(one, "op") === "add" && same(pointerPath(textAt(one, "path")), path));
    const copies = operations.some((one) => get(one, "from") !== undefined);
    const mayWrite = (word: string): boolean => copies || key.includes(word);
    return withStep(build, { key, kinds, changesKind, setsOnly, mayWrite, apply });
  }

  return (readResources(text, place) ?? []).reduce((current, own) => {
    const { value, layers } = own;
    const isTarget = target ? selector(target) : (resource: Resource): boolean => isNamedBy(value, resource);
    const kinds = target ? kindsIn(target) : [kindOf(own)];
    const layer = { at: [], value, place: layers[0]?.place ?? null, wide, kinds };
    const key = JSON.stringify([target, value, patch.options]);
    return withStep(current, {
      ...{ key, kinds, changesKind: patch.options.allowKindChange === true, mayWrite: (word) => key.includes(word) },
      apply: (resource) => (isTarget(resource) ? mergeInto(resource, layer, patch.options) : resource),
    });
  }, build);
}

function withFatal(build: Build, what: string): Build {
  return withGap(build, { hides: "fatal", what });
}

/** Lists are replaced whole, which is right for custom resources, the only kinds whose lists matter here. */
function mergeInto(resource: Resource, layer: Layer, options: Mapping): Resource | null {
  const merged = merge(resource.value, layer.value);
  if (merged === undefined) return null;
  const kept: Path[] = [["apiVersion"], ["metadata", "namespace"]];
  if (options.allowNameChange !== true) kept.push(["metadata", "name"]);
  if (options.allowKindChange !== true) kept.push(["kind"]);
  const value = kept.reduce<unknown>((result, path) => put(result, path, get(resource.value, ...path)), merged);
  return changed(resource, value, layer);
}

function applyOperations(
  resource: Resource,
  operations: unknown[],
  place: Place,
  reach: Pick<Layer, "wide" | "kinds">,
): Resource | null {
  let { value } = resource;
  const layers: Layer[] = [];
  for (const [index, operation] of operations.entries()) {
    if (!isMapping(operation)) continue;
    const path = pointerPath(textAt(operation, "path"));
    const from = pointerPath(textAt(operation, "from"));
    if (operation.op === "test" && !same(get(value, ...path) ?? null, operation.value ?? null)) return null;
    if (operation.op === "remove") value = put(value, path, undefined);
    if (operation.op === "test" || operation.op === "remove") continue;

    const isWritten = operation.op === "add" || operation.op === "replace";
    const next = isWritten ? operation.value : get(value, ...from);
    if (operation.op === "move") value = put(value, from, undefined);
    const parentPath = path.slice(0, -1);
    const parent = get(value, ...parentPath);
    let at: Path = path;
    if (Array.isArray(parent) && operation.op !== "replace") {
      const position = path.at(-1) === "-" ? parent.length : Number(path.at(-1));
      at = [...parentPath, position];
      value = put(value, parentPath, parent.toSpliced(position, 0, next));
    } else {
      value = put(value, path, next);
    }
    layers.push({ at, value: next, place: isWritten ? within(place, index, "value") : null, ...reach });
  }
  return changed(resource, value, ...layers);
}
