import { pino } from "pino";
import { expect, test } from "vitest";
import type { Fleet } from "@/lib/cluster/fleet";
import { KINDS, newDatabase } from "@/lib/db/testing/databases";
import { Results } from "./results";

test.each(KINDS)("%s: results are read back to the last final one before the time asked for", async (kind) => {
  const db = await newDatabase(kind);
  const states = ["applied", "failed", "no-changes", "failed", "applied", "failed"];
  const day = (n: number) => `2026-03-0${n}T00:00:00Z`;
  const rows = states.map((state, n) => ({ state, at: day(n + 1) }));
  await db
    .insertInto("stack_results")
    .values(rows.map((row) => ({ ...row, stack: "prod/infra/web", data: JSON.stringify(row) })))
    .execute();
  const results = new Results({} as Fleet, db, pino({ enabled: false }));
  const since = async (time: string) =>
    (await results.of({ cluster: "prod", namespace: "infra", name: "web" }, new Date(time))).past.toReversed();

  expect(await since("2026-03-04T12:00:00Z")).toEqual(rows.slice(2));
  expect(await since("2026-04-01T00:00:00Z")).toEqual(rows.slice(4));
  expect(await since("2026-02-01T00:00:00Z")).toEqual(rows);
});
