import { cached } from "@/lib/cached";
import { joinPath } from "@/lib/syntax/path";
import { Edits, parentOf, type Reads, textIn } from "./edits";
import { mayPause } from "./pause";
import type { Sieve } from "./sieve";
import type { FileEdit, RepoTree } from "./tree";

export { parentOf };

export type Found = { kind: "file" | "directory"; path: string } | { kind: "missing" | "outside"; isLinked?: true };

interface Remembered extends Reads {
  value: unknown;
  edited: Edits;
}

/** By what it is about, and then by key. */
type Memory<T> = WeakMap<object, Map<string, T>>;

interface Listing {
  folders: Map<string, Set<string>>;
  paths: string[];
  all: ReadonlySet<string>;
  hasLinks: boolean;
}

const MOST_LINKS = 40;
/** How many paths, or other items, are worked on between two pauses. */
const [PATHS_PER_PIECE, ITEMS_PER_PIECE] = [250, 10];
/** What no edit went into. It serves every later edit of the same tree. */
const lasting: Memory<Remembered> = new WeakMap();
const searches: Memory<ReadonlySet<string>> = new WeakMap();
const listings = new WeakMap<RepoTree, Listing>();
const unedited = new WeakMap<RepoTree, Edits>();

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Folders such as `.archive` hold copies that nothing applies. */
export function isHidden(path: string): boolean {
  return /(^|\/)\./.test(path);
}

function listingOf(tree: RepoTree): Listing {
  return cached(listings, tree, () => list(tree));
}

function list({ entries }: RepoTree): Listing {
  const folders = new Map([["", new Set<string>()]]);
  for (const entry of entries.keys()) {
    for (let path = entry; path !== ""; path = parentOf(path)) {
      if (folders.get(parentOf(path))?.add(path)) break;
      folders.set(parentOf(path), new Set([path]));
    }
  }
  const paths = [...entries.keys()];
  return { folders, paths, all: new Set(paths), hasLinks: [...entries.values()].includes("symlink") };
}

function noEdits(tree: RepoTree): Edits {
  return cached(unedited, tree, () => new Edits(tree));
}

/** The root is `""`. */
export function directoriesIn(tree: RepoTree): string[] {
  return [...listingOf(tree).folders.keys()];
}

/** A tree with edits laid over it. Views of one tree share what they have worked out, as far as it still holds. */
export class View {
  private readonly reading: Reads[] = [];

  constructor(
    readonly tree: RepoTree,
    private readonly edited: Edits = noEdits(tree),
    private readonly passing: Memory<Remembered[]> = new WeakMap(),
  ) {}

  with(path: string, text: string | null): View {
    return new View(this.tree, this.edited.with(path, text), this.passing);
  }

  edits(): FileEdit[] {
    return [...this.edited.texts]
      .map(([path, after]) => ({ path, before: this.tree.read(path) ?? null, after }))
      .filter(({ before, after }) => before !== after);
  }

  /** A regular file's text. `path` must be one that `find` gave. */
  text(path: string): string | undefined {
    this.reading.at(-1)?.paths.add(path);
    const { texts } = this.edited;
    return texts.has(path) ? (texts.get(path) ?? undefined) : textIn(this.tree, path);
  }

  /** The paths directly in a directory, in order. */
  children(directory: string): string[] {
    this.reading.at(-1)?.paths.add(directory);
    const { texts } = this.edited;
    const added = [...texts.keys()].filter((path) => parentOf(path) === directory);
    return [...new Set([...(listingOf(this.tree).folders.get(directory) ?? []), ...added])]
      .filter((path) => texts.get(path) !== null)
      .sort();
  }

  /** What `relative` leads to from `directory`, with symlinks followed as long as they stay in the tree. */
  find(directory: string, relative: string): Found {
    const start = joinPath(directory, relative);
    if (start === null) return { kind: "outside" };
    const { folders, hasLinks } = listingOf(this.tree);
    const path = hasLinks ? this.follow(start) : start;
    if (typeof path !== "string") return path;
    this.reading.at(-1)?.paths.add(parentOf(path));
    if (this.edited.isFile(path)) return { kind: "file", path };
    return folders.has(path) ? { kind: "directory", path } : { kind: "missing" };
  }

  /** Those of `files` that the sieve passes. The same set is searched only once, so pass one that lasts. */
  search(files: ReadonlySet<string>, sieve: Sieve): ReadonlySet<string> {
    const found = this.searchUnedited(files, sieve);
    const flipped = this.flipped(sieve);
    if (common(files, flipped).size === 0) return found;
    return filtered(files, (path) => found.has(path) !== flipped.has(path));
  }

