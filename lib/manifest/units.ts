import { findApplier } from "./applier";
import { APPROVALS_NAME } from "./approvals-branch/names";
import { copiesOf, generatorsOf } from "./artifact-generator";
import type { CopyRule } from "./build/assembly";
import { loadFile } from "./build/load";
import { pathOf, type Recipe } from "./build/recipe";
import { filtersIn } from "./build/files";
import { overrideFiles } from "./build/overrides";
import { identityOf, kindOf } from "./build/resource";
import { isTemplate } from "./build/variables";
import { get, listAt, mappingAt, textAt, type Mapping, type Path } from "@/lib/syntax/data";
import { clusterIndex, findLiveSource } from "./fleet";
import { idOf, toKustomization, toLiveObject } from "./live";
import type { LiveApplication, LiveApplier, LiveKustomization, LiveSource, ObjectRef } from "./live";
import type { Overlay } from "./live-specs";
import { branchOfRef, branchOfTarget } from "./followed-branch";
import { isThisTree, mayBeThisRepository, type Scope } from "./scope";
import { spellingsOf } from "./sieve";
import { manifestFile, type Built, type Unit } from "./unit";
import { nameOf, type View } from "./view";

export type Placed = Pick<Unit, "applier" | "home" | "isLive" | "declaration">;

export function unitKey(home: string, applier: LiveApplier): string {
  return `${home} ${idOf(applier)}`;
}

/** It reads the approvals branch, which shares no file with this one, whatever its path is called. */
function bringsApprovals({ name, uses: [source] }: LiveApplier): boolean {
  return name === APPROVALS_NAME && source?.name.startsWith(APPROVALS_NAME) === true;
}

/** The unit of an applier, or null if it builds nothing from this tree. */
export function toUnit(view: View, scope: Scope, placed: Placed): Unit | null {
  const { applier, home, isLive, declaration } = placed;
  if (bringsApprovals(applier)) return null;
  const recipesOf = (orCopy: boolean): Recipe[] =>
    applier.kind === "Kustomization"
      ? fluxRecipes(view, scope, applier, placed, orCopy)
      : argoRecipes(view, scope, applier, declaration, orCopy);
  const direct = recipesOf(false);
  const readsCopy = direct.length === 0;
  // Only its owner knows whether our commits are ever carried to the copy.
  if (readsCopy && statedReads(view, scope, placed) !== null) return null;
  const recipes = readsCopy ? recipesOf(true).filter((recipe) => hasFolderHere(view, recipe)) : direct;
  if (recipes.length === 0) return null;
  const file = (declaration && manifestFile(declaration)) ?? (home.startsWith("?") ? home.slice(1) : "Git");
  const where = isLive ? home && ` in ${home}` : ` from ${file}`;
  const name = applier.namespace === "" ? `${applier.kind} ${applier.name}` : idOf(applier);
  return {
    ...placed,
    key: unitKey(home, applier),
    label: name + where,
    cluster: destinationOf(scope, placed),
    readsCopy,
    recipes,
  };
}

/** What the owner of an applier, or of its source, says that it reads. */
export function statedReads(
  view: View,
  scope: Scope,
  { applier, home, declaration }: Omit<Placed, "isLive">,
): string | null {
  if (bringsApprovals(applier)) return "none";
  const [ref] = applier.uses;
  const file = declaration && manifestFile(declaration);
  return applier.reads ?? (ref && sourceAt({ view, scope, home, file }, ref)?.reads) ?? null;
}

/** Where an object is: the cluster that it runs in, and its manifest if we have one. */
export interface Whereabouts {
  view: View;
  scope: Scope;
  home: string;
  file: string | null;
}

export function sourceAt({ view, scope, home, file }: Whereabouts, ref: ObjectRef): LiveSource | undefined {
  const isWritten = file !== null && ref.kind === "GitRepository";
  return findLiveSource(scope.fleet, home, ref) ?? (isWritten ? nearestSource(view, scope, ref.name, file) : undefined);
}

