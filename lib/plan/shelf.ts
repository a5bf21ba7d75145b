import { gunzipSync, gzipSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import type { Section } from "./draft";
import { changeHead } from "./head";
import type { Change, Diff } from "./model";

const USUAL = { level: 3 };
/** Most changes are small, and setting up zlib's usual buffers would take longer than packing them. */
const SMALL = { ...USUAL, windowBits: 12, memLevel: 4, chunkSize: 1024 };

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
    memoMethod: (packed) => JSON.parse(gunzipSync(packed).toString()) as Diff[],
  });

  /** The change that this gives unpacks its attributes when they are asked for. */
  put(change: Change, section: Section): Change {
    const text = JSON.stringify(change.attributes);
    // The copy drops zlib's spare room.
    const packed = new Uint8Array(gzipSync(text, text.length > 8192 ? USUAL : SMALL));
    this.packed[section].push(packed);
    return Object.assign(new ShelvedAttributes(this, packed), changeHead(change));
  }

  unpack(packed: Uint8Array): Diff[] {
    return this.recent.memo(packed);
  }
}
