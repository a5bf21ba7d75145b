import { createHash } from "node:crypto";
import { createGunzip } from "node:zlib";

// A JSON plan's masked text is indented, and about three times the plan's size. Nothing here holds all of it.

const NEWLINE = 0x0a;

export function unpacking(packed: Uint8Array): AsyncIterable<Buffer> {
  return createGunzip({ chunkSize: 256 * 1024 }).end(packed);
}

/** As `contentHash` is made. */
export async function hashOfText(packed: Uint8Array): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of unpacking(packed)) hash.update(piece);
  return hash.digest("hex");
}

/** `count` lines from line number `from`, and how many there are. A newline at the end starts no line. */
export async function linesOfText(
  packed: Uint8Array,
  from: number,
  count: number,
): Promise<{ lines: string[]; total: number }> {
  const wanted: Buffer[] = [];
  let line = 1;
  let endsInNewline = false;
  for await (const piece of unpacking(packed)) {
    for (let start = 0; start < piece.length;) {
      const end = piece.indexOf(NEWLINE, start) + 1;
      if (line >= from && line < from + count) wanted.push(piece.subarray(start, end || undefined));
      endsInNewline = end > 0;
      if (endsInNewline) line++;
      start = end || piece.length;
    }
  }
  const total = endsInNewline ? line - 1 : line;
  const lines = Buffer.concat(wanted)
    .toString()
    .split("\n", Math.max(0, Math.min(count, total - from + 1)));
  return { lines, total };
}
