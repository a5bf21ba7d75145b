import { HELM_VALUES } from "./build/generators";
import { firstDocument } from "./build/load";
import { identityOf, kindOf } from "./build/resource";
import { get, isMapping, listAt, mappingAt, merge, put, textAt } from "@/lib/syntax/data";
import { findLiveSource } from "./fleet";
import { idOf, toLiveObject, type LiveObject } from "./live";
import { branchOfRef } from "./followed-branch";
import { isThisTree } from "./scope";
import type { Site } from "./site";
import { appliedAs, type Built, builtBy, candidatesIn, mentions } from "./unit";
import { asApplied, findInCluster, type World } from "./world";
import { nameBuilt } from "./write";

/** The values that a stack's chart gets, and what brings them. */
export interface HelmInput {
  values: unknown;
  carriers: Built[];
  /** The values files that source-controller packs with a chart from this tree. */
  chartFiles: string[];
}

export function helmInput(world: World, { stack, unit, release }: Site): HelmInput {
  if (release === null) {
    const carriers = builtBy(world.view, unit, HELM_VALUES);
    return { values: carriers.map(({ resource }) => resource.value), carriers, chartFiles: [] };
  }

  const spec = get(release.built.resource.value, "spec");
  const carriers = [release.built];
  const chartFiles = chartFilesOf(world, stack.cluster, release.live);
  const defaults = chartFiles.map((file) => mappingAt(firstDocument(world.view.text(file)))).reduce<unknown>(merge, {});
  let inline: unknown = mappingAt(spec, "values");
  let values: unknown = {};
  for (const from of listAt(spec, "valuesFrom")) {
    const built = findValuesObject(world, release.built, from);
    if (!built) continue;
    carriers.push(built);
    const key = textAt(from, "valuesKey") || "values.yaml";
    const text = textAt(built.resource.value, kindOf(built.resource) === "Secret" ? "stringData" : "data", key);
    const targetPath = textAt(from, "targetPath");
    if (targetPath === "") {
      values = merge(values, mappingAt(firstDocument(text)));
      continue;
    }
    const path = targetPath.split(".");
    if (beatsInline(path, inline, values)) inline = put(inline, path, text);
    values = put(merge(values, inline), path, text);
  }
  return { values: merge(merge(defaults, values), inline), carriers, chartFiles };
}

/**
 * helm-controller's manual says that a `targetPath` always overrides `spec.values`. It does so only inside a mapping of
 * those that no earlier reference has, and an earlier `targetPath` has them all.
 */
function beatsInline(path: string[], inline: unknown, earlier: unknown): boolean {
  const parents = path.map((_, length) => path.slice(0, length));
  return parents.some((parent) => isMapping(get(inline, ...parent)) && !isMapping(get(earlier, ...parent)));
}

/** A source that we can't see is taken to be this tree only where that makes us more careful. */
function chartFilesOf({ view, scope }: World, cluster: string, release: LiveObject | null, ifUnseen = false): string[] {
  if (release?.kind !== "HelmRelease" || release.uses[0]?.kind !== "GitRepository") return [];
  const source = findLiveSource(scope.fleet, cluster, release.uses[0]);
  const branch = source && !get(source.spec, "ref", "commit") ? branchOfRef(source.spec.ref) : null;
  const isHere = source ? branch !== null && isThisTree(scope, source.url, branch) : ifUnseen;
  const found = isHere ? release.valuesFiles.map((file) => view.find("", file)) : [];
  return found.flatMap((file) => (file.kind === "file" ? [file.path] : []));
}

export function findValuesObject(world: World, release: Built, from: unknown): Built | undefined {
  const { unit } = release;
  const ref = { kind: textAt(from, "kind"), name: textAt(from, "name"), namespace: appliedAs(release).namespace };
  // Where kustomize renames the ConfigMap, it renames the reference along with it.
  const renamed = candidatesIn(world.view, unit, { kinds: [ref.kind], words: [ref.name] }).find(
    ({ resource }) => kindOf(resource) === ref.kind && resource.formerly.some(({ name }) => name === ref.name),
  );
  return findInCluster(world, unit.cluster, ref) ?? renamed;
}

/** Other HelmReleases, in Git or in a cluster, that take values from the same ConfigMap, Secret or chart file. */
export function otherReleases(
  world: World,
  { stack, release }: Pick<Site, "release"> & { stack: { cluster: string } },
  carrier: Built | string,
): string[] {
  if (release === null || carrier === release.built) return [];
  const { view, scope } = world;

  const readsInGit = (other: Built): boolean =>
    typeof carrier === "string"
      ? chartFilesOf(world, other.unit.cluster, toLiveObject(asApplied(other)), true).includes(carrier)
      : listAt(other.resource.value, "spec", "valuesFrom").some(
          (from) =>
            other.unit.cluster === carrier.unit.cluster &&
            findValuesObject(world, other, from)?.resource === carrier.resource,
        );
  const inGit = [...world.units.values()]
    .filter((unit) => !unit.readsCopy && mentions(view, unit, "HelmRelease"))
    .flatMap((unit) => builtBy(view, unit, "HelmRelease"))
    .filter(({ unit, resource }) => unit.key !== release.built.unit.key || resource !== release.built.resource)
    .filter(readsInGit);

  const readsLive = (other: LiveObject, cluster: string): boolean => {
    if (other.kind !== "HelmRelease" || other === release.live) return false;
    if (typeof carrier === "string") return chartFilesOf(world, cluster, other).includes(carrier);
    const wanted = { kind: kindOf(carrier.resource), name: identityOf(carrier.resource).name };
    const isBeside = cluster === stack.cluster && other.namespace === release.live.namespace;
    return isBeside && other.valuesFrom.some(({ kind, name }) => kind === wanted.kind && name === wanted.name);
  };
  const live = [...scope.fleet].flatMap(([cluster, objects]) => objects.filter((other) => readsLive(other, cluster)));
  return [...inGit.map((other) => `${nameBuilt(other)} of ${other.unit.label}`), ...live.map(idOf)];
}
