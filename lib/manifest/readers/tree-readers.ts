import { joinPath } from "@/lib/syntax/path";
import { generatorsIn } from "../artifact-generator";
import { KUSTOMIZATION_FILES } from "../build/files";
import { readResources } from "../build/resource";
import { chartOf } from "../chart";
import { escapeRegExp, get, groupOf, listAt, textAt } from "@/lib/syntax/data";
import { clusterIndex } from "../fleet";
import { isGuess, namesCluster } from "../guess";
import { toLiveObject, type LiveObject } from "../live";
import { pathOf } from "../build/recipe";
import { repositoryKey } from "../repo-url";
import type { Scope } from "../scope";
import { reachOfUnit, type Unit } from "../unit";
import type { Whereabouts } from "../units";
import { isHidden, nameOf, type View } from "../view";
import type { World } from "../world";
import { parseValues } from "../yaml/parse";
import { targetsOtherCluster } from "./appliers";
import { withDependencies, type Install } from "./charts";
import { copiedPaths } from "./generators";
import { appliedByCommands, mayDeliver, mentionedIn, OTHER_SOURCE, PIPELINE } from "./mentions";
import { importedBy, reachedBy } from "./references";
import { ANYTHING, type Reader } from "./reader";
import { readerOf, statedIn } from "./stated";
import { isEvaluated, LOCAL_CLUSTER, MENTIONS_APPLIER, stampedByObject, stampedByText } from "./templates";
import type { Stamped } from "./templates";

const MANIFEST = /\.(ya?ml|json)$|(^|\/)Kustomization$/;
const PROGRAM = /\.(jsonnet|libsonnet|cue)$/;
const TEMPLATE = /\.(tpl|gotmpl)$/;
/** These make their appliers in the cluster that they are in. Plain values have no kind. */
const LOCAL_KINDS = ["ResourceSet", "FluxInstance", "HelmRelease", "Application", "Kustomization", ""];

/** What these hold is for the cluster that they are in, unless it is an applier's whole manifest. */
const SETTINGS_KINDS = ["ConfigMap", "Secret", "HelmChart"];

/** Whether whatever is stamped out in this cluster is among the live appliers, or stays in the cluster. */
function isSeenLive({ scope: { fleet, isPartial } }: World, cluster: string | null, { mayLeave }: Stamped): boolean {
  if (cluster === null || !fleet.has(cluster)) return false;
  return !mayLeave || (!isPartial && clusterIndex(fleet, cluster).appliers.some(targetsOtherCluster));
}

function startsOf({ recipes }: Unit): (string | null)[] {
  return recipes.map((recipe) => joinPath("", pathOf(recipe) ?? "/"));
}

/** A file that is applied by hand, as a FluxInstance often is, is the cluster's that we know to apply each of its paths. */
function isBootstrapOfLive({ units, roots, scope }: World, file: string, { paths, mayLeave }: Stamped): boolean {
  const isApplied = (path: string): boolean =>
    [...units.values()].some((unit) => unit.isLive && startsOf(unit).includes(path) && !isGuess(unit, [file]));
  const entries = roots.filter((root) => !root.isLive && scope.fleet.has(root.home));
  const isBesideEntry = (path: string): boolean =>
    file.startsWith(`${path}/`) && entries.flatMap(startsOf).some((start) => `${start}/`.startsWith(`${path}/`));
  return !mayLeave && paths.every((path) => isApplied(path) || isBesideEntry(path));
}

/** The last resort, for a text that we can't make out: it may apply any path in it that is not a seen cluster's own. */
function mentionReaders(world: World, file: string, label: string, stated: string | null, named: string[]): Reader[] {
  const isOwn = (path: string): boolean =>
    [...world.scope.fleet.keys()].some((cluster) => namesCluster(path, cluster)) ||
    [...world.units.values()].some(
      (unit) => unit.isLive && unit.applier.name === "flux-system" && startsOf(unit).includes(path),
    ) ||
    isBootstrapOfLive(world, file, { paths: [path], mayLeave: false });
  const paths = named.filter((path) => !isOwn(path));
  return paths.length > 0 ? [{ ...readerOf(label, stated, paths), isDirect: true }] : [];
}

