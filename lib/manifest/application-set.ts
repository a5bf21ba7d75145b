import { get, isMapping, listAt, mapStrings, put, textAt } from "./data";

/**
 * The Applications that an ApplicationSet makes. Only a list generator can be run on the tree alone: for any other
 * there is one Application, with its `{{parameters}}` left in, which stands for all that it may make.
 */
export function applicationsOf(set: unknown): unknown[] {
  const template = get(set, "spec", "template");
  if (!isMapping(template)) return [];
  const application = put(
    { ...template, apiVersion: "argoproj.io/v1alpha1", kind: "Application" },
    ["metadata", "namespace"],
    textAt(set, "metadata", "namespace"),
  );
  return listAt(set, "spec", "generators").flatMap((generator) =>
    get(generator, "list", "elements")
      ? listAt(generator, "list", "elements").map((element) => mapStrings(application, (text) => fill(text, element)))
      : [application],
  );
}

function fill(text: string, element: unknown): string {
  return text.replace(/\{\{-?\s*\.?([\w.]+)\s*-?\}\}/g, (whole, name: string) => {
    const value = get(element, ...name.split("."));
    return value === undefined || typeof value === "object" ? whole : String(value);
  });
}
