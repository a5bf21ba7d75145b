import { cached } from "@/lib/cached";
import type { Sieve } from "./sieve";
import type { RepoTree } from "./tree";

/** What a piece of work has looked at. */
export interface Reads {
  /** Files whose text it read, and folders in which it looked for a file. */
  paths: Set<string>;
  /** By key, the tests by which it passed over files. */
  sieves: Map<string, Sieve>;
}

type Flips = Map<string, ReadonlySet<string>>;

const NONE: ReadonlySet<string> = new Set();

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** A regular file's text as the tree has it. */
export function textIn(tree: RepoTree, path: string): string | undefined {
  return tree.entries.get(path) === "file" ? tree.read(path) : undefined;
}

/** Changes to a tree's files, and whether they concern a piece of work. */
export class Edits {
  private readonly flips: Flips = new Map();

  constructor(
    private readonly tree: RepoTree,
    /** By path, a file's new text, or null if it is removed. */
    readonly texts: ReadonlyMap<string, string | null> = new Map(),
    /** By folder, the files that came and went. */
    private readonly folders: ReadonlyMap<string, string> = new Map(),
    private readonly last?: { path: string; flipsBefore: Flips },
  ) {}

  with(path: string, text: string | null): Edits {
    const folder = parentOf(path);
    const folders =
      this.isFile(path) === (text !== null)
        ? this.folders
        : new Map(this.folders).set(folder, `${this.folders.get(folder) ?? ""}\0${path}`);
    return new Edits(this.tree, new Map(this.texts).set(path, text), folders, { path, flipsBefore: this.flips });
  }

  isFile(path: string): boolean {
    return this.texts.has(path) ? this.texts.get(path) !== null : this.tree.entries.get(path) === "file";
  }

  /** The files of which the sieve says otherwise than it did before any edit. */
  flipped(sieve: Sieve): ReadonlySet<string> {
    const { tree, texts, last } = this;
    if (!last) return NONE;
    const isFlipped = (path: string): boolean =>
      sieve.passes(textIn(tree, path)) !== sieve.passes(texts.get(path) ?? undefined);
    return cached(this.flips, sieve.key, () => {
      const before = last.flipsBefore.get(sieve.key);
      if (before?.has(last.path) === isFlipped(last.path)) return before;
      return new Set([...texts.keys()].filter(isFlipped));
    });
  }

  /** Whether work that read this under `other` would come out the same here. */
  agreeOn({ paths, sieves }: Reads, other: Edits): boolean {
    if (other === this) return true;
    if (differ(paths, this.texts, other.texts) || differ(paths, this.folders, other.folders)) return false;
    for (const sieve of sieves.values()) {
      const [here, there] = [this.flipped(sieve), other.flipped(sieve)];
      if (here !== there && (here.size !== there.size || [...here].some((path) => !there.has(path)))) return false;
    }
    return true;
  }
}

function differ(paths: Set<string>, a: ReadonlyMap<string, unknown>, b: ReadonlyMap<string, unknown>): boolean {
  if (a === b) return false;
  for (const suspects of paths.size < a.size + b.size ? [paths] : [a.keys(), b.keys()]) {
    for (const path of suspects) if (paths.has(path) && a.get(path) !== b.get(path)) return true;
  }
  return false;
}