/** An object's values, one on each line, with the texts that it holds laid open. */
function linesOf(value: unknown, key: string = ""): string {
  if (typeof value !== "object" || value === null) return `${key}: ${String(value)}`;
  return Object.entries(value)
    .map(([name, inner]) => linesOf(inner, Array.isArray(value) ? key : name))
    .join("\n");
}

/** A generator that runs in a cluster that we see counts as the cluster has it. */
function unseenCopies(at: Whereabouts, object: unknown): string[] {
  const written = toLiveObject(object);
  if (written?.kind !== "ArtifactGenerator") return [];
  const isIt = ({ name, namespace }: LiveObject): boolean =>
    name === written.name && [namespace, ""].includes(written.namespace);
  return generatorsIn(at.scope.fleet, at.home).some(isIt) ? [] : copiedPaths(at, written.copies);
}

function templateReaders(world: World, file: string, text: string, chart: string, installs: Install[]): Reader[] {
  const { view, scope } = world;
  const stamped = stampedByText({ view, scope, home: "?", file }, text, false);
  const users = installs.filter((install) => withDependencies(view, install.chart).has(chart));
  if (users.length === 0)
    return isBootstrapOfLive(world, file, stamped) ? [] : [readerOf(file, statedIn(text), stamped.paths)];
  return users
    .filter(({ cluster }) => !isSeenLive(world, cluster, stamped))
    .map(({ label, stated }) => readerOf(`the chart of ${label}`, stated ?? statedIn(text), stamped.paths));
}

/** `clusters` are those that we know to get the file. */
function objectReaders(world: World, file: string, object: unknown, clusters: string[]): Reader[] {
  const { view, scope } = world;
  const kind = textAt(object, "kind");
  const label = kind === "" ? file : `${kind} ${textAt(object, "metadata", "name")} from ${file}`;
  const stated =
    statedIn(JSON.stringify(get(object, "metadata", "annotations") ?? "")) ??
    (kind === "" ? statedIn(view.text(file) ?? "") : null);
  // An Application's chart may make Applications from its values.
  const helms = [get(object, "spec", "source"), ...listAt(object, "spec", "sources")].map((one) => get(one, "helm"));
  const charts = helms.flatMap((helm) => [get(helm, "valuesObject"), parseValues(textAt(helm, "values"))]);
  const inValues = helms.map((helm) => get(helm, "parameters"));
  // A Backstage catalog only describes the repository.
  const text = groupOf(object) === "backstage.io" ? "" : linesOf(isEvaluated(object) ? inValues : object);
  const mentioned = mentionedIn(view, scope, file, text, kind !== "");
  return (clusters.length > 0 ? clusters : ["?"]).flatMap((home) => {
    const at = { view, scope, home, file };
    const stamped = stampedByObject(at, isEvaluated(object) ? charts : object);
    const elsewhere = get(object, "spec", "kubeConfig") ?? get(object, "spec", "destination");
    const stays =
      LOCAL_KINDS.includes(kind) && (elsewhere === undefined || LOCAL_CLUSTER.test(JSON.stringify(elsewhere)));
    const isSeen =
      stays &&
      (scope.fleet.has(home)
        ? isSeenLive(world, home, stamped)
        : kind !== "ResourceSet" && isBootstrapOfLive(world, file, stamped));
    const paths = [...(isSeen ? [] : stamped.paths), ...unseenCopies(at, object)];
    const isMadeOut = stamped.paths.length > 0 || (scope.fleet.has(home) && (stays || SETTINGS_KINDS.includes(kind)));
    return [
      readerOf(label, paths.length > 0 ? stated : null, paths),
      ...mentionReaders(world, file, label, stated, isMadeOut ? [] : mentioned),
    ];
  });
}

/** A file that may lead to others. Its text is undefined if it can't be read. */
interface Lead {
  file: string;
  text: string | undefined;
  /** The paths that it takes in by itself. */
  named: string[];
  /** The paths that its commands apply. */
  applied: string[];
  mayPointHere: boolean;
}

