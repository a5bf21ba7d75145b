import { cached } from "@/lib/cached";
import { commonEnds } from "@/lib/syntax/align";
import type { Path } from "@/lib/syntax/data";
import { mayHold, type Sieve } from "../sieve";
import { common, type View } from "../view";
import { loadFile } from "./load";
import {
  identityOf,
  kindOf,
  readResources,
  type Build,
  type Gap,
  type Manifests,
  type Objects,
  type Part,
} from "./resource";
import type { Resource, Step } from "./resource";

// A build says which files it takes and what it does to their objects. Here that is carried out, for only those files
// that can matter to a question: in a large repository nearly all are of other things.

export interface Query {
  /** What the objects' kind ends in. */
  kinds?: readonly string[] | null;
  /** One of these is in the objects, or was before a step renamed them. */
  words?: readonly string[];
  /** Instead of `words`: it is their name, or their name has a variable. */
  name?: string;
}

type SieveFor = (kinds: readonly string[]) => Sieve;

/** By the files of which the edits have changed what the sieve says, and then by build and sieve. */
const narrowed = new WeakMap<ReadonlySet<string>, WeakMap<Build, Map<string, Build>>>();
const stepped = new WeakMap<readonly Step[], WeakMap<Resource, Resource | null>>();

/** At least the objects that are asked for, in their order, with the gaps that may hide more of them. */
export function objectsIn(view: View, build: Build, { kinds, words, name }: Query = {}): Objects {
  const ofKinds = kinds ? withKinds(view, build, kinds) : build;
  const sought = name === undefined ? words : [name, "$"];
  const sieveFor: SieveFor = (also) => (name === undefined ? mayHold(also, words ?? []) : mayName(also, name));
  const likely = sought
    ? view.remember(sieveFor([]).key, () => narrow(view, ofKinds, [], sought, sieveFor), ofKinds)
    : ofKinds;
  // All that refer to an object mention its kind and name. An edit of one of those should not concern the answer.
  const { resources, gaps } = evaluate(view, kinds && name ? narrow(view, likely, kinds, [], holding) : likely);
  return { resources, gaps: [...build.gaps, ...gaps] };
}

/**
 * The objects of two builds, less those that are sure to be the same in both. Only `rewritten` differ in the views.
 * `aside` is an annotation that need not be the same: `isAsideSet` then says that it may differ in any object.
 */
export function differingObjects(
  [before, old]: [View, Build],
  [after, fresh]: [View, Build],
  rewritten: ReadonlySet<string>,
  aside?: Path,
): { old: Objects; fresh: Objects; isAsideSet: boolean } {
  let isAsideSet = false;
  const suspects = new Set(rewritten);
  const suspect = (part: Part | undefined): void => {
    if (part && "parts" in part) part.parts.forEach(suspect);
    if (part && "files" in part) for (const file of part.files) suspects.add(file);
  };
  const compare = (a: Part | undefined, b: Part | undefined): void => {
    if (a === b) return;
    if (a && b && "files" in a && "files" in b && a.seenAs === b.seenAs && a.skipsMark === b.skipsMark) {
      for (const file of a.files) if (!b.files.has(file)) suspects.add(file);
      for (const file of b.files) if (!a.files.has(file)) suspects.add(file);
    } else if (a && b && "parts" in a && "parts" in b) {
      const { head, rests } = unshared(a.steps, b.steps, ({ key }) => key);
      const differing = rests.flat();
      // Only at the top is it known what follows. All else that follows may go by the annotation.
      const setsAside = (step: Step): boolean => a === old && aside !== undefined && step.setsOnly?.(aside) === true;
      const following = differing.some(setsAside)
        ? [a, b].flatMap(({ steps }) => steps.slice(head).filter(({ isBlind }) => !isBlind))
        : [];
      isAsideSet ||= differing.some(setsAside);
      const kinds = kindsOf([...differing, ...following].filter((step) => !setsAside(step)));
      if (kinds?.length !== 0) suspect(kinds ? withKinds(before, a, kinds) : a);
      if (kinds?.length !== 0) suspect(kinds ? withKinds(after, b, kinds) : b);
      const [ours, theirs] = unshared(a.parts, b.parts, (part) => part).rests;
      for (let index = 0; index < Math.max(ours.length, theirs.length); index++) compare(ours[index], theirs[index]);
    } else [a, b].forEach(suspect);
  };
  compare(old, fresh);

  const objects = (view: View, build: Build): Objects => objectsIn(view, only(build, suspects));
  return { old: objects(before, old), fresh: objects(after, fresh), isAsideSet };
}

function someObject(text: string | undefined, fits: (resource: Resource) => boolean): boolean {
  return text === undefined || (readResources(text, { file: null, steps: [] })?.some(fits) ?? true);
}

