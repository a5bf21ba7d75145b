import picomatch from "picomatch";
import { get, listAt, put, textAt, type Mapping, type Path } from "@/lib/syntax/data";
import { joinPath } from "@/lib/syntax/path";
import { withVariables, type ArgoSource, type Overlay } from "../live-specs";
import { withoutPause } from "../pause";
import { union, type View } from "../view";
import { Artifact, type CopyRule } from "./assembly";
import { find, findFile, fluxArtifact, kustomizationIn, scan, wholeTree, type Files } from "./files";
import { helmValues, valuesFile, type Values } from "./generators";
import { kustomize, reachOf } from "./kustomize";
import { firstDocument, loadFile, NOTHING, together, unreached, withGap } from "./load";
import { helmOverrides, overridden } from "./overrides";
import { within, type Build, type Gap } from "./resource";
import { valueFilesOf } from "./value-files";

/** How one source of an applier turns the repository into objects. Plain data, so that it can key a cache. */
export type Recipe =
  | {
      tool: "flux";
      path: string;
      overlay: Overlay;
      artifact: Mapping;
      /** How an ArtifactGenerator makes the artifact that `path` is in, if one does. */
      copies?: CopyRule[];
    }
  | {
      tool: "argo";
      /** Its `path` is null if its files are in another repository. */
      source: ArgoSource;
      at: Path;
      /** The source's `helm` as Git has it, where Git has the Application. */
      helm: unknown;
      /** The `ref`s of the sources that are this repository. */
      refs: string[];
      /** The `.argocd-source` files that apply to it, the one that wins last. */
      overrides: string[];
      /** For the paths in those files. */
      variables: Record<string, string>;
    };

interface Plan {
  /** Files, and directories with a kustomization. */
  inputs: string[];
  build(): Build;
}

const keys = new WeakMap<Recipe, string>();

/** Equal for recipes that build the same. */
export function keyOf(recipe: Recipe): string {
  const key = keys.get(recipe) ?? JSON.stringify(recipe);
  keys.set(recipe, key);
  return key;
}

export function buildRecipe(view: View, recipe: Recipe): Build {
  return view.remember(`build ${keyOf(recipe)}`, () => {
    if (recipe.tool !== "flux" || !recipe.copies) return planOf(view, recipe).build();
    const artifact = new Artifact(view, recipe.copies);
    return withoutPause(() =>
      artifact.inRepository(planOf(artifact.view, recipe).build(), recipe.path, reachIn(artifact.view, recipe)),
    );
  });
}

export function reachOfRecipe(view: View, recipe: Recipe): ReadonlySet<string> {
  return view.remember(`inputs ${keyOf(recipe)}`, () => {
    if (recipe.tool !== "flux" || !recipe.copies) return reachIn(view, recipe);
    const artifact = new Artifact(view, recipe.copies);
    return new Set([...withoutPause(() => reachIn(artifact.view, recipe))].map((path) => artifact.originOf(path)));
  });
}

function reachIn(view: View, recipe: Recipe): ReadonlySet<string> {
  const files = filesOf(view, recipe);
  return union(planOf(view, recipe).inputs.map((input) => reachOf(files, input)));
}

/** The directory that a recipe starts from, relative to the root. */
export function pathOf(recipe: Recipe): string | null {
  return (recipe.tool === "flux" ? recipe.path : recipe.source.path)?.replace(/^\/+/, "") ?? null;
}

function filesOf(view: View, recipe: Recipe): Files {
  return recipe.tool === "flux" ? fluxArtifact(view, recipe.artifact) : wholeTree(view);
}

function planOf(view: View, recipe: Recipe): Plan {
  const files = filesOf(view, recipe);
  const path = pathOf(recipe);
  if (path === null)
    return recipe.tool === "argo" ? helmPlan(files, null, recipe) : { inputs: [], build: () => NOTHING };
  const found = find(files, "", path);
  if (found.kind === "file") return { inputs: [found.path], build: () => together([found.path]) };
  if (found.kind !== "directory")
    return { inputs: [], build: () => withGap(NOTHING, unreached(path, found, "objects")) };

  const directory = found.path;
  if (recipe.tool === "flux") {
    const hasKustomization = kustomizationIn(files, directory) !== null;
    const takes = (file: string): boolean => /\.ya?ml$/.test(file);
    const paths = hasKustomization ? null : scan(files, directory, { takes, directories: "unit" });
    return kustomizePlan(files, directory, paths, recipe.overlay, ["spec"]);
  }

  const source = withVariables(overridden(view, recipe.source, recipe.overrides), recipe.variables);
  const plan = argoPlan(files, directory, { ...recipe, source });
  const gaps = recipe.overrides.flatMap((file) =>
    loadFile(view, file).gaps.map((gap): Gap => ({ ...gap, hides: "fatal" })),
  );
  return { inputs: [...plan.inputs, ...recipe.overrides], build: () => gaps.reduce(withGap, plan.build()) };
}