function leadsIn(view: View, scope: Scope): Lead[] {
  const names = scope.urls.map((url) => escapeRegExp(nameOf(repositoryKey(url))));
  const pointsHere = new RegExp(`repoURL|GitRepository|[/:](${names.join("|")})\\b|${MENTIONS_APPLIER.source}`, "i");
  return view.fromPaths(`leads ${scope.urls.join()}`, (file): Lead[] => {
    if (
      view.tree.entries.get(file) !== "file" ||
      ![MANIFEST, PROGRAM, TEMPLATE, OTHER_SOURCE].some((form) => form.test(file))
    )
      return [];
    const text = view.tree.read(file);
    if (text === undefined)
      return /\.ya?ml$/.test(file) ? [{ file, text, named: [], applied: [], mayPointHere: true }] : [];
    const imported = PROGRAM.test(file) ? importedBy(view, file, text) : [];
    const named = KUSTOMIZATION_FILES.includes(nameOf(file)) ? reachedBy(view, scope, file, text) : imported;
    const delivers = mayDeliver(file, text);
    const applied = delivers ? appliedByCommands(view, scope, file, text) : [];
    const mayPointHere = delivers || pointsHere.test(text);
    return mayPointHere || named.length > 0 ? [{ file, text, named, applied, mayPointHere }] : [];
  });
}

function stampingReaders(world: World, { file, text }: Lead, clusters: string[], installs: Install[]): Reader[] {
  const { view, scope } = world;
  // A cluster that we see has as live appliers whatever it could make of the file.
  const isOnlyInSeen = clusters.length > 0 && clusters.every((cluster) => scope.fleet.has(cluster));
  if (text === undefined) {
    const remedy = "It is too large, or not UTF-8. Fix that, or move it into a hidden folder if nothing applies it.";
    return isOnlyInSeen ? [] : [{ label: file, paths: [ANYTHING], remedy }];
  }
  const chart = chartOf(view, file);
  // A template may take its API version from a value or a helper.
  const makesApplier =
    MENTIONS_APPLIER.test(text) || /^kind: (Application|Kustomization)\b[^]*\b(repoURL|sourceRef):/m.test(text);
  if (chart !== null) return makesApplier ? templateReaders(world, file, text, chart, installs) : [];
  const objects = MANIFEST.test(file) ? readResources(text, { file, steps: [] }) : null;
  if (objects?.length) {
    // A kustomization's patches are evaluated, and the values of its charts are not.
    const isKustomization = KUSTOMIZATION_FILES.includes(nameOf(file));
    const values = objects.map(({ value }) => (isKustomization ? { values: get(value, "helmCharts") } : value));
    return values.flatMap((object) => objectReaders(world, file, object, clusters));
  }
  if (isOnlyInSeen) return [];
  if (OTHER_SOURCE.test(file) || !(makesApplier || text.includes("repoURL"))) {
    const mentioned = mentionedIn(view, scope, file, text, PROGRAM.test(file));
    return mentionReaders(world, file, file, statedIn(text), mentioned);
  }
  const { paths } = stampedByText({ view, scope, home: "?", file }, text, PROGRAM.test(file));
  return [readerOf(file, statedIn(text), paths)];
}

/** What the files of the tree may read, beyond the appliers that are written out in them. */
export function treeReaders(world: World, installs: Install[]): Reader[] {
  const { view, scope, units } = world;
  const leads = leadsIn(view, scope);
  const clustersOf = new Map(leads.map(({ file }) => [file, new Set<string>()]));
  for (const unit of units.values())
    for (const file of reachOfUnit(view, unit)) clustersOf.get(file)?.add(unit.cluster);
  for (const { valuesFiles, cluster } of installs)
    for (const file of valuesFiles) clustersOf.get(file)?.add(cluster ?? "?");

  const readersOf = (lead: Lead): Reader[] => {
    const { file, text = "", named, applied, mayPointHere } = lead;
    const clusters = [...(clustersOf.get(file) ?? [])];
    const byCommand = mentionReaders(world, file, file, statedIn(text), applied);
    if (isHidden(file) && clusters.length === 0) return PIPELINE.test(file) ? byCommand : [];
    const byName = [...byCommand, ...(named.length > 0 ? [readerOf(file, statedIn(text), named)] : [])];
    return mayPointHere ? [...byName, ...stampingReaders(world, lead, clusters, installs)] : byName;
  };
  return view.flatMap("readers", leads, readersOf, world.roots);
}
