import fc from "fast-check";
import { expect, test } from "vitest";
import { GzipWriter } from "@/lib/plan/gzip-writer";
import { sha256 } from "@/lib/sha256";
import { hashOfText, PackedLines } from "./packed-text";

function packed(...pieces: string[]): Uint8Array {
  const writer = new GzipWriter(1);
  for (const piece of pieces) writer.write(Buffer.from(piece));
  return writer.done();
}

async function linesOfText(bytes: Uint8Array, from: number, count: number) {
  const lines = await PackedLines.of(bytes);
  return { lines: lines.slice(from - 1, from - 1 + count), total: lines.length };
}

test("a page of lines is that of the whole text", async () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "€", "\n", "\r") });
  await fc.assert(
    fc.asyncProperty(
      texts,
      fc.integer({ min: 1, max: 6 }),
      fc.integer({ min: 1, max: 4 }),
      async (text, from, count) => {
        const all = text.replace(/\n$/, "").split("\n");
        const lines = all.slice(from - 1, from - 1 + count);
        expect(await linesOfText(packed(text), from, count)).toEqual({ lines, total: all.length });
      },
    ),
    { seed: 16, numRuns: 200 },
  );
});

test("a character that is cut between two members comes back whole", async () => {
  const long = "€".repeat(400_000);
  const bytes = packed("one\n", long, "\nthree\n");
  expect(await linesOfText(bytes, 2, 5)).toEqual({ lines: [long, "three"], total: 3 });
  expect(await linesOfText(bytes, 1, 2)).toEqual({ lines: ["one", long], total: 3 });
  expect(await hashOfText(bytes)).toBe(sha256(`one\n${long}\nthree\n`));
});
