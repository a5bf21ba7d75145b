import { describe, expect, test } from "vitest";
import { indexColumns } from "@/lib/archive/index-store";
import { PlanStore } from "@/lib/archive/store";
import { KINDS, newDatabase, valueOf } from "@/lib/db/testing/databases";
import { planRecord } from "@/lib/db/testing/samples";
import type { Database } from "@/lib/db/tables";
import { packPlan } from "@/lib/plan/packed";
import { arrange, changesIn } from "@/lib/plan/review/cards";
import { entriesOf } from "@/lib/plan/review/entries";
import { isGap } from "@/lib/plan/review/row";
import { search, searchableText } from "@/lib/plan/review/search";
import { patternFor } from "@/lib/plan/review/search-pattern";
import { manyUpdates, oneLargeValue } from "@/lib/plan/testing/large-plans";
import { read, recorded, textUpdate } from "@/lib/plan/testing/plans";
import { PlanListings } from "./listings";

async function archived(db: Database, text: string, id = "1") {
  const packed = valueOf(packPlan(Buffer.from(text), []));
  const store = new PlanStore(db);
  await store.save(planRecord(id, packed.facts), packed);
  return new PlanListings(store).open({ id });
}

const listingOf = async (text: string) => archived(await newDatabase("SQLite"), text);

test.each([
  { lines: 1, last: "      % a new notation", level: "caution", about: ["unknown"] },
  { lines: 31_000, last: "      % a new notation", level: "caution", about: ["unknown"] },
  { lines: 1, last: "      + known = 1", level: "routine", about: undefined },
])("$last after $lines lines of a change is $level", async ({ lines, last, level, about }) => {
  const body = Array.from({ length: lines }, (_, index) => `      + key${index} = 1\n`).join("");
  const { front, entries } = await listingOf(textUpdate(body + last));
  expect((await entries())[0]?.findings?.map((finding) => finding.kind)).toEqual(about);
  expect(front.risk.level).toBe(level);
});

test.each(["every-action/tofu.txt", "every-action/terraform.json", "deposed/terraform.json", "invoke/terraform.json"])(
  "the index of %s has each entry, with its own lines",
  async (path) => {
    const listing = await listingOf(recorded(path));
    const [entries, textOf] = [await listing.entries(), await listing.texts()];
    expect(entries).toEqual(entriesOf(read(recorded(path)).plan));
    for (const entry of entries) expect(textOf(entry)).toBe(searchableText(await listing.rows(entry)));
  },
);

test("a plan's front doesn't grow with it, and counts all that it leaves out", async () => {
  const [small, large] = [await listingOf(manyUpdates(200)), await listingOf(manyUpdates(2000))];
  expect(JSON.stringify(large.front).length).toBeLessThan(1.01 * JSON.stringify(small.front).length);
  const { cards, rest, counts } = large.front.opening;
  expect(cards).toEqual(arrange(await large.entries()).slice(0, 80));
  expect([changesIn(cards) + rest.changes, counts.all, counts.actions]).toEqual([2000, 2000, { update: 2000 }]);

  const folded = (await listingOf(recorded("many-alike/tofu.txt"))).front.opening.cards;
  expect(folded.map((card) => [card.members.length, changesIn([card])])).toEqual([
    [5, 199],
    [1, 1],
  ]);
});

test("a huge value comes without its middle, which is counted and can be searched", async () => {
  const text = oneLargeValue(400_000);
  const listing = await listingOf(text);
  expect(JSON.stringify(listing.front).length).toBeLessThan(10_000);
  const [row] = listing.front.excerpts[0]![1].parts;
  expect(row && !isGap(row) && row.pieces).toMatchObject([{ ends: { between: 200_002 - 600 } }]);
  const hits = await listing.search(patternFor(text.slice(300_000, 300_040))!);
  expect(hits).toEqual([{ anchor: "example_record.blob", count: 1, lines: [1] }]);
});

test.each(["10.1.", "10.2.0.3", "host-1", "ttl = 300", "Update", "r5"])(
  "a comparison finds %s in the lines that it shows",
  async (query) => {
    const db = await newDatabase("SQLite");
    const [old, next] = [await archived(db, manyUpdates(6, 1), "1"), await archived(db, manyUpdates(4, 2), "2")];
    const listing = await new PlanListings(new PlanStore(db)).comparison(old, next);
    const [entries, pattern, shown] = [await listing.entries(), patternFor(query)!, new Map<string, string>()];
    for (const entry of entries) shown.set(entry.anchor, searchableText(await listing.rows(entry)));
    const hits = await listing.search(pattern);
    expect(hits).not.toEqual([]);
    expect(hits).toEqual(search(entries, ({ anchor }) => shown.get(anchor)!, pattern));
  },
);

describe.each(KINDS)("on %s", (kind) => {
  test.each([
    { left: "no index", columns: indexColumns(undefined) },
    { left: "another kind of index", columns: { index_version: "0", index_front: new Uint8Array([1]) } },
  ])(
    "a plan that a release left with $left gets the one that it would have been archived with",
    async ({ columns }) => {
      const db = await newDatabase(kind);
      const fresh = await archived(db, recorded("every-action/tofu.txt"));
      const stored = () => db.selectFrom("plan_contents").select(["index_version", "index_entries"]).execute();
      const before = await stored();
      await db.updateTable("plan_contents").set(columns).execute();
      expect((await new PlanListings(new PlanStore(db)).open({ id: "1" })).front).toEqual(fresh.front);
      expect(await stored()).toEqual(before);
    },
  );
});

test("a change that is too long to compare says so, and has the later plan's lines", async () => {
  const db = await newDatabase("SQLite");
  const plan = (value: string) => textUpdate(`      + a = "${value}"\n      + b = "found"`);
  const [old, next] = [await archived(db, plan("- ".repeat(4_000_001)), "1"), await archived(db, plan("short"), "2")];
  const comparison = await new PlanListings(new PlanStore(db)).comparison(old, next);
  const [entry] = await comparison.entries();
  const values = (await comparison.rows(entry!)).map(({ value }) => value);
  expect(values).toEqual([expect.stringContaining("too long to compare"), '"short"', '"found"']);
  expect(await comparison.search(patternFor("found")!)).toMatchObject([{ lines: [3] }]);
});