  /** Whether the sieve passes one of `files`. The whole tree is searched, once. */
  passesAny(files: ReadonlySet<string>, sieve: Sieve): boolean {
    const [found, flipped] = [this.searchUnedited(listingOf(this.tree).all, sieve), this.flipped(sieve)];
    for (const suspects of files.size < found.size + flipped.size ? [files] : [found, flipped]) {
      for (const path of suspects) if (files.has(path) && found.has(path) !== flipped.has(path)) return true;
    }
    return false;
  }

  /** The files of which the sieve says otherwise than it did before any edit. */
  flipped(sieve: Sieve): ReadonlySet<string> {
    this.reading.at(-1)?.sieves.set(sieve.key, sieve);
    return this.edited.flipped(sieve);
  }

  /** Works a thing out once, and again only where an edit concerns what it read. `about` is the tree, or is made of it. */
  remember<T>(key: string, work: () => T, about: object = this.tree): T {
    return this.recall(key, work, about, about === this.tree);
  }

  /** The same for a long list, in pieces. It must be the same list whenever `key` and `about` are. */
  flatMap<Item, T>(
    key: string,
    items: readonly Item[],
    each: (item: Item) => T[],
    about: object = this.tree,
    size: number = ITEMS_PER_PIECE,
  ): T[] {
    const piece = (index: number): T[] =>
      this.recall(`${index} ${key}`, () => items.slice(index * size, (index + 1) * size).flatMap(each), about, true);
    const all = (): T[] => Array.from({ length: Math.ceil(items.length / size) }, (_, index) => piece(index)).flat();
    return this.remember(key, all, about);
  }

  /** Over the paths of the tree as it came. */
  fromPaths<T>(key: string, each: (path: string) => T[]): T[] {
    return this.flatMap(key, listingOf(this.tree).paths, each, this.tree, PATHS_PER_PIECE);
  }

  private searchUnedited(files: ReadonlySet<string>, sieve: Sieve): ReadonlySet<string> {
    const known = cached(searches, files, () => new Map());
    const earlier = known.get(sieve.key);
    if (earlier) return earlier;
    const found = filtered(files, (path) => sieve.passes(textIn(this.tree, path)));
    known.set(sieve.key, found);
    if (this.edited.texts.size === 0) mayPause(`${sieve.key} ${files.size} ${files.values().next().value}`);
    return found;
  }

  private recall<T>(key: string, work: () => T, about: object, isPausePoint: boolean): T {
    const holds = (entry: Remembered): boolean => this.edited.agreeOn(entry, entry.edited);
    const first = lasting.get(about)?.get(key);
    let found = first && holds(first) ? first : this.passing.get(about)?.get(key)?.find(holds);
    if (!found) {
      found = this.record(work);
      const none = noEdits(this.tree);
      if (this.edited.agreeOn(found, none)) {
        cached(lasting, about, () => new Map()).set(key, { ...found, edited: none });
        if (isPausePoint) mayPause(key);
      } else {
        const passing = cached(this.passing, about, () => new Map());
        passing.set(key, [found, ...(passing.get(key)?.slice(0, 2) ?? [])]);
      }
    }
    const outer = this.reading.at(-1);
    if (outer) for (const path of found.paths) outer.paths.add(path);
    if (outer) for (const sieve of found.sieves.values()) outer.sieves.set(sieve.key, sieve);
    return found.value as T;
  }

  private record(work: () => unknown): Remembered {
    const reads: Reads = { paths: new Set(), sieves: new Map() };
    this.reading.push(reads);
    try {
      return { value: work(), ...reads, edited: this.edited };
    } finally {
      this.reading.pop();
    }
  }

  private follow(start: string): string | Found {
    const pending = start.split("/");
    let path = "";
    for (let links = 0, part = pending.shift(); part !== undefined; part = pending.shift()) {
      const next = joinPath(path, part);
      if (next === null) return { kind: "outside" };
      if (this.tree.entries.get(next) !== "symlink") {
        path = next;
        continue;
      }
      const target = this.tree.read(next);
      if (target === undefined || ++links > MOST_LINKS) return { kind: "missing" };
      if (/^([/\\]|[a-z]:)/i.test(target)) return { kind: "outside" };
      pending.unshift(...target.split("/"));
    }
    return path;
  }
}

const NO_FILES: ReadonlySet<string> = new Set();

function filtered(files: ReadonlySet<string>, keeps: (path: string) => boolean): ReadonlySet<string> {
  const kept = [];
  for (const path of files) if (keeps(path)) kept.push(path);
  return kept.length === 0 ? NO_FILES : kept.length === files.size ? files : new Set(kept);
}

/** In the order of the smaller set. */
export function common(a: ReadonlySet<string>, b: ReadonlySet<string>): ReadonlySet<string> {
  return a.size <= b.size ? filtered(a, (path) => b.has(path)) : common(b, a);
}

export function union(sets: readonly ReadonlySet<string>[]): ReadonlySet<string> {
  return sets.length === 1 && sets[0] ? sets[0] : new Set(sets.flatMap((set) => [...set]));
}
