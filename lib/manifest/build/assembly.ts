import picomatch from "picomatch";
import type { Mapping } from "@/lib/syntax/data";
import { joinPath } from "@/lib/syntax/path";
import { nameOf, parentOf, View } from "../view";
import { find, fluxArtifact } from "./files";
import { together, withStep } from "./load";
import type { Build, Part, Resource } from "./resource";

/** One `copy` of an ArtifactGenerator, without the `@alias/` and `@artifact/` of its paths. */
export interface CopyRule {
  from: string;
  to: string;
  exclude: string[];
  strategy: string;
  /** What its GitRepository leaves out. Null where we can't tell what it copies, as from another repository. */
  source: Mapping | null;
}

interface Assembly {
  /** By its path in the artifact, each file's path in the repository. */
  origins: Map<string, string>;
  /** The artifact's files and folders that may hold something else. */
  unknown: string[];
}

const GLOB = /[*?[\]]/;
const isWithin = (folder: string, path: string): boolean => folder === "" || `${path}/`.startsWith(`${folder}/`);
const below = (folder: string, path: string): string => (folder === "" ? path : path.slice(folder.length + 1));
const joined = (folder: string, path: string): string => joinPath("", `./${folder}/${path}`) ?? "";

/** Go's `fs.Glob`, for which `**` is one level like `*`. Whole folders are copied, so it seems to go deeper. */
function matchesOf(view: View, pattern: string): string[] {
  return pattern.split("/").reduce(
    (folders, part) => {
      const fits = picomatch(part.replace(/\*+/g, "*") || "/", {
        dot: true,
        nobrace: true,
        noextglob: true,
        nonegate: true,
      });
      return folders.flatMap((folder) => view.children(folder).filter((child) => fits(nameOf(child))));
    },
    [""],
  );
}

/** A pattern counts from the source's root and from `base`, and without a slash at any depth. */
function excluder({ exclude }: CopyRule, base: string): (path: string) => boolean {
  const options = { dot: true, noextglob: true, nonegate: true };
  const fits = picomatch(exclude.filter(Boolean), options);
  const fitsName = picomatch(
    exclude.filter((pattern) => /^[^/]+$/.test(pattern)),
    options,
  );
  return (path) => fits(path) || fitsName(nameOf(path)) || (path !== base && fits(below(base, path)));
}

function applyRule(view: View, rule: CopyRule, source: Mapping, { origins, unknown }: Assembly): void {
  const files = fluxArtifact(view, source);
  const from = joined("", rule.from);
  const isGlob = GLOB.test(from);
  const isFile = !isGlob && view.find("", from).kind === "file";
  const parts = from.split("/");
  const base = isGlob
    ? parts
        .slice(
          0,
          parts.findIndex((part) => GLOB.test(part)),
        )
        .join("/")
    : isFile
      ? ""
      : from;
  const isExcluded = excluder(rule, base);

  const copy = (path: string, target: string, isNamed: boolean): void => {
    if (path !== base && isExcluded(path)) return;
    for (const child of view.children(path)) copy(child, joined(target, nameOf(child)), false);
    const found = find(files, "", path);
    // Its rules were for the source, and have done their work.
    if (found.kind !== "file" || nameOf(path) === ".sourceignore") return;
    // The files inside a folder overwrite, whatever the strategy.
    if (isNamed && rule.strategy === "Merge" && origins.has(target)) unknown.push(target);
    origins.set(target, found.path);
  };

  const to = joined("", rule.to);
  if (isGlob) {
    // Only `folder/**` drops the folder. Every other pattern keeps the whole path.
    const dropped = from === `${base}/**` ? base : "";
    for (const match of matchesOf(view, from)) copy(match, joined(to, below(dropped, match)), true);
    return;
  }
  const isIntoFolder =
    !isFile || /(^|\/)$/.test(rule.to) || [...origins.keys()].some((one) => isWithin(to, parentOf(one)));
  copy(from, isIntoFolder ? joined(to, nameOf(from)) : to, true);
}

function assemble(view: View, rules: CopyRule[]): Assembly {
  return view.remember(`assembly ${JSON.stringify(rules)}`, () => {
    const assembly: Assembly = { origins: new Map(), unknown: [] };
    for (const rule of rules) {
      if (rule.source && rule.strategy !== "Extract") applyRule(view, rule, rule.source, assembly);
      else assembly.unknown.push(joined("", rule.to));
    }
    return assembly;
  });
}

/** A generated artifact as a tree of its own, and the way back from what is built of it to the repository's files. */
export class Artifact {
  readonly view: View;
  private readonly assembly: Assembly;

  constructor(repository: View, rules: CopyRule[]) {
    const { origins } = (this.assembly = assemble(repository, rules));
    this.view = new View({
      entries: new Map([...origins.keys()].map((path) => [path, "file"])),
      read: (path) => (origins.has(path) ? repository.text(this.originOf(path)) : undefined),
    });
  }

  originOf(path: string): string {
    return this.assembly.origins.get(path) ?? path;
  }

  /** `build` started at `start`, and read the files `reach`. */
  inRepository(build: Build, start: string, reach: Iterable<string>): Build {
    const back = <T extends { file: string | null }>(at: T): T => ({ ...at, file: at.file && this.originOf(at.file) });
    const apply = (resource: Resource): Resource => ({
      ...resource,
      layers: resource.layers.map((layer) => ({ ...layer, place: layer.place && back(layer.place) })),
      levels: resource.levels.map(back),
    });
    const partsOf = (part: Part): Part[] => {
      if (!("files" in part)) return ["parts" in part ? { ...part, parts: part.parts.flatMap(partsOf) } : part];
      return [...part.files].map((seenAs) => ({ files: new Set([this.originOf(seenAs)]), seenAs }));
    };
    const built = withStep(together(partsOf(build)), { key: "", kinds: [], mayWrite: () => false, apply });
    const read = [joined("", start), ...reach];
    const doubts = this.assembly.unknown
      .filter((path) => isWithin(joined("", start), path) || read.some((one) => isWithin(path, one)))
      .map((path) => ({
        hides: "fatal" as const,
        what: `./${path} of its artifact is merged, unpacked, or copied from another source`,
      }));
    return { ...built, gaps: [...built.gaps, ...doubts] };
  }
}
