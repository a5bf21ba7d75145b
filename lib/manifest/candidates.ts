import { deciderOf, kindOf, placeIn, type Level } from "./build/resource";
import { isTemplate } from "./build/variables";
import { escapeRegExp, get, isMapping, listAt, pointerTo, put, startsWith, textAt } from "@/lib/syntax/data";
import type { Mapping, Path } from "@/lib/syntax/data";
import type { Rewrite } from "./proof";
import { gapsOf, inGit, manifestFile, writtenAt, type Built, type FilePlace } from "./unit";
import { nameOf, type View } from "./view";
import { parseValues } from "./yaml/parse";
import { splice } from "./yaml/splice";
import { valueAt, type Steps } from "./yaml/steps";
import { blockYaml } from "./yaml/text";

/** `flux bootstrap` writes these anew, and would drop what we add. */
export function isGenerated(file: string): boolean {
  return nameOf(file).startsWith("gotk-");
}

/** `within` leads on from the place. */
export function rewriteAt(view: View, place: FilePlace | null, value: unknown, within: Steps = []): Rewrite[] {
  const text =
    place && !isGenerated(place.file) ? splice(view.text(place.file) ?? "", [...place.steps, ...within], value) : null;
  return place && text !== null ? [{ file: place.file, text }] : [];
}

/** Edits that may give a field this value, the smallest first. Which of them does, and does no more, is for the proof. */
export function* settings(view: View, built: Built, path: Path, value: unknown): Generator<Rewrite> {
  const { unit, resource } = built;
  const decider = deciderOf(resource, path);
  // A wide patch may also select objects in a remote base, where the proof can't see them.
  const seesAll = (): boolean => gapsOf(view, unit, decider?.kinds).length === 0;
  if (decider && (!decider.wide || seesAll())) yield* rewriteAt(view, writtenAt(built, path), value);

  const later = resource.layers.slice(decider ? resource.layers.indexOf(decider) + 1 : 0);
  for (const layer of later.filter(({ at, wide }) => !wide && startsWith(path, at))) {
    yield* rewriteAt(view, inGit(unit, placeIn(layer, path)), value);
  }

  yield* newPatches(view, built, (level) => patchEntries(built, level, path, value));
}

/** The same for one more entry of a list. A patch only adds it, so that the list can still be changed where it is written. */
export function* additions(view: View, built: Built, path: Path, entry: unknown): Generator<Rewrite> {
  const { length } = listAt(built.resource.value, ...path);
  if (length === 0) return yield* settings(view, built, path, [entry]);
  const isPlain = deciderOf(built.resource, path)?.wide === false;
  if (isPlain) yield* rewriteAt(view, writtenAt(built, path), entry, [length]);
  const patch = blockYaml([{ op: "add", path: pointerTo([...path, "-"]), value: entry }]);
  yield* newPatches(view, built, (level) => patchEntries(built, level, path, entry).map((one) => ({ ...one, patch })));
}

function* newPatches(view: View, built: Built, entriesFor: (level: Level) => Mapping[]): Generator<Rewrite> {
  const { levels } = built.resource;
  // `flux bootstrap` applies its own folder directly, so a patch further out would be lost for a while.
  const inFile = isGenerated(manifestFile(built) ?? "") ? levels[0] : levels.findLast(({ file }) => file !== null);
  for (const level of [inFile, levels.find(({ file }) => file === null)]) {
    if (level) for (const entry of entriesFor(level)) yield* addPatch(view, built, level, entry);
  }
}

/** Entries of `patches` that set the field: by name alone, and by name and namespace. */
export function patchEntries(
  { resource }: Built,
  { file, name, namespace }: Level,
  path: Path,
  value: unknown,
): Mapping[] {
  const kind = kindOf(resource);
  // The target picks the object. A variable in an applier's patch would be filled in by the applier's parent.
  const metadata = { name: file === null && isTemplate(name) ? "any" : name };
  const head = { apiVersion: textAt(resource.value, "apiVersion"), kind, metadata };
  // A strategic merge reads best, but kustomize makes it drop the object's empty fields.
  const body = hasEmptyField(resource.value) ? [addOperation(resource.value, path, value)] : put(head, path, value);
  const patch = blockYaml(body);
  const strict = { kind, name: escapeRegExp(name), namespace: escapeRegExp(namespace || "default") };
  return [{ kind, name: isTemplate(name) ? strict.name : name }, strict].map((target) => ({ target, patch }));
}

