import { gunzipSync, gzipSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { release } from "@/lib/release";
import type { Section } from "./draft";
import { GzipWriter } from "./gzip-writer";
import { changeHead } from "./head";
import type { Change, ChangeHead, Diff } from "./model";

const BUFFER_BYTES = 32 * 1024;
const LEVEL = 3;
/** Most changes are small, and setting up zlib's usual buffers would take longer than packing them. */
const SMALL = { level: LEVEL, windowBits: 12, memLevel: 4, chunkSize: 1024 };

function pack(text: string): Uint8Array {
  if (text.length <= 8192) return gzipSync(text, SMALL);
  const writer = new GzipWriter(LEVEL);
  writer.writeText(text);
  return writer.done();
}

/** Gives its bytes back at once, which for a large change are as many as the plan's. */
export function unpackAttributes(packed: Uint8Array): Diff[] {
  const bytes = gunzipSync(packed);
  const text = bytes.toString();
  if (bytes.length > BUFFER_BYTES) release(bytes);
  return JSON.parse(text) as Diff[];
}

/** Its fields are private, so that a copy of the change is its head alone. */
class ShelvedAttributes {
  readonly #shelf: Shelf;
  readonly #packed: Uint8Array;

  constructor(shelf: Shelf, packed: Uint8Array) {
    this.#shelf = shelf;
    this.#packed = packed;
  }

  get attributes(): Diff[] {
    return this.#shelf.unpack(this.#packed);
  }
}

/** Holds a plan's attributes packed. As objects they take ten times the plan's own size. */
export class Shelf {
  readonly packed: Record<Section, Uint8Array[]> = { changes: [], outside: [] };
  /** Tracing causes looks at a few changes many times in a row. */
  private readonly recent = new LRUCache<Uint8Array, Diff[]>({
    max: 4,
    memoMethod: (packed) => unpackAttributes(packed),
  });

  private room = new Uint8Array();

  /** The change that this gives unpacks its attributes when they are asked for. */
  put(change: Change, section: Section): Change {
    const packed = this.copyOf(pack(JSON.stringify(change.attributes)));
    this.packed[section].push(packed);
    return this.changeOf(changeHead(change), packed);
  }

  changeOf(head: ChangeHead, packed: Uint8Array): Change {
    return Object.assign(new ShelvedAttributes(this, packed), head);
  }

  unpack(packed: Uint8Array): Diff[] {
    return this.recent.memo(packed);
  }

  /** Many share one buffer: one each would take more than they hold, in both threads. */
  private copyOf(bytes: Uint8Array): Uint8Array {
    if (this.room.length < bytes.length) this.room = new Uint8Array(Math.max(bytes.length, BUFFER_BYTES));
    const copy = this.room.subarray(0, bytes.length);
    copy.set(bytes);
    this.room = this.room.subarray(bytes.length);
    return copy;
  }
}
