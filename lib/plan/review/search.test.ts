import fc from "fast-check";
import { expect, test } from "vitest";
import { headOf } from "@/lib/plan/head";
import { planOf, read, recorded } from "@/lib/plan/testing/plans";
import { entriesOf } from "./entries";
import { contentOf, type Row } from "./row";
import { holds, linesWith, matchesIn, search, searchableLine, searchableText } from "./search";
import { patternFor, patternForParts } from "./search-pattern";
import { printEntry, printUpdate } from "./testing/plans";

function searchIn(path: string, query: string) {
  const plan = planOf(path);
  return search(entriesOf(headOf(plan)), (entry) => searchableText(printEntry(plan, entry).rows), patternFor(query)!);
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
  expect(
    search(entriesOf(headOf(planOf("many-alike/tofu.txt"))).slice(0, 1), () => "x\n".repeat(500), patternFor("x")!),
  ).toMatchObject([{ count: 500, lines: { length: 200 } }]);
});

test("gives exactly the lines that hold the query", () => {
  const text = (maxLength: number) => fc.string({ unit: fc.constantFrom("a", "b", ".", "*"), maxLength });
  fc.assert(
    fc.property(fc.array(text(5)), text(2), (lines, query) => {
      fc.pre(query !== "");
      const expected = lines.flatMap((line, index) => (line.includes(query) ? index + 1 : []));
      expect(linesWith(lines.join("\n"), patternFor(query)!)).toEqual(expected);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test("a match keeps its place after letters whose lower case is longer", () => {
  expect(matchesIn("İİ Größe", patternFor("größe"))).toEqual([[3, 8]]);
});

test.each([
  ["token_ttl = 3600 → 86400", 1],
  ["token_ttl = 3600 -> 86400", 1],
  ["      ~ token_ttl               = 3600 -> 86400  ", 1],
  ["token_ttl = 86400", 1],
  ["token_ttl = 3600", 1],
  ["token_ttl = 86400 → 3600", 0],
  ["token_ttl = 6400", 0],
])("%s is found %i times", (query, times) => {
  expect(searchIn("vault-policies/tofu.txt", query)).toHaveLength(times);
});

test("a key and its new value are found together, and each is marked", () => {
  expect(searchIn("many-alike/tofu.txt", 'role = "admin"')).toMatchObject([{ anchor: "terraform_data.member[137]" }]);
  const parts = patternForParts('role = "admin"');
  expect(["role = ", '"viewer"', '"admin"'].map((text) => matchesIn(text, parts))).toEqual([[[0, 4]], [], [[0, 7]]]);
});

test.each([
  { text: '{"title":"Gr\\u00f6\\u00dfe"}', query: "Größe" },
  { text: '{"title":"Größe"}', query: "Gr\\u00f6\\u00dfe" },
  { text: '{"title":"Größe"}', query: 'title = "größe"' },
  { text: "region = (sensitive value)", query: "  - region   = (sensitive value 1)" },
  { text: "region = (sensitive value 1)", query: "  - region   = (sensitive value 1)" },
  ...["", " # forces replacement"].map((early) => ({
    text: `id = "a"${early} -> (known after apply) # forces replacement`,
    query: '  ~ id    = "a" # forces replacement -> (known after apply) # forces replacement',
  })),
  { text: 'x {"title":"Gr\\u00f6\\u00dfe \\ud83d\\ude80"}', query: '"title":"Größe 🚀"' },
  { text: 'x {"title":"Gr\\u00f6\\u00dfe"}', query: "Gr\\\\u00f6\\\\u00d" },
  { text: "x \\u003cb\\u003e", query: "<b>" },
  { text: "Gro\u0308ße", query: "Größe" },
  { text: "p99 (µs)", query: "(μs)" },
  { text: "İzmir", query: "izmir" },
  { text: "C:\\dir", query: "C:\\dir" },
  { text: "one\ntwo\u0007three\n", query: "twoU+0007three" },
])("$query is found in $text", ({ text, query }) => {
  expect(linesWith(searchableText(printUpdate(null, { value: text }).rows), patternFor(query)!)).toHaveLength(1);
});

test.each(["vault-policies", "vault-destroy", "grafana-update", "every-action", "many-alike"])(
  "each line of %s's text that sets a value is found as it is pasted",
  (name) => {
    const plan = planOf(`${name}/tofu.txt`);
    const texts = entriesOf(headOf(plan)).map((entry) => searchableText(printEntry(plan, entry).rows));
    // Matching a dashboard's panels by title pairs its values anew.
    const sets = name === "grafana-update" ? /^ +[-+] \w+ += "/ : /^ +[-+~] \w+ += (?:"|\d|true|false|\(known)/;
    const lines = new Set(
      read(recorded(`${name}/tofu.txt`))
        .text.split("\n")
        .filter((line) => sets.test(line)),
    );
    expect(lines.size).toBeGreaterThan(2);
    expect([...lines].filter((line) => !holds(texts.join("\n"), patternFor(line.slice(0, 200))!))).toEqual([]);
  },
);

test("any stretch of a line that is on the screen is found", () => {
  const bits = [
    '"',
    "\\",
    "u00e9",
    "é",
    "e\u0301",
    " ",
    "\t",
    "\u3000",
    "=",
    "->",
    "→",
    "- ",
    ",",
    "🚀",
    "a",
    "İ",
    "(",
    "#",
  ];
  const text = fc.string({ unit: fc.constantFrom(...bits), maxLength: 8 });
  fc.assert(
    fc.property(text, text, fc.nat(30), fc.nat(30), (was, value, from, length) => {
      const row: Row = { op: "change", depth: 1, label: "key = ", was, value };
      const pattern = patternFor([...contentOf(row).replace(" -> ", " → ")].slice(from, from + length).join(""));
      if (pattern) expect(holds(searchableLine(row), pattern)).toBe(true);
    }),
    { seed: 5, numRuns: 1000 },
  );
});
