import { get, isMapping, listAt, startsWith, textAt, type Path } from "@/lib/syntax/data";
import { parseValues } from "../yaml/parse";
import type { Steps } from "../yaml/steps";

/** Where something is written: in a file, or (`file: null`) in the spec of the applier that runs the build. */
export interface Place {
  file: string | null;
  steps: Steps;
}

/** One writing to an object: its manifest, a patch, or a replacement. */
export interface Layer {
  /** The part of the object that `value` is laid over. */
  at: Path;
  value: unknown;
  /** Null where the value is worked out, not written down. */
  place: Place | null;
  /** A patch that selects by pattern, label or kind, and so may be meant for other objects too. */
  wide: boolean;
  /** The kinds that a patch selects, if it names them. */
  kinds?: readonly string[] | null;
}

export interface Identity {
  name: string;
  namespace: string;
}

/** A kustomization that an object went through, and what that one's `patches` know it as. */
export interface Level extends Identity {
  /** The kustomization file, or null for the applier's own `patches`. */
  file: string | null;
}

/** An object as built so far, with the way that it came. */
export interface Resource {
  value: unknown;
  /** The manifest first. */
  layers: readonly Layer[];
  /** The innermost first. */
  levels: readonly Level[];
  /** What it was called before, the first name first. */
  formerly: readonly Identity[];
}

/** Something that the build could not follow. */
export interface Gap {
  /** `objects`: it may bring more. `changes`: it may change ours. `fatal`: the result can't be trusted. */
  hides: "objects" | "changes" | "fatal";
  what: string;
  leavesTree?: boolean;
}

export interface Objects {
  resources: readonly Resource[];
  gaps: readonly Gap[];
}

/** What a build does to each of its objects. All but `apply` tell which objects need not be looked at. */
export interface Step {
  /** Equal for steps that give the same values. */
  key: string;
  /** It leaves objects of other kinds alone. Null: it may change any. */
  kinds: readonly string[] | null;
  changesKind?: boolean;
  /** Whether it may put the word into a field that lacked it. */
  mayWrite: (word: string) => boolean;
  /** Whether it sets this field, and no other. */
  setsOnly?: (path: Path) => boolean;
  /** It does the same to an object whatever its annotations say. */
  isBlind?: boolean;
  /** Null removes the object. */
  apply(resource: Resource): Resource | null;
}

/** Files of objects. */
export interface Manifests {
  files: ReadonlySet<string>;
  /** The path by which the build knows the file, where it is a copy. */
  seenAs?: string;
  /** A file with this text in it is passed over. */
  skipsMark?: string;
}

export type Part = Build | Manifests | Pick<Objects, "resources">;

/** The way to some objects, which `objectsIn` follows: all those of the parts, each taken through the steps. */
export interface Build {
  parts: readonly Part[];
  steps: readonly Step[];
  /** Also those of its parts, but for manifests that can't be read: it opens none. */
  gaps: readonly Gap[];
}

export function identityOf({ value }: Pick<Resource, "value">): Identity {
  return { name: textAt(value, "metadata", "name"), namespace: textAt(value, "metadata", "namespace") };
}

export function kindOf({ value }: Resource): string {
  return textAt(value, "kind");
}

export function within(place: Place, ...steps: Steps): Place {
  return { file: place.file, steps: [...place.steps, ...steps] };
}

export function newResource(value: unknown, place: Place | null): Resource {
  return { value, layers: [{ at: [], value, place, wide: false }], levels: [], formerly: [] };
}

export function changed(resource: Resource, value: unknown, ...layers: Layer[]): Resource {
  const [before, after] = [identityOf(resource), identityOf({ value })];
  const isRenamed = before.name !== after.name || before.namespace !== after.namespace;
  return {
    ...resource,
    value,
    layers: [...resource.layers, ...layers],
    formerly: isRenamed ? [...resource.formerly, before] : resource.formerly,
  };
}

/** The objects in a text, with those in Lists taken out. Null if it isn't YAML. */
export function readResources(text: string, place: Place): Resource[] | null {
  const unpack = (value: unknown, at: Place): Resource[] => {
    if (!isMapping(value)) return [];
    if (!textAt(value, "kind").endsWith("List") || !Array.isArray(value.items)) return [newResource(value, at)];
    return listAt(value, "items").flatMap((item, index) => unpack(item, within(at, "items", index)));
  };
  return parseValues(text)?.flatMap((value, document) => unpack(value, within(place, { document }))) ?? null;
}

/** The last layer that gives the field a value. */
export function deciderOf({ layers }: Resource, path: Path): Layer | undefined {
  return layers.findLast(({ at, value }) => startsWith(path, at) && get(value, ...path.slice(at.length)) !== undefined);
}

export function placeIn(layer: Layer | undefined, path: Path): Place | null {
  return layer?.place ? within(layer.place, ...path.slice(layer.at.length)) : null;
}