function hasEmptyField(value: unknown): boolean {
  return isMapping(value) && Object.values(value).some((field) => field === null || hasEmptyField(field));
}

function addOperation(object: unknown, path: Path, value: unknown): Mapping {
  const parent = path.slice(0, -1);
  if (parent.length === 0 || isMapping(get(object, ...parent))) return { op: "add", path: pointerTo(path), value };
  return addOperation(object, parent, put({}, path.slice(-1), value));
}

function addPatch(view: View, { unit }: Built, { file }: Level, entry: Mapping): Rewrite[] {
  if (file !== null) return appendTo(view, file, "patches", entry);

  const { declaration } = unit;
  if (declaration === null) return [];
  return unit.recipes.flatMap((recipe) => {
    const list = [...(recipe.tool === "flux" ? ["spec"] : [...recipe.at, "kustomize"]), "patches"];
    const count = listAt(declaration.resource.value, ...list).length;
    const written = writtenAt(declaration, list);
    const place = written ?? inGit(declaration.unit, placeIn(declaration.resource.layers[0], list));
    if (place === null) return [];
    return count > 0 ? rewriteAt(view, place, entry, [count]) : rewriteAt(view, place, [entry]);
  });
}

/** Adds to a list in a kustomization file. */
export function appendTo(view: View, file: string, key: string, item: unknown): Rewrite[] {
  const documents = parseValues(view.text(file) ?? "") ?? [];
  const document = documents.findIndex(isMapping);
  const list = get(documents[document], key);
  const place = { file, steps: [{ document }, key] };
  return Array.isArray(list) ? rewriteAt(view, place, item, [list.length]) : rewriteAt(view, place, [item]);
}

/** Edits that may take a field away, the tidiest first: with the patch that set it, if that sets nothing else. */
export function* removals(view: View, built: Built, path: Path): Generator<Rewrite> {
  const place = writtenAt(built, path);
  if (place === null) return;
  const text = view.text(place.file);
  const options: Steps[] = [place.steps];
  for (let steps = emptiedBy(text, place.steps); steps !== null; steps = emptiedBy(text, steps)) options.unshift(steps);
  for (const steps of options.filter((option) => typeof option.at(-1) !== "object")) {
    yield* rewriteAt(view, { file: place.file, steps }, undefined);
  }
}

/** The container that has no point once `steps` is gone from it. */
function emptiedBy(text: string | undefined, steps: Steps): Steps | null {
  const parentSteps = steps.slice(0, -1);
  const parent = valueAt(text, parentSteps);
  const last = steps.at(-1);
  if (steps.length <= 2) return null;
  if (typeof parent === "string") return parseValues(parent)?.length === 1 ? parentSteps : null;
  if (Array.isArray(parent)) return parent.length === 1 ? parentSteps : null;

  if (last === "annotations") {
    // A strategic merge patch that has only its head left.
    const patch = parentSteps.slice(0, -1);
    const hasOnly = (value: unknown, keys: string[]): boolean =>
      Object.keys(value ?? {}).every((key) => keys.includes(key));
    const isBare =
      hasOnly(parent, ["name", "namespace", last]) && hasOnly(valueAt(text, patch), ["apiVersion", "kind", "metadata"]);
    return isBare ? patch : null;
  }

  const frames = new Map([
    ["spec", ["apiVersion", "kind", "metadata"]],
    ["patch", ["target", "options"]],
    ["value", ["op", "path"]],
  ]);
  const frame = [last, ...(frames.get(String(last)) ?? [])];
  const saysMore = Object.keys(get(parent, "metadata") ?? {}).some((key) => key !== "name" && key !== "namespace");
  return !saysMore && Object.keys(parent ?? {}).every((key) => frame.includes(key)) ? parentSteps : null;
}
