import { parseValues, whereItFails } from "../yaml/parse";
import type { Found } from "../view";
import { find, type Files } from "./files";
import { readResources, type Build, type Gap, type Place } from "./resource";

export const NOTHING: Build = { resources: [], gaps: [] };

export function together(builds: readonly Build[]): Build {
  return { resources: builds.flatMap(({ resources }) => resources), gaps: builds.flatMap(({ gaps }) => gaps) };
}

export function withGap(build: Build, gap: Gap): Build {
  return { ...build, gaps: [...build.gaps, gap] };
}

export function unreached(reference: string, found: Found, hides: Gap["hides"]): Gap {
  if (/^[\w+]+:\/\/|^git@|^[\w-]+(\.[\w-]+)+\/.+\/|\?ref=/.test(reference)) {
    // Its address may hold a token.
    return { hides, what: `${reference.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, "")} is remote` };
  }
  if (found.kind === "outside") return { hides, what: `${reference} leads out of the repository`, leavesTree: true };
  if ("isLinked" in found) return { hides, what: `${reference} is behind a symlink, which Flux leaves out` };
  return { hides, what: `${reference} is missing, ignored or in a submodule` };
}

export function loadFile({ view }: Files, file: string): Build {
  if (view.find("", file).kind === "outside") return withGap(NOTHING, unreached(file, { kind: "outside" }, "objects"));
  return view.remember(`file ${file}`, () => {
    const text = view.text(file);
    const resources = text === undefined ? null : readResources(text, { file, steps: [] });
    if (resources) return { resources, gaps: [] };
    const fault = text === undefined ? "is too large, or not UTF-8" : `is not valid YAML${whereItFails(text)}`;
    return withGap(NOTHING, { hides: "objects", what: `${file} ${fault}` });
  });
}

/** A file that a kustomization names for its text. */
export function loadText(files: Files, directory: string, reference: string): { text: string; place: Place } | Gap {
  const found = find(files, directory, reference);
  const text = found.kind === "file" ? files.view.text(found.path) : undefined;
  if (found.kind !== "file" || text === undefined) return unreached(reference, found, "changes");
  return { text, place: { file: found.path, steps: [] } };
}

export function firstDocument(text: string | undefined): unknown {
  return parseValues(text ?? "")?.find((document) => document !== null);
}
