import { posix } from "node:path";
import type { TreeEntry } from "@/lib/manifest/tree";

/** A file's content. Parses are kept by this object, so it should be the same one for the same blob id. */
export interface Blob {
  /** Null if it is too large or not UTF-8. */
  text: string | null;
}

/** The files of one commit. The root's path is `.`. */
export class Snapshot {
  readonly entries = new Map<string, TreeEntry>();
  /** The names in each folder. */
  readonly folders = new Map<string, string[]>([[".", []]]);
  readonly symlinks: string[] = [];

  constructor(entries: TreeEntry[], dropsLinks = false) {
    for (const entry of entries) {
      if (dropsLinks && entry.kind === "symlink") continue;
      this.entries.set(entry.path, entry);
      if (entry.kind === "symlink") this.symlinks.push(entry.path);
      this.enter(entry.path);
    }
  }

  isInSubmodule(path: string): boolean {
    return upwards(path).some((above) => this.entries.get(above)?.kind === "submodule");
  }

  private enter(path: string): void {
    const parent = posix.dirname(path);
    if (!this.folders.has(parent)) {
      this.folders.set(parent, []);
      this.enter(parent);
    }
    this.folders.get(parent)?.push(posix.basename(path));
  }
}

export function isBelow(path: string, folder: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

/** The path, and each folder above it up to the root. */
export function upwards(path: string): string[] {
  return path === "." ? [path] : [path, ...upwards(posix.dirname(path))];
}

/** Parses each blob once. */
export function perBlob<T, Rest extends unknown[]>(
  parse: (text: string, ...rest: Rest) => T | null,
): (blob: Blob, ...rest: Rest) => T | null {
  const results = new WeakMap<Blob, T | null>();
  return (blob, ...rest) => {
    if (!results.has(blob)) results.set(blob, blob.text === null ? null : parse(blob.text, ...rest));
    return results.get(blob) ?? null;
  };
}
