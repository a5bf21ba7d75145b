import { isUtf8 } from "node:buffer";
import { randomBytes } from "node:crypto";
import { chmodSync, lstatSync, readdirSync, readFileSync, readlinkSync, renameSync, rmSync } from "node:fs";
import { writeFileSync, type Dirent } from "node:fs";
import { join } from "node:path";
import type { EntryKind, FileEdit, RepoTree } from "@/lib/manifest/tree";

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const NOT_COMMITTED = new Set([".git", ".terraform", "node_modules"]);

/** A folder as a tree. A symlink is an entry and is never followed, so every path in the tree is inside the folder. */
export function readCheckout(root: string): RepoTree {
  const entries = new Map<string, EntryKind>();
  const visit = (prefix: string, children: Dirent[]): void => {
    for (const child of children.filter(({ name }) => !NOT_COMMITTED.has(name))) {
      const path = prefix + child.name;
      if (child.isSymbolicLink()) entries.set(path, "symlink");
      if (child.isFile()) entries.set(path, "file");
      if (!child.isDirectory()) continue;
      const inner = readdirSync(join(root, path), { withFileTypes: true });
      // No commit of this repository would carry an edit to another one inside it.
      if (inner.some(({ name }) => name === ".git")) entries.set(path, "submodule");
      else visit(`${path}/`, inner);
    }
  };
  visit("", readdirSync(root, { withFileTypes: true }));

  const texts = new Map<string, string | undefined>();
  const load = (path: string): string | undefined => {
    const file = join(root, path);
    if (entries.get(path) === "symlink") return readlinkSync(file);
    const bytes =
      entries.get(path) === "file" && lstatSync(file).size <= MAX_FILE_BYTES ? readFileSync(file) : undefined;
    return bytes && isUtf8(bytes) ? bytes.toString("utf8") : undefined;
  };
  return {
    entries,
    read(path) {
      if (!texts.has(path)) texts.set(path, load(path));
      return texts.get(path);
    },
  };
}

/** Writes every new text beside its file before it replaces any, so that a full disk leaves no half of an edit. */
export function writeCheckout(root: string, edits: readonly FileEdit[]): void {
  const suffix = `.countersign-${randomBytes(4).toString("hex")}`;
  const drafts: string[] = [];
  try {
    for (const { path, before, after } of edits) {
      if (after === null) continue;
      const file = join(root, path);
      drafts.push(file + suffix);
      writeFileSync(file + suffix, after, { flag: "wx" });
      if (before !== null) chmodSync(file + suffix, lstatSync(file).mode);
    }
    for (const { path, after } of edits) {
      if (after === null) rmSync(join(root, path));
      else renameSync(join(root, path) + suffix, join(root, path));
    }
  } finally {
    for (const draft of drafts) rmSync(draft, { force: true });
  }
}

/** The addresses of the folder's Git remotes. None if it is no repository. */
export function remotesOf(root: string): string[] {
  try {
    const config = readFileSync(join(root, ".git", "config"), "utf8");
    return [...config.matchAll(/^\s*url\s*=\s*(\S+)/gm)].flatMap(([, url]) => url ?? []);
  } catch {
    return [];
  }
}
