import picomatch from "picomatch";
import { get, isMapping, listAt, mapStrings, put, textAt } from "./data";
import { nameOf, parentOf, type View } from "./view";

/**
 * The Applications that an ApplicationSet makes. Only a list, and the directories in a matrix, can be worked out from
 * the tree alone. Any other generator leaves its `{{parameters}}` in one Application, which stands for all that it may make.
 */
export function applicationsOf(view: View, set: unknown, isThisTree: (gitGenerator: unknown) => boolean): unknown[] {
  const template = get(set, "spec", "template");
  if (!isMapping(template)) return [];
  const application = put(
    { ...template, apiVersion: "argoproj.io/v1alpha1", kind: "Application" },
    ["metadata", "namespace"],
    textAt(set, "metadata", "namespace"),
  );

  const filled = (value: unknown, element: unknown): unknown => mapStrings(value, (text) => fill(text, element));
  const elementsOf = (generator: unknown): readonly unknown[] =>
    get(generator, "list", "elements") ? listAt(generator, "list", "elements") : [{}];
  // Alone, directories give each Application a path of its own. In a matrix, each goes to several clusters.
  const factorOf = (generator: unknown): readonly unknown[] =>
    get(generator, "git", "directories") && isThisTree(get(generator, "git"))
      ? directoriesOf(view, get(generator, "git"))
      : elementsOf(generator);

  return listAt(set, "spec", "generators").flatMap((generator) => {
    const [outer, inner] = listAt(generator, "matrix", "generators");
    if (outer === undefined) return elementsOf(generator).map((element) => filled(application, element));
    return factorOf(outer).flatMap((first) =>
      factorOf(filled(inner, first)).map((second) => filled(filled(application, first), second)),
    );
  });
}

/** The parameters of each directory that a Git generator selects, as both template languages name them. */
function directoriesOf(view: View, git: unknown): unknown[] {
  const directories = new Set<string>();
  for (const file of view.tree.entries.keys()) {
    for (let path = parentOf(file); path !== "" && !directories.has(path); path = parentOf(path)) directories.add(path);
  }
  const fitsRule = (path: string, excludes: boolean): boolean =>
    listAt(git, "directories").some((rule) => {
      const pattern = textAt(rule, "path");
      return (get(rule, "exclude") === true) === excludes && pattern !== "" && picomatch.isMatch(path, pattern);
    });
  return [...directories]
    .filter((path) => fitsRule(path, false) && !fitsRule(path, true))
    .map((path) => ({
      path,
      "path.path": path,
      "path.basename": nameOf(path),
      "path.basenameNormalized": nameOf(path)
        .toLowerCase()
        .replace(/[^a-z0-9.-]/g, "-"),
    }));
}

function fill(text: string, element: unknown): string {
  return text.replace(/\{\{-?\s*\.?([\w.]+)\s*-?\}\}/g, (whole, name: string) => {
    const value = get(element, name) ?? get(element, ...name.split("."));
    return value === undefined || typeof value === "object" ? whole : String(value);
  });
}
