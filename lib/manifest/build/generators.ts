import { get, listAt, mappingAt, merge, put, same, textAt, textsAt } from "@/lib/syntax/data";
import { nameOf } from "../view";
import type { Files } from "./files";
import { firstDocument, loadText, together, withStep } from "./load";
import { objectsIn } from "./query";
import { changed, identityOf, kindOf, newResource, within } from "./resource";
import type { Build, Layer, Place, Resource } from "./resource";

/** Stands for the objects of a Helm chart, which we can't render: all that we know of them is the values. */
export const HELM_VALUES = "HelmValues";

export interface Values {
  value: unknown;
  place: Place | null;
}

export function helmValues(name: string, sources: readonly Values[]): Resource {
  return sources.reduce(
    (resource, { value, place }) => {
      const merged = merge(get(resource.value, "values"), mappingAt(value));
      return changed(resource, put(resource.value, ["values"], merged), { at: ["values"], value, place, wide: false });
    },
    newResource({ kind: HELM_VALUES, metadata: { name }, values: {} }, null),
  );
}

export function valuesFile(files: Files, directory: string, reference: string): Values[] {
  const loaded = loadText(files, directory, reference);
  return "text" in loaded ? [{ value: firstDocument(loaded.text), place: within(loaded.place, { document: 0 }) }] : [];
}

/** Adds what a kustomization generates. The hash that kustomize puts after a name is left off. */
export function generate(
  loaded: Build,
  files: Files,
  { directory, spec, place }: { directory: string; spec: unknown; place: Place },
): Build {
  let build = loaded;
  let made: Resource[] = [];
  const all = (): Build => (made.length === 0 ? build : together([build, { resources: made }]));
  for (const [key, kind] of Object.entries({ configMapGenerator: "ConfigMap", secretGenerator: "Secret" })) {
    for (const generator of listAt(spec, key)) {
      const name = textAt(generator, "name");
      const isEarlier = (resource: Resource): boolean =>
        kindOf(resource) === kind && [identityOf(resource), ...resource.formerly].some((id) => id.name === name);
      const behavior = textAt(generator, "behavior");
      const field = kind === "Secret" ? "stringData" : "data";
      const layers = generatedData(files, directory, generator, field);
      const fill = (base: Resource): Resource => {
        const start = behavior === "replace" ? put(base.value, [field], {}) : base.value;
        const value = layers.reduce((object, layer) => put(object, layer.at, layer.value), start);
        return changed(base, value, ...layers);
      };
      const earlier =
        (behavior === "merge" || behavior === "replace") &&
        objectsIn(files.view, all(), { kinds: [kind], words: [name] }).resources.find(isEarlier);
      if (!earlier) {
        const metadata = { name, namespace: textAt(generator, "namespace") };
        made = [...made, fill(newResource({ apiVersion: "v1", kind, metadata }, null))];
        continue;
      }
      const key = JSON.stringify([earlier.value, behavior, layers.map(({ at, value }) => [at, value])]);
      build = withStep(all(), {
        ...{ key, kinds: [kind], mayWrite: (word) => key.includes(word) },
        apply: (resource) => (isEarlier(resource) && same(resource.value, earlier.value) ? fill(resource) : resource),
      });
      made = [];
    }
  }

  const charts = listAt(spec, "helmCharts").map((chart, index) =>
    helmValues(textAt(chart, "releaseName") || textAt(chart, "name"), [
      ...valuesFile(files, directory, textAt(chart, "valuesFile")),
      { value: get(chart, "valuesInline"), place: within(place, "helmCharts", index, "valuesInline") },
      ...textsAt(chart, "additionalValuesFiles").flatMap((reference) => valuesFile(files, directory, reference)),
    ]),
  );
  made = [...made, ...charts];
  return all();
}

function generatedData(files: Files, directory: string, generator: unknown, field: string): Layer[] {
  const lines = [...textsAt(generator, "envs"), textAt(generator, "env")].flatMap((reference) => {
    const loaded = loadText(files, directory, reference);
    return "text" in loaded ? loaded.text.split(/\r?\n/) : [];
  });
  const pairs = [...lines, ...textsAt(generator, "literals")].flatMap((line) => {
    const [, key, value] = /^\s*([\w.-]+)=(.*)$/s.exec(line) ?? [];
    return key === undefined ? [] : [{ at: [field, key], value, place: null, wide: false }];
  });
  const whole = textsAt(generator, "files").flatMap((entry) => {
    const reference = entry.slice(entry.indexOf("=") + 1);
    const key = entry.includes("=") ? entry.slice(0, entry.indexOf("=")) : nameOf(entry);
    const loaded = loadText(files, directory, reference);
    return "text" in loaded ? [{ at: [field, key], value: loaded.text, place: loaded.place, wide: false }] : [];
  });
  return [...pairs, ...whole];
}
