import { joinPath } from "@/lib/syntax/path";
import { pathOf } from "../build/recipe";
import { firstDocument } from "../build/load";
import { filesNamed } from "../build/files";
import { chartOf } from "../chart";
import { escapeRegExp, get, listAt, textAt } from "@/lib/syntax/data";
import { idOf, toLiveObject, type LiveHelmRelease } from "../live";
import { builtBy, manifestFile, reachOfUnit } from "../unit";
import { entryUnit, filesMentioning, type Whereabouts } from "../units";
import { common, isHidden, nameOf, parentOf, type View } from "../view";
import { asApplied, type World } from "../world";
import { mayHoldThisTree } from "./applier-paths";
import { allBelow, ANYTHING, patternOf, type Reader } from "./reader";
import { readerOf } from "./stated";

/** A HelmRelease or an Application that installs a chart of this tree. */
export interface Install {
  chart: string;
  label: string;
  key: string;
  /** The cluster that gets the chart's objects. Null for one that a kubeconfig leads to. */
  cluster: string | null;
  stated: string | null;
  /** Those that no build of ours reads. */
  valuesFiles: string[];
}

export function chartInstalls(world: World): Install[] {
  const { view, scope, units } = world;
  const charts = filesNamed(view, "Chart.yaml").map(parentOf);
  if (charts.length === 0) return [];

  const byArgo = [...units.values()].flatMap(({ applier, recipes, label, key, cluster }) =>
    recipes
      .flatMap((recipe) => (recipe.tool === "argo" ? (joinPath("", pathOf(recipe) ?? "/") ?? []) : []))
      .filter((chart) => charts.includes(chart))
      .map((chart) => ({ chart, label, key, cluster, stated: applier.reads, valuesFiles: [] })),
  );

  const installOf = (at: Whereabouts, release: LiveHelmRelease, where: string, isRemote: boolean): Install[] => {
    const isFromGit = mayHoldThisTree(at, release.uses[0]);
    // One that is published from here is told by its name.
    const isIt = (chart: string): boolean =>
      isFromGit ? chart === joinPath("", release.chart) : nameOf(chart) === release.chart;
    return charts.filter(isIt).map((chart) => ({
      chart,
      label: idOf(release) + where,
      key: `${at.home} ${idOf(release)}`,
      cluster: isRemote ? null : at.home,
      stated: release.reads,
      valuesFiles: isFromGit ? release.valuesFiles.flatMap((file) => patternOf(file)) : [],
    }));
  };
  const live = [...scope.fleet].flatMap(([home, objects]) =>
    objects
      .filter((object) => object.kind === "HelmRelease")
      .flatMap((release) => installOf({ view, scope, home, file: null }, release, home && ` in ${home}`, false)),
  );
  const namesChart = new RegExp(
    `^(?=[^]*HelmRelease)[^]*(${charts.map((chart) => escapeRegExp(nameOf(chart))).join("|")})`,
  );
  const unbuilt = new Set(
    filesMentioning(view, namesChart).filter((file) => !isHidden(file) && chartOf(view, file) === null),
  );
  const mayInstall = new Set(unbuilt);
  const builders = [...units.values()].filter((unit) => {
    const files = common(reachOfUnit(view, unit), mayInstall);
    for (const file of files) unbuilt.delete(file);
    return files.size > 0;
  });
  // One that nothing we know of applies is another cluster's.
  const written = [...builders, ...[...unbuilt].map((file) => entryUnit(file, `?${file}`))]
    .flatMap((unit) => builtBy(view, unit, "HelmRelease"))
    .flatMap((built) => {
      const [release, file] = [toLiveObject(asApplied(built)), manifestFile(built)];
      const isRemote = get(built.resource.value, "spec", "kubeConfig") !== undefined;
      return release?.kind === "HelmRelease"
        ? installOf({ view, scope, home: built.unit.cluster, file }, release, ` from ${file}`, isRemote)
        : [];
    });
  return [...byArgo, ...live, ...written];
}

/** The charts that a chart takes in from this tree, and itself. */
export function withDependencies(view: View, chart: string, found = new Set<string>()): Set<string> {
  if (found.has(chart)) return found;
  found.add(chart);
  for (const dependency of listAt(firstDocument(view.text(joinPath(chart, "Chart.yaml") ?? "")), "dependencies")) {
    const [, path] = /^file:\/\/(.*)/.exec(textAt(dependency, "repository")) ?? [];
    const folder = path === undefined ? null : joinPath(chart, path);
    if (folder !== null) withDependencies(view, folder, found);
  }
  return found;
}

/** What Helm reads of a chart, whatever values it is given. */
function ownFiles(view: View, chart: string): string[] {
  const below = (name: string): string[] => patternOf(name, chart).flatMap(allBelow);
  const texts = [...view.tree.entries.keys()]
    .filter((file) => file.startsWith(`${joinPath(chart, "templates")}/`))
    .map((file) => view.tree.read(file) ?? "");
  const asked = texts.flatMap((text) =>
    [...text.matchAll(/\.Files\.\w+\s*(?:\(?\s*printf\s*)?(?:"([^"]*)")?/g)].flatMap(([, path = ANYTHING]) =>
      patternOf(path, chart),
    ),
  );
  return [...patternOf("values.yaml", chart), ...["templates", "crds", "charts"].flatMap(below), ...asked];
}

export function chartReaders(view: View, installs: Install[]): Reader[] {
  const known = new Map<string, string[]>();
  return installs.map(({ chart, label, key, stated, valuesFiles }) => {
    const files = known.get(chart) ?? [...withDependencies(view, chart)].flatMap((one) => ownFiles(view, one));
    known.set(chart, files);
    // A release that lists values files gets the chart's own only if it lists those too.
    const isReplaced = (file: string): boolean => valuesFiles.length > 0 && file === joinPath(chart, "values.yaml");
    const paths = [...valuesFiles, ...files.filter((file) => !isReplaced(file))];
    return readerOf(`the chart of ${label}`, stated, paths, key);
  });
}
