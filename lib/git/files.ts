import { isUtf8 } from "node:buffer";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { EntryKind, RepoTree } from "@/lib/manifest/tree";
import { gitError } from "./error";
import type { Mirror } from "./mirror";
import { revision, treePath } from "./names";

export interface Entry {
  path: string;
  mode: string;
  kind: EntryKind;
  id: string;
  size: number;
}

const MIB = 2 ** 20;
export const MAX_FILE_BYTES = 8 * MIB;
const MAX_TREE_BYTES = 128 * MIB;
const CACHE_BYTES = 64 * MIB;
const BYTES_PER_ENTRY = 200;
const MANIFEST_NAME = /(\.(ya?ml|json|env)|(^|\/)(Kustomization|\.sourceignore))$/i;
const KINDS: Record<string, EntryKind> = { "120000": "symlink", "160000": "submodule" };

/** Every entry but directories, at or below `paths` (none: all). */
export async function listEntries(mirror: Mirror, commit: string, paths: string[]): Promise<Entry[]> {
  const listing = await mirror.text(["ls-tree", "-r", "-z", "--long", revision(commit), "--", ...paths]);
  return [...listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)].map(
    ([, mode = "", id = "", size, path = ""]) => ({
      path,
      mode,
      id,
      kind: KINDS[mode] ?? "file",
      size: Number(size) || 0,
    }),
  );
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
    if (entry?.kind !== "file" || entry.size > MAX_FILE_BYTES) return null;
    return (await this.textsOf([entry])).get(entry.id) ?? null;
  }

  private async load(commitId: string): Promise<RepoTree> {
    const entries = await listEntries(this.mirror, commitId, []);
    const candidates = entries
      .filter(({ kind, path }) => kind === "symlink" || (kind === "file" && MANIFEST_NAME.test(path)))
      .sort((a, b) => a.size - b.size);

    const wanted: Entry[] = [];
    let bytes = 0;
    for (const entry of candidates) {
      if (entry.size > MAX_FILE_BYTES || bytes + entry.size > MAX_TREE_BYTES) break;
      wanted.push(entry);
      bytes += entry.size;
    }

    const byId = await this.textsOf(wanted);
    const byPath = new Map(wanted.map(({ path, id }) => [path, byId.get(id)]));
    const tree: RepoTree = {
      entries: new Map(entries.map(({ path, kind }) => [path, kind])),
      read: byPath.get.bind(byPath),
    };
    this.trees.set(commitId, tree, { size: bytes + (entries.length + 1) * BYTES_PER_ENTRY });
    return tree;
  }

  private async textsOf(entries: Entry[]): Promise<Map<string, string | undefined>> {
    const found = new Map<string, string | undefined>();
    const missing = new Map<string, number>();
    for (const { id, size } of entries) {
      const cached = this.texts.get(id);
      if (cached) found.set(id, cached.text);
      else missing.set(id, size);
    }
    if (missing.size === 0) return found;

    const output = await this.mirror.bytes(["cat-file", "--batch"], { input: `${[...missing.keys()].join("\n")}\n` });
    let offset = 0;
    for (const [id, size] of missing) {
      const header = `${id} blob ${size}\n`;
      const start = offset + header.length;
      if (output.toString("latin1", offset, start) !== header) throw gitError(`The mirror lacks the file ${id}.`);
      const content = output.subarray(start, start + size);
      const text = isUtf8(content) ? content.toString("utf8") : undefined;
      found.set(id, text);
      this.texts.set(id, { text }, { size: size + BYTES_PER_ENTRY });
      offset = start + size + 1;
    }
    return found;
  }
}
