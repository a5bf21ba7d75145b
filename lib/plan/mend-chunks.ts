import { createHash } from "node:crypto";
import { sha256 } from "./digest";
import { CHUNK, CHUNK_BYTES, HASH, type StoredObject } from "./stored";

/** Each guess at a chunk's first bytes means hashing the whole chunk again. */
const MAX_HEAD_GUESSES = 4096 + 512;
const EMOJI_START = [0xf0, 0x9f];

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, n) => from + n);
}

const CONTINUATIONS = range(0x80, 0xbf);

function extended(starts: number[][]): number[][] {
  return starts.flatMap((start) => CONTINUATIONS.map((byte) => [...start, byte]));
}

/** What can be left of a character at a chunk's end. */
function tailGuesses(seen: Buffer[]): number[][] {
  const leads = (from: number): number[][] => range(from, 0xf4).map((byte) => [byte]);
  const threeOfFour = seen.filter((bytes) => bytes.length === 4).map((bytes) => [...bytes.subarray(0, 3)]);
  return [...leads(0xc2), ...extended(leads(0xe0)), ...threeOfFour, ...extended([EMOJI_START])];
}

/** The rest of the character that starts with `tail`: first as the plan has it elsewhere, then any other. */
function headGuesses(tail: number[], seen: Buffer[]): number[][] {
  const lead = tail[0];
  if (lead === undefined) return [[]];
  const missing = (lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2) - tail.length;
  const likely = seen.filter((bytes) => tail.every((byte, at) => bytes[at] === byte));
  const any = missing === 1 ? extended([[]]) : extended(extended([missing === 2 ? [] : EMOJI_START.slice(1)]));
  return [...likely.map((bytes) => [...bytes.subarray(tail.length)]), ...any].slice(0, MAX_HEAD_GUESSES);
}

function search(
  text: string,
  hash: string,
  heads: number[][],
  tails: number[][],
): { bytes: Buffer; tail: number[] } | null {
  const cutAtEnd = text.endsWith("\uFFFD");
  const middle = Buffer.from(text.slice(heads[0]?.length).replace(/\uFFFD{1,3}$/, ""));
  for (const head of heads) {
    const start = createHash("sha256").update(Buffer.from(head)).update(middle);
    const room = CHUNK_BYTES - head.length - middle.length;
    const fitting = room >= 1 && room <= 3 ? tails.filter((tail) => tail.length === room) : tails;
    const tail = (cutAtEnd ? fitting : [[]]).find(
      (guess) => start.copy().update(Buffer.from(guess)).digest("hex") === hash,
    );
    if (tail) return { bytes: Buffer.concat([Buffer.from(head), middle, Buffer.from(tail)]), tail };
  }
  return null;
}

/**
 * The controller cuts text inside a character, and JSON and YAML then print U+FFFD for each half. This finds the lost
 * bytes again by trying them against each chunk's hash. A chunk that no guess fits is left as it is, and fails its check.
 */
export function mendChunks(objects: StoredObject[]): StoredObject[] {
  const chunks = objects
    .filter((object) => object.kind === "ConfigMap" && CHUNK in object.annotations)
    .sort((a, b) => Number(a.annotations[CHUNK]) - Number(b.annotations[CHUNK]));
  const texts = chunks.map((chunk) => Buffer.from(chunk.data.tfplan ?? []).toString());
  if (!texts.some((text) => text.endsWith("\uFFFD"))) return objects;

  const characters = new Set(texts.flatMap((text) => [...new Set(text.match(/[^\0-\x7f\uFFFD]/gu))]));
  const seen = [...characters].map((character) => Buffer.from(character));
  const tails = tailGuesses(seen);
  const mended = new Map<StoredObject, StoredObject>();
  let tail: number[] = [];
  for (const [index, chunk] of chunks.entries()) {
    const hash = chunk.annotations[HASH] ?? "";
    if (sha256(chunk.data.tfplan ?? "") === hash) {
      tail = [];
      continue;
    }
    const found = search(texts[index] ?? "", hash, headGuesses(tail, seen), tails);
    if (!found) break;
    mended.set(chunk, { ...chunk, data: { tfplan: found.bytes } });
    tail = found.tail;
  }
  return objects.map((object) => mended.get(object) ?? object);
}
