import { cached } from "@/lib/cached";
import { groupBy } from "@/lib/group-by";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { get, isMapping, listAt, mapStrings, type Path, put, same, textAt } from "@/lib/syntax/data";
import { joinPath } from "@/lib/syntax/path";
import { kindOf } from "./build/resource";
import { worldAt } from "./edit";
import { helmInput } from "./helm-input";
import type { Scope } from "./scope";
import { findSite, type Site } from "./site";
import type { RepoTree } from "./tree";
import { appliedAs, type Built, candidatesIn, reachOfAll, reachOfUnit } from "./unit";
import { unitsIn, type World } from "./world";

/** What a tree says of one stack, less what approvals write. The values are only for comparing. */
export interface Settings {
  manifest: unknown;
  source: unknown;
  variables: unknown[];
  /** Where most of that is written. */
  files: string[];
}

/** The stacks that a tree declares in the clusters that we see. */
export interface Declared {
  /** By key. Those that a chart renders are not among them. */
  stacks: Map<string, { stack: StackRef; dependsOn: StackRef[] }>;
  /** All that go into a build. */
  files: ReadonlySet<string>;
  settingsOf(stack: StackRef): Settings | null;
  /** What the ConfigMaps and Secrets of these names hold, in the stack's namespace. The stack may be declared elsewhere. */
  valuesOf(stack: StackRef, names: string[]): unknown;
}

const PARTS = ["manifest", "source", "variables"] as const;

export function differingParts(before: Settings | null | undefined, after: typeof before): (typeof PARTS)[number][] {
  return PARTS.filter((part) => !same(before?.[part], after?.[part]));
}

/** Most changes are only to code and notes, and building a large repository's manifests takes seconds. */
export function mayChangeManifests(paths: readonly string[]): boolean {
  return paths.some((path) => !/\.(tf|tofu|md)$/.test(path));
}

/** An approval's value, or a seal. */
const OURS = /\b(plan|replan|done|v1)-[\w.@+/-]{8,}/g;
/** What the API server takes. Anything else has a variable left in it, or never becomes a stack. */
const NAME = /^[a-z0-9.-]{1,253}$/;
const NAMES_NO_VALUES = ["sourceRef", "dependsOn", "writeOutputsToSecret"];
/** Also what makes a Secret of its own name, such as a SealedSecret. */
const HOLDS_VALUES = { kinds: ["ConfigMap", "Secret"], form: /^ConfigMap$|Secret$/ };
const SOURCES = { kinds: ["Repository", "Bucket"], form: /Repository$|^Bucket$/ };
const STACKS = { kinds: ["Terraform"], form: /^Terraform$/ };
type Sort = typeof STACKS;

const without = (value: unknown, ...paths: Path[]): unknown =>
  paths.reduce((rest, path) => put(rest, path, undefined), value);

function specOf({ resource }: Built): unknown {
  const spec = get(resource.value, "spec");
  // A hold is no change. Nor is an approval, but whether one is needed is.
  if (kindOf(resource) !== "Terraform") return put(spec, ["ref"], without(get(spec, "ref"), ["commit"]));
  return ["auto", "disable"].includes(textAt(spec, "approvePlan")) ? spec : without(spec, ["approvePlan"]);
}

function filesOf({ resource: { layers, levels } }: Built): string[] {
  return [...layers.map(({ place }) => place?.file), ...levels.map(({ file }) => file)].filter((file) => file != null);
}

function namesIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(namesIn);
  return isMapping(value) ? [textAt(value, "name"), ...Object.values(value).flatMap(namesIn)] : [];
}

/** We don't render charts, so all that goes into one counts. */
function chartInput(world: World, site: Site): unknown {
  const { view } = world;
  const folder = `${joinPath("", site.release?.live.chart ?? "")}/`;
  const files = site.release
    ? [...view.tree.entries.keys()].filter((file) => file.startsWith(folder))
    : [...reachOfUnit(view, site.unit)];
  return [helmInput(world, site).values, files.map((file) => [file, view.text(file)])];
}

const withoutApprovals = (value: unknown): unknown => mapStrings(value, (text) => text.replace(OURS, ""));

