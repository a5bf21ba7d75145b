import { createHash } from "node:crypto";
import { StringDecoder } from "node:string_decoder";
import { createGunzip, gunzipSync } from "node:zlib";
import { compress } from "@/lib/plan/packed";

// A JSON plan's masked text is indented, and about three times the plan's size. Nothing here holds all of it.

export function unpacking(packed: Uint8Array): AsyncIterable<Buffer> {
  return createGunzip({ chunkSize: 256 * 1024 }).end(packed);
}

/** As `contentHash` is made. */
export async function hashOfText(packed: Uint8Array): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of unpacking(packed)) hash.update(piece);
  return hash.digest("hex");
}

/** A text's lines, packed in blocks. A newline at the end starts no line. */
export class PackedLines {
  length = 0;
  /** The bytes that it holds. */
  size = 0;
  private readonly blocks: { first: number; end: number; packed: Uint8Array }[] = [];

  static async of(packed: Uint8Array): Promise<PackedLines> {
    const [lines, decoder] = [new PackedLines(), new StringDecoder()];
    let rest = "";
    for await (const piece of unpacking(packed)) {
      const text = decoder.write(piece);
      const end = text.lastIndexOf("\n");
      if (end >= 0) lines.add(rest + text.slice(0, end));
      rest = end >= 0 ? text.slice(end + 1) : rest + text;
    }
    if (rest || lines.length === 0) lines.add(rest);
    return lines;
  }

  /** Visits the lines from index `from` up to `to`. */
  forEach(visit: (line: string, index: number) => void, from = 0, to = this.length): void {
    for (const { first, packed } of this.blocks.filter(({ first, end }) => end > from && first < to)) {
      for (const [at, line] of gunzipSync(packed).toString().split("\n").entries()) {
        if (first + at >= from && first + at < to) visit(line, first + at);
      }
    }
  }

  slice(from: number, to: number): string[] {
    const lines: string[] = [];
    this.forEach((line) => lines.push(line), from, to);
    return lines;
  }

  private add(text: string): void {
    const [first, packed] = [this.length, compress(text)];
    this.length += text.split("\n").length;
    this.size += packed.length;
    this.blocks.push({ first, end: this.length, packed });
  }
}
