import { isMapping, mappingAt, textsAt, type Path } from "@/lib/syntax/data";
import type { Overlay } from "../live-specs";
import { parseValues } from "../yaml/parse";
import { find, findFile, kustomizationIn, type Files } from "./files";
import { generate } from "./generators";
import { firstDocument, NOTHING, together, unreached, withGap, withStep } from "./load";
import { objectsIn } from "./query";
import { identityOf, readResources, within, type Build, type Gap, type Objects } from "./resource";
import { applyEarlyPatches, applyLateSteps, applyTransformer, type Kustomization } from "./transform";

/** An applier's own settings, and where they stand in its spec. */
interface Top {
  overlay: Overlay;
  at: Path;
}

/** The directories that led here, so that a cycle ends. */
type Trail = readonly string[];

/** Builds the kustomization in `directory`, or one that lists `paths`, with an applier's settings folded in. */
export function kustomize(files: Files, directory: string, paths: readonly string[] | null, top: Top): Build {
  if (paths === null) return applyDirectory(NOTHING, files, directory, [], top);
  const listed = together(paths.map((path) => loadResource(files, "", path, [])));
  return applyKustomization(listed, files, { directory, spec: {}, place: { file: null, steps: [] } }, [], top);
}

/** The path of a file, or the build of a directory. */
function loadResource(files: Files, directory: string, reference: string, trail: Trail): string | Build {
  const found = find(files, directory, reference);
  if (found.kind === "file") return found.path;
  if (found.kind !== "directory") return withGap(NOTHING, unreached(reference, found, "objects"));
  return files.view.remember(`directory ${files.key} ${found.path}`, () =>
    applyDirectory(NOTHING, files, found.path, trail),
  );
}

function loadConfigs(files: Files, directory: string, reference: string, trail: Trail): Objects {
  return objectsIn(files.view, together([loadResource(files, directory, reference, trail)]));
}

function applyDirectory(build: Build, files: Files, directory: string, trail: Trail, top?: Top): Build {
  const file = kustomizationIn(files, directory);
  const gap = (hides: Gap["hides"], fault: string): Build =>
    withGap(build, { hides, what: `${file ?? directory} ${fault}` });
  if (file === null) return gap("objects", "has no kustomization.yaml");
  if (trail.includes(directory)) return gap("fatal", "includes itself");
  const text = files.view.text(file);
  if (text === undefined || parseValues(text) === null) return gap("fatal", "is not valid YAML");

  const spec = firstDocument(text);
  const place = { file, steps: [{ document: parseValues(text)?.indexOf(spec) ?? 0 }] };
  const inner = [...trail, directory];
  const references = [...textsAt(spec, "resources"), ...textsAt(spec, "bases")];
  const loaded = together([build, ...references.map((reference) => loadResource(files, directory, reference, inner))]);
  return applyKustomization(loaded, files, { directory, spec, place }, inner, top);
}

function applyKustomization(loaded: Build, files: Files, own: Kustomization, trail: Trail, top?: Top): Build {
  const { directory, spec, place } = own;
  let build = generate(loaded, files, own);
  if (textsAt(spec, "generators").length > 0) {
    build = withGap(build, { hides: "objects", what: `${place.file} has generators that we can't run` });
  }

  for (const reference of new Set([...textsAt(spec, "components"), ...(top?.overlay.components ?? [])])) {
    const found = find(files, directory, reference);
    build =
      found.kind === "directory"
        ? applyDirectory(build, files, found.path, trail)
        : withGap(build, unreached(reference, found, "changes"));
  }

  build = applyEarlyPatches(build, files, own);
  if (place.file !== null) build = passLevel(build, place.file);
  if (top) {
    const fromApplier = { directory, spec: { patches: top.overlay.patches }, place: { file: null, steps: top.at } };
    build = passLevel(applyEarlyPatches(build, files, fromApplier), null);
  }

  // An applier's namespace, prefix and suffix replace the file's.
  const { namespace, namePrefix, nameSuffix } = top?.overlay ?? {};
  const replaced = Object.entries({ namespace, namePrefix, nameSuffix }).filter(([, value]) => value);
  build = applyLateSteps(build, files, { ...own, spec: { ...mappingAt(spec), ...Object.fromEntries(replaced) } });

  for (const [index, entry] of textsAt(spec, "transformers").entries()) {
    const configs = isMapping(firstDocument(entry))
      ? { resources: readResources(entry, within(place, "transformers", index)) ?? [], gaps: [] }
      : loadConfigs(files, directory, entry, trail);
    build = configs.gaps.reduce((current, gap) => withGap(current, { ...gap, hides: "changes" }), build);
    build = configs.resources.reduce((current, config) => applyTransformer(current, files, directory, config), build);
  }
  return build;
}

function passLevel(build: Build, file: string | null): Build {
  return withStep(build, {
    // It changes no value.
    ...{ key: "", kinds: [], mayWrite: () => false },
    apply: (resource) => ({ ...resource, levels: [...resource.levels, { file, ...identityOf(resource) }] }),
  });
}

const DIRECTORY_LISTS = ["resources", "bases", "components", "transformers", "generators"];

/** Every file that a build of `path` may read, found without reading the manifests. It errs on the side of more. */
export function reachOf(files: Files, path: string, trail: Trail = []): ReadonlySet<string> {
  const found = find(files, "", path);
  if (found.kind === "file") return new Set([found.path]);
  const file = found.kind === "directory" ? kustomizationIn(files, found.path) : null;
  if (found.kind !== "directory" || file === null || trail.includes(found.path)) return new Set();

  const directory = found.path;
  return files.view.remember(`reach ${files.key} ${directory}`, () => {
    const spec = firstDocument(files.view.text(file));
    const listed = new Set(DIRECTORY_LISTS.flatMap((key) => textsAt(spec, key)));
    const inner = [...trail, directory];
    const configs = textsAt(spec, "transformers").map((entry) => [
      parseValues(entry),
      loadConfigs(files, directory, entry, inner).resources.map(({ value }) => value),
    ]);
    const paths = stringsIn([spec, configs]).flatMap((reference) => {
      // A generator's file may be written `key=path`, and any path may hold a `=` of its own.
      const keyed = reference.includes("=") && findFile(files, directory, reference.slice(reference.indexOf("=") + 1));
      const target = find(files, directory, reference);
      const isTaken = target.kind === "file" || (target.kind === "directory" && listed.has(reference));
      return [...(keyed ? [keyed] : []), ...(isTaken ? [target.path] : [])];
    });
    // A new patch changes the text, and none of the paths, which may lead to the whole repository.
    return files.view.remember(`below ${files.key} ${file}\0${paths.join("\0")}`, () => {
      const reach = new Set([file]);
      for (const one of paths) {
        if (files.view.find("", one).kind === "file") reach.add(one);
        else for (const below of reachOf(files, one, inner)) reach.add(below);
      }
      return reach;
    });
  });
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return value.includes("\n") ? [] : [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}
