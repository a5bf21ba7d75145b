import ignore from "ignore";
import { textAt, textsAt, type Mapping } from "@/lib/syntax/data";
import { joinPath } from "@/lib/syntax/path";
import { nameOf, parentOf, type Found, type View } from "../view";

/** The repository as one applier gets it. */
export interface Files {
  view: View;
  /** Tells apart builds of one directory that see different files. */
  key: string;
  isLeftOut(path: string): boolean;
  dropsLinks: boolean;
}

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** The manifests among what source-controller drops while a repository has no ignore rule of its own. */
const DEFAULT_RULES = [
  ...[".github/", ".circleci/", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml", "cloudbuild.yaml"],
  ...["codeship-services.yml", "codeship-steps.yml", ".goreleaser.yml", ".sops.yaml", ".flux.yaml"],
];

/** In any folder of the tree as it came. */
export function filesNamed(view: View, ...names: string[]): readonly string[] {
  return view.fromPaths(`named ${names.join()}`, (path) => (names.includes(nameOf(path)) ? [path] : []));
}

export function wholeTree(view: View): Files {
  return { view, key: "", isLeftOut: () => false, dropsLinks: false };
}

/** What decides the files in a GitRepository's artifact. Flux leaves all symlinks out of it. */
export function filtersIn({ ignore, sparseCheckout }: Mapping): Mapping {
  return { ignore, sparseCheckout, dropsLinks: true };
}

/** The files in an artifact. Without filters it is a copy that someone else made, who may have followed links. */
export function fluxArtifact(view: View, spec: Mapping): Files {
  const dropsLinks = spec.dropsLinks === true;
  const sparse = textsAt(spec, "sparseCheckout").map((directory) => `${joinPath("", directory)}/`);
  const key = JSON.stringify([textAt(spec, "ignore"), sparse, dropsLinks]);
  const rules = view.remember(`ignore ${key}`, () => {
    const written = filesNamed(view, ".sourceignore")
      .toSorted((a, b) => a.length - b.length)
      .flatMap((path) => readRules(view.text(path) ?? "", parentOf(path)))
      .concat(readRules(textAt(spec, "ignore"), ""));
    return written.length > 0 ? written : readRules(DEFAULT_RULES.join("\n"), "");
  });
  return {
    view,
    key,
    dropsLinks,
    isLeftOut: (path) =>
      (sparse.length > 0 && !sparse.some((directory) => directory === "/" || path.startsWith(directory))) ||
      rules.findLast((rule) => rule.covers(path))?.excludes === true,
  };
}

interface Rule {
  excludes: boolean;
  covers(path: string): boolean;
}

/** Rules that exclude are tried apart from the others since Flux, unlike Git, lets `!` bring back a file from an excluded directory. */
function readRules(text: string, directory: string): Rule[] {
  const prefix = directory === "" ? "" : `${directory}/`;
  const runs: { excludes: boolean; patterns: string[] }[] = [];
  for (const line of text.split(/\r?\n/)) {
    if (line.trim() === "" || /^(#|!!)/.test(line)) continue;
    const excludes = !line.startsWith("!");
    if (runs.at(-1)?.excludes !== excludes) runs.push({ excludes, patterns: [] });
    runs.at(-1)?.patterns.push(line.replace(/^!/, ""));
  }
  return runs.map(({ excludes, patterns }) => {
    const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
    return { excludes, covers: (path) => path.startsWith(prefix) && matcher.ignores(path.slice(prefix.length)) };
  });
}

export function find(files: Files, directory: string, relative: string): Found {
  const found = files.view.find(directory, relative);
  const written = joinPath(directory, relative);
  const isLinked = "path" in found ? found.path !== written : found.kind === "outside" && written !== null;
  if (files.dropsLinks && isLinked) return { kind: "missing", isLinked };
  return found.kind === "file" && files.isLeftOut(found.path) ? { kind: "missing" } : found;
}

export function findFile(files: Files, directory: string, relative: string): string | null {
  const found = find(files, directory, relative);
  return found.kind === "file" ? found.path : null;
}

export function kustomizationIn(files: Files, directory: string): string | null {
  return KUSTOMIZATION_FILES.map((name) => findFile(files, directory, name)).find((path) => path !== null) ?? null;
}

interface Scan {
  takes(relativePath: string): boolean;
  /** `unit`: a directory with a kustomization is taken as a whole, as Flux does. */
  directories: "skip" | "enter" | "unit";
}

/** What an applier takes from a directory that has no kustomization. */
export function scan(files: Files, root: string, { takes, directories }: Scan): string[] {
  const taken = new Set<string>();
  const visit = (directory: string): void => {
    for (const child of files.view.children(directory)) {
      const found = find(files, "", child);
      const isTaken = takes(child.slice(root === "" ? 0 : root.length + 1));
      if (found.kind === "file" && isTaken) taken.add(found.path);
      // The build can't follow it, and says so.
      if (found.kind === "outside" && isTaken) taken.add(child);
      if (found.kind !== "directory" || directories === "skip") continue;
      if (directories === "unit" && kustomizationIn(files, found.path) !== null) taken.add(found.path);
      else if (found.path === child) visit(child);
    }
  };
  visit(root);
  return [...taken];
}