function argoPlan(files: Files, directory: string, recipe: Recipe & { tool: "argo" }): Plan {
  const { source, at } = recipe;
  // Argo CD goes by the files only where the source has no options for a tool.
  const isDirectory = Object.values(source.directory).some(Boolean);
  const isChart = !isDirectory && findFile(files, directory, "Chart.yaml") !== null;
  const hasKustomization = !isDirectory && kustomizationIn(files, directory) !== null;
  if (isChart && (source.helm || !hasKustomization)) return helmPlan(files, directory, recipe);
  const plan = hasKustomization
    ? kustomizePlan(files, directory, null, source.overlay, [...at, "kustomize"])
    : directoryPlan(files, directory, source.directory);
  if (!source.plugin) return plan;
  const what = `${directory} goes through an Argo CD plugin, which we can't run`;
  return { ...plan, build: () => withGap(plan.build(), { hides: "changes", what }) };
}

function kustomizePlan(files: Files, directory: string, paths: string[] | null, overlay: Overlay, at: Path): Plan {
  const components = overlay.components.flatMap((reference) => joinPath(directory, reference) ?? []);
  const patchFiles = overlay.patches.flatMap((patch) => findFile(files, directory, textAt(patch, "path")) ?? []);
  return {
    inputs: [...(paths ?? [directory]), ...components, ...patchFiles],
    build: () => kustomize(files, directory, paths, { overlay, at }),
  };
}

function directoryPlan(files: Files, directory: string, { recurse, include, exclude }: ArgoSource["directory"]): Plan {
  // In Argo CD's patterns a star crosses slashes.
  const fits = (pattern: string, file: string): boolean =>
    picomatch.isMatch(file.replaceAll("/", "\u0001"), pattern.replaceAll("/", "\u0001"), { dot: true });
  const takes = (file: string): boolean =>
    /\.(ya?ml|json)$/.test(file) && (include === "" || fits(include, file)) && (exclude === "" || !fits(exclude, file));
  const inputs = scan(files, directory, { takes, directories: recurse ? "enter" : "skip" });
  return { inputs, build: () => together([{ files: new Set(inputs), skipsMark: "+argocd:skip-file-rendering" }]) };
}

function helmPlan(files: Files, chart: string | null, recipe: Recipe & { tool: "argo" }): Plan {
  const { source, at, helm, refs, overrides } = recipe;
  const inputs = [["values.yaml"], source.valueFiles].flatMap((listed) => valueFilesOf(files, listed, chart, refs));

  // A later one replaces what an earlier one has under the same key, but for `valuesObject`, which merges.
  const written = [
    { value: helm, place: { file: null, steps: [...at, "helm"] } },
    ...helmOverrides(files.view, overrides),
  ];
  const having = (key: string): typeof written => written.filter(({ value }) => get(value, key));
  const objects = having("valuesObject").map(({ value, place }) => ({
    value: get(value, "valuesObject"),
    place: within(place, "valuesObject"),
  }));
  const texts = having("values").map(({ value, place }) => ({
    value: firstDocument(textAt(value, "values")),
    place: within(place, "values", { document: 0 }),
  }));
  const inline: Values[] = objects.length > 0 ? objects : texts.slice(-1);
  const parameters = ["parameters", "fileParameters"].flatMap((key) => {
    const last = having(key).at(-1);
    return listAt(last?.value, key).map((parameter) => ({
      value: put({}, textAt(parameter, "name").split("."), get(parameter, "value") ?? ""),
      // It only tells which file to search for markers.
      place: last?.place.file ? last.place : null,
    }));
  });
  // Of an Application that isn't written in this tree, we know only which values it sets.
  const unread = (helm === undefined ? source.overridden : []).map((path) => ({
    value: put({}, path, ""),
    place: null,
  }));
  const build = (): Build => {
    const values = [...inputs.flatMap((file) => valuesFile(files, "", file)), ...unread, ...inline, ...parameters];
    return together([{ resources: [helmValues(at.join("."), values)] }]);
  };
  return { inputs, build };
}
