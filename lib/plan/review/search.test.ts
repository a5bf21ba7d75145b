import fc from "fast-check";
import { expect, test } from "vitest";
import { headOf } from "@/lib/plan/head";
import { planOf } from "@/lib/plan/testing/plans";
import { entriesOf } from "./entries";
import { matchesIn, search, searchableText } from "./search";
import { printEntry } from "./testing/plans";

function searchIn(path: string, query: string) {
  const plan = planOf(path);
  const entries = entriesOf(headOf(plan));
  return search(
    new Map(entries.map((entry) => [entry.anchor, searchableText(entry, printEntry(plan, entry).rows)])),
    query,
  );
}

test("finds addresses and values, in any case", () => {
  expect(searchIn("vault-policies/tofu.txt", "AUDITORS")).toEqual([
    { anchor: "vault_approle_auth_backend_role.ci", count: 1, lines: [3] },
    { anchor: "vault_policy.auditors", count: 2, lines: [0, 2] },
  ]);
});

test("finds a quote as it is written in the source, though a string prints it escaped", () => {
  expect(searchIn("grafana-update/tofu.txt", 'queue_depth{job="checkout"}')).toMatchObject([{ count: 1 }]);
});

test("counts every match, however few lines it lists", () => {
  expect(search(new Map([["a", "x\n".repeat(500)]]), "x")).toMatchObject([{ count: 500, lines: { length: 200 } }]);
});

test("gives exactly the lines that hold the query", () => {
  const text = (maxLength: number) => fc.string({ unit: fc.constantFrom("a", "b", ".", "*"), maxLength });
  fc.assert(
    fc.property(fc.array(text(5)), text(2), (lines, query) => {
      const expected = [...lines.keys()].filter((index) => query !== "" && lines[index]?.includes(query));
      expect(search(new Map([["a", lines.join("\n")]]), query)[0]?.lines ?? []).toEqual(expected);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test("a match keeps its place after letters whose lower case is longer", () => {
  expect(matchesIn("İİ Größe", "größe")).toEqual([[3, 8]]);
});
