import fc from "fast-check";
import { expect, test } from "vitest";
import { hashesOf } from "./digest";
import type { Diff } from "./model";

function group(children: Diff[]): Diff {
  return { kind: "object", key: "group", op: "add", children };
}

test("groups that share one object hash as their copies do, also past the end of the buffer", () => {
  const leaf = fc
    .tuple(fc.constantFrom("a", "é", "東"), fc.nat(20_000))
    .map(([unit, count]) =>
      group([{ kind: "value", key: "text", op: "same", after: { type: "string", text: unit.repeat(count) } }]),
    );
  const places = fc.array(fc.nat(3), { minLength: 10, maxLength: 30 });
  fc.assert(
    fc.property(leaf, leaf, places, (first, second, picks) => {
      const shared = [first, second, group([first, second]), group([first, first])];
      const diffs = picks.flatMap((pick) => shared[pick] ?? []);
      expect(hashesOf(diffs)).toEqual(hashesOf(JSON.parse(JSON.stringify(diffs))));
    }),
    { seed: 1, numRuns: 40 },
  );
});