function endsInOneOf(kinds: readonly string[], resource: Resource): boolean {
  return kinds.some((kind) => kindOf(resource).endsWith(kind));
}

/** As `mayHold`, but it parses what that passes. */
function holding(kinds: readonly string[]): Sieve {
  const { key, passes } = mayHold(kinds, []);
  return { key: `kind ${key}`, passes: (text) => passes(text) && someObject(text, (one) => endsInOneOf(kinds, one)) };
}

/** Many manifests have a variable, and few have one in their name. */
function mayName(kinds: readonly string[], name: string): Sieve {
  const { key, passes } = mayHold(kinds, [name]);
  const hasVariableName = (text: string): boolean => someObject(text, (one) => identityOf(one).name.includes("$"));
  return { key: `name ${key}`, passes: (text) => passes(text) || (!!text?.includes("$") && hasVariableName(text)) };
}

/** What is left of two lists without their common start and end. */
function unshared<T>(
  a: readonly T[],
  b: readonly T[],
  keyOf: (item: T) => unknown,
): { head: number; rests: [T[], T[]] } {
  const { head, tail } = commonEnds(a.map(keyOf), b.map(keyOf));
  return { head, rests: [a.slice(head, a.length - tail), b.slice(head, b.length - tail)] };
}

/** Null if the steps may change an object of any kind. */
function kindsOf(steps: readonly Step[]): string[] | null {
  if (steps.length === 0) return [];
  return steps.some(({ kinds }) => kinds === null) ? null : [...new Set(steps.flatMap(({ kinds }) => kinds ?? []))];
}

function isEmpty(part: Part): boolean {
  return ("files" in part ? part.files.size : "parts" in part ? part.parts.length : part.resources.length) === 0;
}

function mapParts(build: Build, change: (part: Part) => Part): Build {
  return { parts: build.parts.map(change).filter((part) => !isEmpty(part)), steps: build.steps, gaps: build.gaps };
}

function only(build: Build, files: ReadonlySet<string>): Build {
  return mapParts(build, (part) => {
    if (!("files" in part)) return "parts" in part ? only(part, files) : part;
    const kept = common(part.files, files);
    return { ...part, files: kept.size > 1 ? new Set([...part.files].filter((file) => kept.has(file))) : kept };
  });
}

function withKinds(view: View, build: Build, kinds: readonly string[], sieve: Sieve = mayHold(kinds, [])): Build {
  const ofEdits = cached(narrowed, view.flipped(sieve), () => new WeakMap());
  const ofBuild = cached(ofEdits, build, () => new Map());
  return cached(ofBuild, sieve.key, () => narrow(view, build, kinds, [], () => sieve));
}

/** Without what can't come out as an object of one of `kinds`, or with one of `words` in it. */
function narrow(
  view: View,
  build: Build,
  kinds: readonly string[],
  words: readonly string[],
  sieveFor: SieveFor,
  sieve: Sieve = sieveFor(kinds),
): Build {
  const written = kindsOf(build.steps.filter((step) => words.some(step.mayWrite)));
  if (written === null) return build;
  const wanted = [...kinds, ...written];
  if (wanted.length > 0 && build.steps.some(({ changesKind }) => changesKind)) return build;
  const wider = written.length === 0 ? sieve : sieveFor(wanted);
  const isWanted = (resource: Resource): boolean => words.length > 0 || endsInOneOf(wanted, resource);
  return mapParts(build, (part) => {
    if ("parts" in part)
      return words.length === 0
        ? withKinds(view, part, kinds, sieve)
        : narrow(view, part, wanted, words, sieveFor, wider);
    return "files" in part
      ? { ...part, files: view.search(part.files, wider) }
      : { resources: part.resources.filter(isWanted) };
  });
}

function evaluate(view: View, build: Build): Objects {
  const gaps: Gap[] = [];
  const load = ({ files, seenAs, skipsMark }: Manifests): Resource[] =>
    [...files].flatMap((file) => {
      if (skipsMark && view.text(file)?.includes(skipsMark)) return [];
      const loaded = loadFile(view, file, seenAs);
      gaps.push(...loaded.gaps);
      return loaded.resources;
    });
  const visit = (part: Part): readonly Resource[] => {
    if (!("parts" in part)) return "files" in part ? load(part) : part.resources;
    const { parts, steps } = part;
    const resources = parts.flatMap(visit);
    return steps.length === 0 ? resources : resources.flatMap((resource) => through(steps, resource) ?? []);
  };
  return { resources: visit(build), gaps };
}

/** The same object each time, whichever question led to it. */
function through(steps: readonly Step[], resource: Resource): Resource | null {
  const apply = (current: Resource | null, step: Step): Resource | null => current && step.apply(current);
  const known = cached(stepped, steps, () => new WeakMap());
  return cached(known, resource, () => steps.reduce(apply, resource));
}
