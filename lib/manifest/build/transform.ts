import { get, isMapping, listAt, mappingAt, put, textAt, textsAt, type Mapping } from "@/lib/syntax/data";
import { parseValues } from "../yaml/parse";
import type { Files } from "./files";
import { HELM_VALUES } from "./generators";
import { loadText, withGap, withStep } from "./load";
import { applyPatch } from "./patches";
import { applyReplacement } from "./replacements";
import { changed, identityOf, kindOf, within, type Build, type Place, type Resource, type Step } from "./resource";

/** A kustomization, or something that acts as one. */
export interface Kustomization {
  directory: string;
  spec: unknown;
  place: Place;
}

const UNPREFIXED = new Set(["Namespace", "CustomResourceDefinition", "APIService", HELM_VALUES]);

/** `patchesStrategicMerge` and `patches`, which see an object before this level renames it. */
export function applyEarlyPatches(build: Build, files: Files, kustomization: Kustomization): Build {
  const { directory, spec, place } = kustomization;
  const merged = textsAt(spec, "patchesStrategicMerge").reduce((current, entry, index) => {
    const isInline = isMapping(parseValues(entry)?.[0]);
    const loaded = isInline
      ? { text: entry, place: within(place, "patchesStrategicMerge", index) }
      : loadText(files, directory, entry);
    return "text" in loaded
      ? applyPatch(files.view, current, { ...loaded, target: null, options: {} })
      : withGap(current, loaded);
  }, build);
  return applyPatchList(merged, files, kustomization, "patches");
}

function applyPatchList(build: Build, files: Files, { directory, spec, place }: Kustomization, key: string): Build {
  return listAt(spec, key).reduce<Build>(
    (current, entry, index) =>
      applyPatchEntry(current, files, { directory, spec: entry, place: within(place, key, index) }),
    build,
  );
}

function applyPatchEntry(build: Build, files: Files, { directory, spec, place }: Kustomization): Build {
  const loaded =
    textAt(spec, "path") === ""
      ? { text: textAt(spec, "patch"), place: within(place, "patch") }
      : loadText(files, directory, textAt(spec, "path"));
  if (!("text" in loaded)) return withGap(build, loaded);
  const target = get(spec, "target");
  return applyPatch(files.view, build, {
    ...loaded,
    target: isMapping(target) ? target : null,
    options: mappingAt(spec, "options"),
  });
}

/** All that follows `patches`, in kustomize's order. */
export function applyLateSteps(build: Build, files: Files, kustomization: Kustomization): Build {
  const { directory, spec } = kustomization;
  const renamed = withStep(withStep(build, renaming(spec)), relabelling(spec));
  const patched = applyPatchList(renamed, files, kustomization, "patchesJson6902");

  return listAt(spec, "replacements").reduce<Build>((current, entry) => {
    const loaded = textAt(entry, "path") === "" ? null : loadText(files, directory, textAt(entry, "path"));
    if (loaded && !("text" in loaded)) return withGap(current, loaded);
    const replacements = loaded ? (parseValues(loaded.text) ?? []).flat() : [entry];
    return replacements.reduce<Build>((built, one) => applyReplacement(files.view, built, one), current);
  }, patched);
}

function renaming(spec: unknown, unsetOnly: boolean = false): Step {
  const namespace = textAt(spec, "namespace");
  const [prefix, suffix] = [textAt(spec, "namePrefix"), textAt(spec, "nameSuffix")];
  const set = (current: Resource, key: string, value: string): Resource =>
    changed(current, put(current.value, ["metadata", key], value));
  const key = JSON.stringify([namespace, prefix, suffix, unsetOnly]);
  // A word may begin in the prefix, or end in the suffix.
  const straddles = (word: string): boolean =>
    word.split("").some((_, at) => prefix.endsWith(word.slice(0, at + 1)) || suffix.startsWith(word.slice(at)));
  return {
    key,
    isBlind: true,
    kinds: namespace + prefix + suffix === "" ? [] : null,
    mayWrite: (word) => key.includes(word) || (prefix + suffix !== "" && straddles(word)),
    apply(resource) {
      if (unsetOnly && identityOf(resource).namespace !== "") return resource;
      let result = resource;
      if (namespace !== "") result = set(result, kindOf(result) === "Namespace" ? "name" : "namespace", namespace);
      if (UNPREFIXED.has(kindOf(result))) return result;
      if (prefix !== "") result = set(result, "name", prefix + identityOf(result).name);
      return suffix === "" ? result : set(result, "name", identityOf(result).name + suffix);
    },
  };
}

function relabelling(spec: unknown): Step {
  const add = (value: unknown, key: string, pairs: Mapping): unknown =>
    Object.keys(pairs).length === 0
      ? value
      : put(value, ["metadata", key], { ...mappingAt(value, "metadata", key), ...pairs });
  const labels = [...listAt(spec, "labels").map((entry) => mappingAt(entry, "pairs")), mappingAt(spec, "commonLabels")];
  const annotations = mappingAt(spec, "commonAnnotations");
  const key = JSON.stringify({ labels, annotations });
  return {
    key,
    isBlind: true,
    kinds: [...labels, annotations].every((pairs) => Object.keys(pairs).length === 0) ? [] : null,
    mayWrite: (word) => key.includes(word),
    apply(resource) {
      const labelled = labels.reduce((value, pairs) => add(value, "labels", pairs), resource.value);
      const value = add(labelled, "annotations", annotations);
      return value === resource.value ? resource : { ...resource, value };
    },
  };
}

/** One of a kustomization's `transformers`. The built-in ones are its own fields under other names. */
export function applyTransformer(build: Build, files: Files, directory: string, config: Resource): Build {
  const { value } = config;
  const place = config.layers[0]?.place ?? { file: null, steps: [] };
  const as = (spec: unknown): Kustomization => ({ directory, spec, place });
  const only = (paths: string): boolean =>
    listAt(value, "fieldSpecs").every((field) => textAt(field, "path").startsWith(paths) && !get(field, "kind"));
  const pairs = { commonLabels: get(value, "labels"), commonAnnotations: get(value, "annotations") };

  switch (textAt(value, "apiVersion") === "builtin" ? kindOf(config) : "") {
    case "PatchTransformer":
      return applyPatchEntry(build, files, as(value));
    case "PatchJson6902Transformer":
      return applyPatchEntry(build, files, as(put(value, ["patch"], get(value, "jsonOp"))));
    case "PatchStrategicMergeTransformer": {
      const patchesStrategicMerge = [...textsAt(value, "paths"), ...[textAt(value, "patches")].filter(Boolean)];
      return applyEarlyPatches(build, files, as({ patchesStrategicMerge }));
    }
    case "ReplacementTransformer":
      return applyLateSteps(build, files, as({ replacements: get(value, "replacements") }));
    case "LabelTransformer":
    case "AnnotationsTransformer":
      return applyLateSteps(build, files, as(pairs));
    case "NamespaceTransformer":
      return withStep(build, renaming({ namespace: identityOf(config).namespace }, get(value, "unsetOnly") === true));
    case "PrefixSuffixTransformer":
    case "PrefixTransformer":
    case "SuffixTransformer":
      if (!only("metadata/name")) break;
      return applyLateSteps(build, files, as({ namePrefix: get(value, "prefix"), nameSuffix: get(value, "suffix") }));
    case "ImageTagTransformer":
    case "ReplicaCountTransformer":
    case "HashTransformer":
      return build;
  }
  const what = `the transformer ${kindOf(config)} in ${place.file ?? directory} is one that we can't run`;
  return withGap(build, { hides: "fatal", what });
}
