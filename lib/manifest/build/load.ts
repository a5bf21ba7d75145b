import { parseValues, whereItFails } from "../yaml/parse";
import type { Found, View } from "../view";
import { find, type Files } from "./files";
import { readResources, type Build, type Gap, type Objects, type Part, type Place, type Step } from "./resource";

export const NOTHING: Build = { parts: [], steps: [], gaps: [] };

/** A text is the path of a file of objects. */
export function together(given: readonly (Part | string)[]): Build {
  const parts: Part[] = [];
  let files: Set<string> | null = null;
  for (const part of given) {
    if (typeof part !== "string") files = null;
    if (typeof part !== "string") parts.push(part);
    else if (files && !files.has(part)) files.add(part);
    else parts.push({ files: (files = new Set([part])) });
  }
  return { parts, steps: [], gaps: parts.flatMap((part) => ("gaps" in part ? part.gaps : [])) };
}

export function withStep(build: Build, step: Step): Build {
  return { ...build, steps: [...build.steps, step] };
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

/** `seenAs` is its path in an artifact that has a copy of it. */
export function loadFile(view: View, file: string, seenAs: string = file): Objects {
  return view.remember(`file ${file}\0${seenAs}`, () => {
    const text = view.text(file);
    const resources = text === undefined ? null : readResources(text, { file: seenAs, steps: [] });
    if (resources) return { resources, gaps: [] };
    const found = view.find("", file);
    if (found.kind === "outside") return { resources: [], gaps: [unreached(file, found, "objects")] };
    const fault = text === undefined ? "is too large, or not UTF-8" : `is not valid YAML${whereItFails(text)}`;
    return { resources: [], gaps: [{ hides: "objects", what: `${seenAs} ${fault}` }] };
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