/** Every artifact has a root, so only a path below it suggests a copy of this tree. */
function hasFolderHere(view: View, recipe: Recipe): boolean {
  const found = view.find("", pathOf(recipe) ?? "");
  return found.kind === "directory" && found.path !== "";
}

/** A kustomization or file that nothing we know of applies. We take it that a cluster we don't see does. */
export function entryUnit(path: string, cluster: string): Unit {
  const applier = toKustomization({ metadata: { name: `./${path}` }, spec: { path } });
  const { overlay } = applier;
  return {
    ...{ key: unitKey(cluster, applier), label: `whatever applies ./${path}`, home: cluster, cluster, applier },
    ...{ isLive: false, readsCopy: false, declaration: null, recipes: [{ tool: "flux", path, overlay, artifact: {} }] },
  };
}

function destinationOf({ fleet }: Scope, { applier, home }: Placed): string {
  const remote = applier.kind === "Kustomization" ? applier.remote : applier.destination.cluster;
  if (remote === "") return home;
  const isAppliedIn = (cluster: string): boolean =>
    applier.inventory.some((id) => {
      const object = clusterIndex(fleet, cluster).byId.get(id);
      const applied = object && findApplier(object, cluster, fleet);
      return applied?.ok === true && applied.value.applier === applier;
    });
  return [...fleet.keys()].find(isAppliedIn) ?? (fleet.has(remote) ? remote : `?${remote}`);
}

function fluxRecipes(
  view: View,
  scope: Scope,
  applier: LiveKustomization,
  { home, declaration }: Placed,
  orCopy: boolean,
): Recipe[] {
  const [ref] = applier.uses;
  if (ref === undefined || isTemplate(applier.path)) return [];
  const overlay = withPatchesInGit(applier.overlay, declaration, ["spec"]);
  const copies = orCopy ? [] : copyRules(view, scope, home, ref);
  if (copies.some(({ source }) => source)) return [{ tool: "flux", path: applier.path, overlay, artifact: {}, copies }];
  if (ref.kind !== "GitRepository") return orCopy ? [{ tool: "flux", path: applier.path, overlay, artifact: {} }] : [];
  const source = sourceAt({ view, scope, home, file: declaration && manifestFile(declaration) }, ref);
  if (!source && !declaration) return [];
  if (source && !(orCopy ? mayBeThisRepository(scope, source.url) : followsTree(scope, source))) return [];
  return [{ tool: "flux", path: applier.path, overlay, artifact: filtersIn(source?.spec ?? {}) }];
}

/** What a GitRepository leaves out of this tree, or null unless each of our commits reaches it. */
export function filtersOf(scope: Scope, home: string, ref: ObjectRef): Mapping | null {
  const source = findLiveSource(scope.fleet, home, ref);
  if (source?.kind !== "GitRepository" || !followsTree(scope, source)) return null;
  const isFixed = branchOfRef(source.spec.ref) === null || textAt(source.spec, "ref", "commit") !== "";
  return isFixed || source.copies.length > 0 ? null : filtersIn(source.spec);
}

/** How the one live generator of an ExternalArtifact makes it. */
function copyRules(view: View, scope: Scope, home: string, ref: ObjectRef): CopyRule[] {
  const makers = generatorsOf(scope.fleet, home, ref)
    .filter(({ pathPattern }) => !pathPattern || filtersOf(scope, home, pathPattern.source))
    .map((generator) => copiesOf(view, generator).filter(({ artifact }) => artifact === ref.name))
    .filter((copies) => copies.length > 0);
  return (makers.length === 1 ? makers.flat() : []).map(({ from, to, exclude, strategy, source }) => ({
    ...{ from, to, exclude, strategy },
    source: filtersOf(scope, home, source),
  }));
}

function followsTree(scope: Scope, { url, spec }: LiveSource): boolean {
  const branch = branchOfRef(spec.ref);
  // A source that is fixed to a commit or a tag is counted: it gets the edit once that moves on.
  return isTemplate(url) || isThisTree(scope, url, isTemplate(branch ?? "") ? null : branch);
}

