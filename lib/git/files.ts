import { isUtf8 } from "node:buffer";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { KUSTOMIZATION_FILES } from "@/lib/manifest/build/files";
import { OTHER_SOURCE } from "@/lib/manifest/readers/mentions";
import type { EntryKind, RepoTree, TreeEntry } from "@/lib/manifest/tree";
import { nameOf } from "@/lib/manifest/view";
import { forEachInTurns } from "@/lib/turns";
import { gitError } from "./error";
import type { Mirror } from "./mirror";
import { revision, treePath } from "./names";

export interface Entry extends TreeEntry {
  mode: string;
}

const MIB = 2 ** 20;
export const MAX_FILE_BYTES = 8 * MIB;
const MAX_NAMED_FILE_BYTES = MIB;
const MAX_TREE_BYTES = 128 * MIB;
const CACHE_BYTES = 64 * MIB;
const BYTES_PER_ENTRY = 200;
const MANIFEST_NAME =
  /(\.(ya?ml|json|jsonnet|libsonnet|cue|tpl|gotmpl|env|patch)|(^|\/)(Kustomization|\.sourceignore))$/i;
const ROW = /^(\d+) \w+ (\w+) +(\S+)\t(.+)$/s;
const KINDS: Record<string, EntryKind> = { "120000": "symlink", "160000": "submodule" };

/** Every entry but directories, at or below `paths` (none: all). */
export async function listEntries(mirror: Mirror, commit: string, paths: string[]): Promise<Entry[]> {
  const listing = await mirror.bytes(["ls-tree", "-r", "-z", "--long", revision(commit), "--", ...paths]);
  const entries: Entry[] = [];
  await forEachInTurns(rowsOf(listing), (row) => {
    const [, mode = "", id = "", size, path = ""] = ROW.exec(row) ?? [];
    entries.push({ path, mode, id, kind: KINDS[mode] ?? "file", size: Number(size) || 0 });
  });
  return entries;
}

/** One by one: a part of a string keeps the whole in memory, and ids and paths live on in caches. */
function* rowsOf(listing: Buffer): Generator<string> {
  for (let start = 0, end; (end = listing.indexOf(0, start)) >= 0; start = end + 1) {
    yield listing.toString("utf8", start, end);
  }
}

/** What may be a file's name in a kustomization, a built-in transformer or a symlink. It errs on the side of more. */
async function namesIn(entries: Entry[], texts: Map<string, string | undefined>): Promise<Set<string>> {
  const names = new Set<string>();
  await forEachInTurns(entries, ({ kind, path }) => {
    const text = texts.get(path) ?? "";
    const namesFiles =
      kind === "symlink" || KUSTOMIZATION_FILES.includes(nameOf(path)) || /apiVersion\W+builtin/.test(text);
    if (namesFiles) for (const word of text.split(/[\n"',[\]{}=#/]|[:-]\s/)) names.add(word.trim());
  });
  return names;
}

/** Reads files. Commits share most of theirs, so texts are cached by blob id. */
export class Files {
  private readonly turns = pLimit(1);
  private readonly texts = new LRUCache<string, { text: string | undefined }>({ maxSize: CACHE_BYTES });
  private readonly trees = new LRUCache<string, RepoTree>({ max: 8, maxSize: CACHE_BYTES });

  constructor(private readonly mirror: Mirror) {}

  /** Loads take turns, so that callers who come at once find the first one's work in the cache. */
  async tree(commitId: string): Promise<RepoTree> {
    return this.trees.get(commitId) ?? this.turns(() => this.trees.get(commitId) ?? this.load(commitId));
  }

  async read(commit: string, path: string): Promise<string | null> {
    const inside = treePath(path);
    if (inside === null) return null;
    const entry = (await listEntries(this.mirror, commit, [inside])).find((candidate) => candidate.path === inside);
    if (entry?.kind !== "file") return null;
    return (await this.textsOf([entry])).get(entry.id) ?? null;
  }

  private async load(commitId: string): Promise<RepoTree> {
    const entries = await listEntries(this.mirror, commitId, []);
    const byPath = new Map<string, string | undefined>();
    let bytes = 0;
    const take = async (candidates: Entry[]): Promise<void> => {
      const wanted: Entry[] = [];
      for (const entry of candidates.sort((a, b) => a.size - b.size)) {
        if (entry.size > MAX_FILE_BYTES || bytes + entry.size > MAX_TREE_BYTES) break;
        wanted.push(entry);
        bytes += entry.size;
      }
      const byId = await this.textsOf(wanted);
      await forEachInTurns(wanted, ({ path, id }) => byPath.set(path, byId.get(id)));
    };

    await take(entries.filter(({ kind, path }) => kind === "symlink" || (kind === "file" && MANIFEST_NAME.test(path))));
    const named = await namesIn(entries, byPath);
    const small = entries.filter(({ kind, size }) => kind === "file" && size <= MAX_NAMED_FILE_BYTES);
    await take(small.filter(({ path }) => !byPath.has(path) && (named.has(nameOf(path)) || OTHER_SOURCE.test(path))));

    const tree: RepoTree = {
      entries: new Map(entries.map(({ path, kind }) => [path, kind])),
      read: byPath.get.bind(byPath),
    };
    this.trees.set(commitId, tree, { size: bytes + (entries.length + 1) * BYTES_PER_ENTRY });
    return tree;
  }

  async textsOf(entries: TreeEntry[]): Promise<Map<string, string | undefined>> {
    const found = new Map<string, string | undefined>();
    const missing = new Map<string, number>();
    await forEachInTurns(entries, ({ id, size }) => {
      const cached = this.texts.get(id);
      if (cached) found.set(id, cached.text);
      else if (size <= MAX_FILE_BYTES) missing.set(id, size);
    });
    if (missing.size === 0) return found;

    const output = await this.mirror.bytes(["cat-file", "--batch"], { input: `${[...missing.keys()].join("\n")}\n` });
    let offset = 0;
    await forEachInTurns(missing, ([id, size]) => {
      const header = `${id} blob ${size}\n`;
      const start = offset + header.length;
      if (output.toString("latin1", offset, start) !== header) throw gitError(`The mirror lacks the file ${id}.`);
      const content = output.subarray(start, start + size);
      const text = isUtf8(content) ? content.toString("utf8") : undefined;
      found.set(id, text);
      this.texts.set(id, { text }, { size: size + BYTES_PER_ENTRY });
      offset = start + size + 1;
    });
    return found;
  }
}
