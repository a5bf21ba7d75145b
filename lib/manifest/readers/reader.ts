import { matchesGlob } from "@/lib/glob";
import { joinPath } from "@/lib/syntax/path";
import { kustomizationIn, wholeTree } from "../build/files";
import { reachOfUnit, type Unit } from "../unit";
import { entryUnit } from "../units";
import { directoriesIn, type View } from "../view";

/** Something that we don't evaluate, and that may take files of this tree to a cluster. */
export interface Reader {
  /** Names it in a sentence. */
  label: string;
  /** Files, and folders as an applier builds them, from the root. A star stands for any text, slashes too. */
  paths: string[];
  /** The key of its unit, if we do evaluate a part of what it reads, or of the HelmRelease that it is. */
  key?: string;
  /** It counts only where it takes in the edited file itself: a cluster's own bootstrap names the manifests above it. */
  isDirect?: boolean;
  /** The way out, where it is not to say which folders it reads. */
  remedy?: string;
}

export const ANYTHING = "*";
/** What Flux, Argo CD, the Flux Operator, Helm and `printf` fill in, and the wildcards of a glob. */
const UNKNOWN_PART = /\$\{[^}]*\}|\$\w+|\{\{.*?\}\}|<<.*?>>|%\w|\*\*\/|\*+|\?|\[[^\]]*\]|\{[^}]*\}/g;

export function withWildcards(text: string): string {
  return text.replace(UNKNOWN_PART, ANYTHING);
}

/** A path as it is written, relative to `directory`, in the form of `Reader.paths`. None if it leaves the tree. */
export function patternOf(path: string, directory: string = ""): string[] {
  const pattern = withWildcards(path.trim());
  const [fixed = ""] = pattern.split(ANYTHING);
  if (pattern.includes("..", fixed.length)) return [ANYTHING];
  const joined = joinPath(pattern.startsWith("/") ? "" : directory, pattern.replace(/^\/+/, ""));
  return joined === null ? [] : [joined];
}

/** All that is below a folder, whether a kustomization lists it or not. */
export function allBelow(folder: string): string[] {
  return [folder, folder === "" ? ANYTHING : `${folder}/${ANYTHING}`];
}

export function foldersLike(view: View, pattern: string): string[] {
  if (pattern.includes(ANYTHING)) return directoriesIn(view.tree).filter((folder) => matchesGlob(pattern, folder));
  const found = view.find("", pattern);
  return found.kind === "directory" ? [found.path] : [];
}

export function mayRead(view: View, { paths }: Reader, file: string): boolean {
  const builds = (unit: Unit): boolean => reachOfUnit(view, unit).has(file);
  const takes = (folder: string): boolean => {
    if (kustomizationIn(wholeTree(view), folder) !== null) return builds(entryUnit(folder, ""));
    if (view.find(folder, "Chart.yaml").kind === "file") return file === joinPath(folder, "values.yaml");
    // Argo CD goes past the kustomizations further down, and Flux builds them.
    return folder === "" || file.startsWith(`${folder}/`) || builds(entryUnit(folder, ""));
  };
  return paths.some((pattern) => {
    const found = view.find("", pattern);
    return (
      matchesGlob(pattern, file) ||
      (found.kind === "file" && found.path === file) ||
      foldersLike(view, pattern).some(takes)
    );
  });
}

/** The files and folders that the words of a text lead to from `directory`. */
export function pathsNamedIn(view: View, text: string, directory: string): string[] {
  return [...new Set(text.match(/[\w.@-]*[\w/][\w./@-]*/g))].flatMap((word) => {
    const found = view.find(directory, word);
    return "path" in found ? [found.path] : [];
  });
}