/** For a cluster that we don't see: the GitRepository of that name which is written closest to `file`. */
function nearestSource(view: View, scope: Scope, name: string, file: string): LiveSource | undefined {
  const written = view.remember("sources", () =>
    filesMentioning(view, /kind["']?:\s*["']?GitRepository/).flatMap((path) =>
      loadFile(view, path)
        .resources.filter((resource) => kindOf(resource) === "GitRepository" && get(resource.value, "spec", "url"))
        .map((resource) => ({ path, resource })),
    ),
  );
  const parts = file.split("/");
  const closeness = (path: string): number => path.split("/").findIndex((part, index) => part !== parts[index]) >>> 0;
  const [nearest] = written
    .filter(({ resource }) => identityOf(resource).name === name)
    .sort((a, b) => closeness(b.path) - closeness(a.path));
  const source = toLiveObject(nearest?.resource.value);
  if (source?.kind !== "GitRepository") return undefined;
  // `flux bootstrap` writes into the repository that it names, whatever address it knows it by.
  return nameOf(nearest?.path ?? "") === "gotk-sync.yaml" ? { ...source, url: scope.urls[0] ?? "" } : source;
}

/** Of the tree as it came: no edit of ours adds an applier, or a source that one reads. */
export function filesMentioning(view: View, pattern: RegExp): string[] {
  return view.fromPaths(`files ${pattern.source}`, (path) =>
    /\.(ya?ml|json)$/.test(path) && spellingsOf(view.tree.read(path) ?? "").some((text) => pattern.test(text))
      ? [path]
      : [],
  );
}

function argoRecipes(
  view: View,
  scope: Scope,
  applier: LiveApplication,
  declaration: Built | null,
  orCopy: boolean,
): Recipe[] {
  const { sources } = applier;
  const isHere = ({ url, targetRevision, chart }: (typeof sources)[number]): boolean => {
    if (orCopy) return !chart && (isTemplate(url) || url.startsWith("oci://") || mayBeThisRepository(scope, url));
    const target = branchOfTarget(isTemplate(targetRevision) ? "" : targetRevision);
    return !chart && target !== "fixed" && (isTemplate(url) || isThisTree(scope, url, target.branch));
  };
  const refs = sources.filter((source) => source.ref !== "" && isHere(source)).map(({ ref }) => ref);
  const isList = listAt(declaration?.resource.value, "spec", "sources").length > 0;

  return sources.flatMap((source, index): Recipe[] => {
    const at = isList || sources.length > 1 ? ["spec", "sources", index] : ["spec", "source"];
    const helm = get(declaration?.resource.value, ...at, "helm");
    const hasFiles = isHere(source) && source.path !== null && !isTemplate(source.path);
    const hasValues =
      helm !== undefined || source.valueFiles.some((file) => refs.some((ref) => file.startsWith(`$${ref}/`)));
    if (!hasFiles && !hasValues) return [];
    const overlay = withPatchesInGit(source.overlay, declaration, [...at, "kustomize"]);
    const path = hasFiles ? source.path : null;
    const overrides = path === null ? [] : overrideFiles(view, path, applier);
    // Without them, Applications that build the same share a recipe.
    const variables = overrides.length > 0 ? applier.variables : {};
    return [{ tool: "argo", source: { ...source, overlay, path }, at, helm, refs, overrides, variables }];
  });
}

/** Git's patches are ahead of the live ones, and are what we can edit. Only the cluster knows a templated target. */
function withPatchesInGit(overlay: Overlay, declaration: Built | null, at: Path): Overlay {
  if (declaration === null) return overlay;
  const patches = listAt(declaration.resource.value, ...at, "patches").map((entry, index): Mapping => {
    const live = overlay.patches[index]?.target;
    const isTemplated = ["name", "namespace"].some((key) => isTemplate(textAt(entry, "target", key)));
    return isTemplated && live ? { ...mappingAt(entry), target: live } : mappingAt(entry);
  });
  return { ...overlay, patches };
}
