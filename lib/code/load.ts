import { setImmediate } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { OBJECT_ID } from "@/lib/git/names";
import type { Repository } from "@/lib/git/types";
import { hclParser } from "./hcl";
import { readStack, type StackCode } from "./reach";
import { type Reach, Reader } from "./reader";
import { type Blob, Snapshot } from "./snapshot";

const MIB = 2 ** 20;
const MAX_FILE_BYTES = 2 * MIB;
const MAX_STACK_BYTES = 32 * MIB;

// Ids are hashes of content, so one cache serves all repositories. A blob takes its parses with it.
const blobs = new LRUCache<string, Blob>({
  maxSize: 8 * MIB,
  sizeCalculation: ({ text }) => (text?.length ?? 0) + 200,
});
const snapshots = new LRUCache<string, Snapshot>({ max: 3 });
const reaches = new LRUCache<string, Reach>({
  maxSize: 100_000,
  sizeCalculation: ({ known, possible }) => known.size + possible.size + 10,
});
/** Callers who come at once find the first one's work in the caches. */
const serially = pLimit(1);

async function cached<T extends object>(
  cache: LRUCache<string, T>,
  key: string | null,
  load: () => Promise<T>,
): Promise<T> {
  const value = (key && cache.get(key)) || (await load());
  if (key) cache.set(key, value);
  return value;
}

/** Which files are needed shows only as others are read, so it starts over until none is missing. */
async function follow(git: Repository, snapshot: Snapshot, code: StackCode): Promise<Reach> {
  const hcl = await hclParser();
  const loaded = new Map<string, Blob | undefined>();
  const blobOf = (id: string): Blob | undefined => loaded.get(id) ?? loaded.set(id, blobs.get(id)).get(id);
  let bytes = 0;
  for (;;) {
    await setImmediate();
    const reader = new Reader(snapshot, blobOf);
    readStack(reader, hcl, code);
    if (reader.missing.size === 0) return reader.reach;

    const wanted = [...reader.missing].filter(({ size }) => size <= MAX_FILE_BYTES);
    bytes += wanted.reduce((sum, { size }) => sum + size, 0);
    if (bytes > MAX_STACK_BYTES) return { ...reader.reach, unresolved: `${code.path} reads too much to follow` };
    const texts = await git.texts(wanted);
    for (const { id } of reader.missing) {
      const blob = { text: texts.get(id)?.replace(/^\ufeff/, "") ?? null };
      loaded.set(id, blob);
      blobs.set(id, blob);
    }
  }
}

/** All that a stack reads of its repository at a commit. */
export async function reachOf(git: Repository, commit: string, { path, inputs }: StackCode): Promise<Reach> {
  const id = OBJECT_ID.test(commit) ? commit : null;
  const key = id && JSON.stringify([id, path, inputs]);
  const load = async (): Promise<Reach> => {
    const { dropsLinks = false } = inputs;
    const list = async (): Promise<Snapshot> => new Snapshot(await git.entries(commit), dropsLinks);
    const snapshot = await cached(snapshots, id && `${id} ${dropsLinks}`, list);
    return follow(git, snapshot, { path, inputs });
  };
  return (key && reaches.get(key)) || serially(() => cached(reaches, key, load));
}
