import { LRUCache } from "lru-cache";
import type { Document } from "yaml";
import { cached } from "@/lib/cached";
import { isPause, mayPause, withoutPause } from "../pause";
import { type Parsed, parseLeniently } from "./lenient";

export const BOM = "\uFEFF";

/** Those of long texts that were broken off. */
const begun = new LRUCache<string, { pieces: Generator<void, Parsed>; count: number }>({ max: 8 });
/** An edit reads a text's values and then its nodes, or makes a text and then edits that. */
const recent = new LRUCache<string, Parsed>({
  max: 4,
  maxSize: 200_000,
  sizeCalculation: (_, text) => text.length + 1,
});

function parse(text: string): Parsed {
  return cached<string, Parsed>(recent, text, () => {
    const { pieces, count: earlier } = begun.get(text) ?? { pieces: parseLeniently(text), count: 0 };
    for (let count = earlier + 1; ; count++) {
      begun.delete(text);
      const piece = pieces.next();
      if (piece.done) return piece.value;
      begun.set(text, { pieces, count });
      mayPause(`${count} ${text.length} ${text.slice(0, 200)}`);
    }
  });
}

/** The syntax trees of a file's documents, or null if it isn't YAML. They are shared: never alter them. */
export function parseNodes(text: string): Document.Parsed[] | null {
  const { documents, error } = withoutPause(() => parse(text));
  return error ? null : documents;
}

// Keyed by the text itself, since most files are the same from one commit to the next.
const parsed = new LRUCache<string, { values: readonly unknown[] | null }>({
  maxSize: 16_000_000,
  sizeCalculation: (_, text) => text.length + 200,
  memoMethod: (text) => ({ values: readValues(text) }),
});

/** The values of a file's documents, or null if it isn't YAML. They are shared: never alter them. */
export function parseValues(text: string): readonly unknown[] | null {
  return parsed.memo(text).values;
}

function readValues(text: string): unknown[] | null {
  try {
    const { documents, error } = parse(text);
    if (error) return null;
    const values = documents.map((document): unknown => document.toJS({ maxAliasCount: 10_000 }));
    // Throws on an alias inside its own anchor, which every later walk would follow for ever.
    JSON.stringify(values);
    return values;
  } catch (error) {
    if (isPause(error)) throw error;
    return null;
  }
}

/** Where a text stops being YAML, to end a sentence with. Only the place: the line itself may hold a secret. */
export function whereItFails(text: string): string {
  const { error } = withoutPause(() => parse(text));
  return error ? ` from line ${text.slice(0, error.pos[0]).split("\n").length} on` : "";
}
