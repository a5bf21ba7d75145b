import { expect, onTestFinished, test } from "vitest";
import { PlanStore } from "@/lib/archive/store";
import { valueOf } from "@/lib/db/testing/databases";
import { planRecord } from "@/lib/db/testing/samples";
import { packPlan } from "@/lib/plan/packed";
import { publicPlan } from "@/lib/plan/public";
import { read } from "@/lib/plan/testing/plans";
import { openDatabase } from "@/lib/storage/open";
import { streamOf } from "@/lib/streams";
import { planDocument } from "./plan-document";

// Some are sent in pieces, which end inside characters: first, together, and last in a batch and in the plan.
const LONG = Array.from({ length: 20_000 }, (_, n) => `€€€€€€€€${(n * 7919) % 100_003}`).join("");
const noteOf = (n: number): string => ([0, 5, 6, 999, 1001].includes(n) ? LONG : `${n}\n`);
const update = (n: number) => ({
  address: `example_thing.t["\\n${n}"]`,
  change: { actions: ["update"], before: { note: "é".repeat(200) }, after: { note: noteOf(n) } },
});
// More than one batch of rows, and more than one piece in a batch.
const PLAN = JSON.stringify({
  resource_changes: Array.from({ length: 1002 }, (_, n) => update(n)),
  resource_drift: [update(0)],
});

async function archived() {
  const db = valueOf(await openDatabase(":memory:"));
  onTestFinished(() => db.destroy());
  const [store, packed] = [new PlanStore(db), valueOf(packPlan(Buffer.from(PLAN), []))];
  const record = planRecord("1", packed.facts);
  await store.save(record, packed);
  return { db, store, record, pieces: await planDocument(store, record, { id: "1" }) };
}

const jsonOf = (pieces: AsyncIterable<string>) => new Response(streamOf(pieces)).json();

test("the pieces add up to the whole plan", async () => {
  const plan = await jsonOf((await archived()).pieces);
  expect([plan.changes.length, plan.outside.length]).toEqual([1002, 1]);
  expect(plan).toEqual({ id: "1", ...publicPlan(read(PLAN).plan) });
});

test("the answer breaks off if the plan is pruned or replaced meanwhile", async () => {
  const [pruned, replaced] = [await archived(), await archived()];
  await pruned.db.deleteFrom("plan_changes").where("position", "=", 1001).execute();
  await replaced.store.save({ ...replaced.record, contentHash: "other" });
  for (const { pieces } of [pruned, replaced]) await expect(jsonOf(pieces)).rejects.toThrow("replaced or pruned");
});
