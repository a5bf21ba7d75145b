import { loadFile } from "./build/load";
import { identityOf, kindOf, type Resource } from "./build/resource";
import { isTemplate, substitute } from "./build/variables";
import { mappingAt, put, textAt } from "@/lib/syntax/data";
import { builtBy, type Unit } from "./unit";
import { parentOf, type View } from "./view";

/** Where a cluster's folder has no kustomization, each of its files is an entry of its own. */
function objectsAround(view: View, unit: Unit): readonly Resource[] {
  const entry = unit.applier.kind === "Kustomization" && !unit.isLive ? view.find("", unit.applier.path) : null;
  if (unit.declaration !== null || entry?.kind !== "file")
    return builtBy(view, unit, "ConfigMap").map(({ resource }) => resource);
  const files = view.children(parentOf(entry.path)).filter((file) => /\.ya?ml$/.test(file));
  return files.flatMap((file) => loadFile(view, file).resources);
}

/** Fills in a Kustomization's path from the ConfigMaps that its parents name and apply: a cluster's name is often there. */
export function withPathFilled(view: View, parent: Unit, kustomization: unknown): unknown {
  const path = textAt(kustomization, "spec", "path");
  if (!isTemplate(path)) return kustomization;
  const parents = [parent];
  for (const { declaration } of parents) if (declaration) parents.push(declaration.unit);
  const maps = parents
    .flatMap((unit) => objectsAround(view, unit))
    .filter((resource) => kindOf(resource) === "ConfigMap");

  const filled = parents.reduce((current, { applier }) => {
    const sources = applier.kind === "Kustomization" ? (applier.postBuild?.substituteFrom ?? []) : [];
    const variables = sources.flatMap(({ kind, name }) => {
      const found = maps.find((map) => kindOf(map) === kind && identityOf(map).name === name);
      return Object.entries(mappingAt(found?.value, "data")).map(([key, value]) => [key, String(value)] as const);
    });
    return substitute(current, Object.fromEntries(variables), () => false);
  }, path);
  return put(kustomization, ["spec", "path"], filled);
}
