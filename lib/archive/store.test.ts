import { expect, onTestFinished, test } from "vitest";
import { valueOf } from "@/lib/db/testing/databases";
import { headOf } from "@/lib/plan/head";
import { compress, packPlan } from "@/lib/plan/packed";
import { jsonUpdate, read } from "@/lib/plan/testing/plans";
import { openDatabase } from "@/lib/storage/open";
import { type PlanRecord, PlanStore } from "./store";

test("a plan that an earlier release called routine gets today's verdict", async () => {
  const db = valueOf(await openDatabase(":memory:"));
  onTestFinished(() => db.destroy());
  const plan = jsonUpdate({ before: { desired_count: 2 }, after: { desired_count: 0 } }, "aws_ecs_service");
  const packed = valueOf(packPlan(Buffer.from(plan), []));
  const head = JSON.stringify(headOf(read(plan).plan), (key, value: unknown) =>
    /^(?:findings|judgedBy)$/.test(key) ? undefined : value,
  );
  const risk = { ...packed.facts.risk, level: "routine", headline: "Updates 1; destroys nothing" };
  const stack = { cluster: "a", namespace: "b", name: "c" };
  const record = { ...packed.facts, judgedBy: undefined, risk, id: "1", stack, seenAt: "2026-01-01T00:00:00Z" };
  const store = new PlanStore(db);
  await store.save(record as PlanRecord, { ...packed, head: compress(head) });

  const today = { risk: { level: "caution", headline: "Scales to zero" } };
  expect([await store.record("1"), (await store.records(["1"])).get("1")]).toMatchObject([today, today]);
  expect((await store.head("1")).changes[0]?.findings).toEqual([
    { kind: "capacity", text: "Scales to zero: desired_count 2 → 0" },
  ]);
  const { text } = read(plan);
  expect([await store.textUpTo("1", text.length), await store.textUpTo("1", text.length - 1)]).toEqual([text, null]);
});