/** It builds a cluster once, when first asked, so that one stack costs little, and so does each of a large fleet. */
export function declaredIn(tree: RepoTree, where: Pick<Scope, "fleet" | "urls" | "branch">): Declared {
  const world = worldAt({ ...where, tree });
  const units = [...world.units.values()].filter(({ readsCopy }) => !readsCopy);
  const refOf = (one: Built): StackRef => ({ cluster: one.unit.cluster, ...appliedAs(one) });
  const builtIn = (cluster: string, { kinds, form }: Sort): Built[] =>
    (where.fleet.has(cluster) ? unitsIn(world, cluster) : [])
      .flatMap((unit) => candidatesIn(world.view, unit, { kinds }))
      .filter(({ resource }) => form.test(kindOf(resource)));
  const indexes = new Map<string, Map<string, Built[]>>();
  const byKeyIn = (cluster: string, sort: Sort): Map<string, Built[]> =>
    cached(indexes, `${sort.form} ${cluster}`, () => groupBy(builtIn(cluster, sort), (one) => stackKey(refOf(one))));
  const named = (ref: StackRef, sort: Sort): Built[] =>
    (ref.name !== "" && byKeyIn(ref.cluster, sort).get(stackKey(ref))) || [];
  const referred = (from: StackRef, reference: unknown): StackRef => ({
    cluster: from.cluster,
    namespace: textAt(reference, "namespace") || from.namespace,
    name: textAt(reference, "name"),
  });

  /** What the applier has for the variables that a part of an object uses. */
  function substituted(one: Built, part: unknown): { values: unknown[]; from: Built[] } {
    const { declaration, applier, home } = one.unit;
    const used = [...JSON.stringify(part ?? null).matchAll(/\$\{(\w+)/g)].map(([, name = ""]) => name);
    if (used.length === 0 || applier.kind !== "Kustomization") return { values: [], from: [] };
    const postBuild = declaration ? get(declaration.resource.value, "spec", "postBuild") : applier.postBuild;
    const holders = listAt(postBuild, "substituteFrom").flatMap((holder) =>
      named(referred({ ...applier, cluster: home }, holder), HOLDS_VALUES),
    );
    const tables = holders.flatMap(({ resource: { value } }) => [
      get(value, "data"),
      get(value, "stringData"),
      get(value, "spec", "encryptedData"),
    ]);
    const values = used.map((name) =>
      [get(postBuild, "substitute"), ...tables].flatMap((table) => get(table, name) ?? []),
    );
    return { values, from: declaration ? [declaration, ...holders] : holders };
  }

  function held(stack: StackRef, names: string[]): { values: unknown[]; from: Built[] } {
    const holders = [...new Set(names)].flatMap((name) => named({ ...stack, name }, HOLDS_VALUES));
    const all = holders.map((holder) => {
      const content = without(holder.resource.value, ["metadata"]);
      const { values, from } = substituted(holder, content);
      return { values: [content, values], from: [holder, ...from] };
    });
    return { values: all.map(({ values }) => values), from: all.flatMap(({ from }) => from) };
  }

  function settingsOf(stack: StackRef): Settings | null {
    const [exact] = named(stack, STACKS);
    const found = exact ? null : findSite(world, stack);
    const site = found?.ok ? found.value : null;
    const own = exact ?? site?.manifest ?? site?.release?.built;
    const chart = site && !site.manifest ? withoutApprovals(chartInput(world, site)) : null;
    if (!own)
      return site && { manifest: chart, source: null, variables: [], files: [...reachOfUnit(world.view, site.unit)] };

    const spec = specOf(own);
    const sources = named(referred(stack, get(spec, "sourceRef")), SOURCES);
    const variables = held(stack, namesIn(without(spec, ...NAMES_NO_VALUES.map((key) => [key]))));
    const { values, from } = substituted(own, spec);
    return {
      manifest: [chart ? withoutApprovals(spec) : spec, chart, values],
      source: sources.map(specOf),
      variables: variables.values,
      files: [own, ...sources, ...variables.from, ...from].flatMap(filesOf),
    };
  }

  function allStacks(): Declared["stacks"] {
    const stacks = [...new Set(units.map(({ cluster }) => cluster))]
      .flatMap((cluster) => builtIn(cluster, STACKS))
      .map((one) => ({ stack: refOf(one), above: listAt(one.resource.value, "spec", "dependsOn") }))
      .filter(({ stack }) => NAME.test(stack.namespace) && NAME.test(stack.name))
      .map(({ stack, above }) => ({ stack, dependsOn: above.map((other) => referred(stack, other)) }));
    return new Map(stacks.map((one) => [stackKey(one.stack), one]));
  }

  let stacks: Declared["stacks"] | undefined;
  let files: Declared["files"] | undefined;
  return {
    get stacks() {
      return (stacks ??= allStacks());
    },
    get files() {
      return (files ??= reachOfAll(world.view, units));
    },
    settingsOf,
    valuesOf: (stack, names) => held(stack, names).values,
  };
}
