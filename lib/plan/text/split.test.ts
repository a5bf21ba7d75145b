import fc from "fast-check";
import { expect, test } from "vitest";
import { splitLines } from "./split";

test("the lines are those of decoding and splitting, for any bytes", () => {
  const piece = fc.oneof(
    fc.constantFrom("\n", "\r", "Aa", "BB", "東", " ").map((text) => Buffer.from(text)),
    fc.uint8Array({ maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 60, size: "max" }), (pieces) => {
      const bytes = Buffer.concat(pieces);
      const text = bytes.toString();
      expect(splitLines(bytes, 1000)).toEqual(text.split(text.includes("\n") ? "\n" : "\r"));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("lines of one length that share a slot stay apart", () => {
  // More lines than slots, which differ in a whole word or in the bytes past the last one.
  const numbers = Array.from({ length: 40_000 }, (_, number) => number.toString(36).padStart(3));
  const lines = numbers.flatMap((number) => [`${number} same`, `same${number}`]);
  expect(splitLines(Buffer.from(lines.join("\n")), lines.length)).toEqual(lines);
});

test("more line ends than the limit give null", () => {
  expect(splitLines(Buffer.from("a\nb\n"), 2)).toEqual(["a", "b", ""]);
  expect(splitLines(Buffer.from("a\nb\nc\n"), 2)).toBeNull();
});
