import { cached } from "@/lib/cached";
import { joinPath } from "@/lib/syntax/path";
import type { FileEdit, RepoTree } from "./tree";

export type Found = { kind: "file" | "directory"; path: string } | { kind: "missing" | "outside"; isLinked?: true };

/** By path, a file's new text, or null if it is removed. */
type Edits = ReadonlyMap<string, string | null>;

interface Remembered {
  value: unknown;
  reads: Set<string>;
  edited: Edits;
}

interface Memory {
  /** What no edit went into. It serves every later edit of the same tree. */
  lasting: Map<string, Remembered>;
  passing: Map<string, Remembered[]>;
}

const MOST_LINKS = 40;
const NO_EDITS: Edits = new Map();
const memories = new WeakMap<RepoTree, Memory["lasting"]>();
const listings = new WeakMap<RepoTree, Map<string, Set<string>>>();

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Folders such as `.archive` hold copies that nothing applies. */
export function isHidden(path: string): boolean {
  return /(^|\/)\./.test(path);
}

function listingOf(tree: RepoTree): Map<string, Set<string>> {
  return cached(listings, tree, () => list(tree));
}

function list(tree: RepoTree): Map<string, Set<string>> {
  const listing = new Map([["", new Set<string>()]]);
  for (const entry of tree.entries.keys()) {
    for (let path = entry; path !== ""; path = parentOf(path)) {
      const siblings = listing.get(parentOf(path));
      listing.set(parentOf(path), (siblings ?? new Set<string>()).add(path));
      if (siblings) break;
    }
  }
  return listing;
}

/** The root is `""`. */
export function directoriesIn(tree: RepoTree): string[] {
  return [...listingOf(tree).keys()];
}

/** A tree with edits laid over it. Views of one tree share what they have worked out, as far as it still holds. */
export class View {
  private readonly reading: Set<string>[] = [];

  constructor(
    readonly tree: RepoTree,
    private readonly edited: Edits = NO_EDITS,
    private readonly memory: Memory = { lasting: cached(memories, tree, () => new Map()), passing: new Map() },
  ) {}

  with(path: string, text: string | null): View {
    // What was worked out rests on the list of files too.
    const memory = this.isFile(path) && text !== null ? this.memory : { lasting: new Map(), passing: new Map() };
    return new View(this.tree, new Map(this.edited).set(path, text), memory);
  }

  edits(): FileEdit[] {
    return [...this.edited]
      .map(([path, after]) => ({ path, before: this.tree.read(path) ?? null, after }))
      .filter(({ before, after }) => before !== after);
  }

  /** A regular file's text. `path` must be one that `find` gave. */
  text(path: string): string | undefined {
    this.reading.at(-1)?.add(path);
    return this.isFile(path) ? (this.edited.get(path) ?? this.tree.read(path)) : undefined;
  }

  /** The paths directly in a directory, in order. */
  children(directory: string): string[] {
    const added = [...this.edited.keys()].filter((path) => parentOf(path) === directory);
    return [...new Set([...(listingOf(this.tree).get(directory) ?? []), ...added])]
      .filter((path) => this.edited.get(path) !== null)
      .sort();
  }

  /** What `relative` leads to from `directory`, with symlinks followed as long as they stay in the tree. */
  find(directory: string, relative: string): Found {
    const start = joinPath(directory, relative);
    if (start === null) return { kind: "outside" };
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
    if (this.isFile(path)) return { kind: "file", path };
    return listingOf(this.tree).has(path) ? { kind: "directory", path } : { kind: "missing" };
  }

  /** Works a thing out once, and again only where a file that it read has other text. */
  remember<T>(key: string, work: () => T): T {
    const { lasting, passing } = this.memory;
    const earlier = passing.get(key) ?? [];
    let found = [lasting.get(key), ...earlier].find((entry) => entry && this.agreesWith(entry));
    if (!found) {
      const reads = new Set<string>();
      this.reading.push(reads);
      found = { value: work(), reads, edited: this.edited };
      this.reading.pop();
      const unedited = { ...found, edited: NO_EDITS };
      if (this.agreesWith(unedited)) lasting.set(key, unedited);
      else passing.set(key, [found, ...earlier.slice(0, 2)]);
    }
    const outer = this.reading.at(-1);
    if (outer) for (const path of found.reads) outer.add(path);
    return found.value as T;
  }

  private agreesWith({ reads, edited }: Remembered): boolean {
    if (edited === this.edited) return true;
    const suspects = reads.size < edited.size + this.edited.size ? reads : [...edited.keys(), ...this.edited.keys()];
    for (const path of suspects) if (reads.has(path) && edited.get(path) !== this.edited.get(path)) return false;
    return true;
  }

  private isFile(path: string): boolean {
    return this.edited.has(path) ? this.edited.get(path) !== null : this.tree.entries.get(path) === "file";
  }
}
