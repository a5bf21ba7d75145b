import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { sql } from "kysely";
import { pino } from "pino";
import { describe, expect, test } from "vitest";
import { finishChange, planOf } from "@/lib/plan/draft";
import { headOf } from "@/lib/plan/head";
import { type PackedPlan, packPlan } from "@/lib/plan/packed";
import { jsonUpdate, read, recorded, textUpdate } from "@/lib/plan/testing/plans";
import { streamTextPlan } from "@/lib/plan/text/document";
import { MIGRATIONS } from "@/lib/storage/migrations";
import { listRowsToMask } from "@/lib/storage/migrations/011-mask-again";
import { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import { GuardStore, type Receipt } from "@/lib/guard/store";
import { WORKERS } from "@/lib/server/testing/workers";
import { StoredTexts } from "./text-store";
import { maskAgain, startMaskingAgain } from "./mask-again";
import { type PlanRecord, PlanStore, writeChanges, unpack } from "@/lib/archive/store";
import type { Database } from "@/lib/db/tables";
import { RunnerLogStore } from "@/lib/troubleshooting/log-store";
import { KINDS, newLocation, opened, valueOf } from "@/lib/db/testing/databases";
import { episodeOf, PACKED, planRecord, runOf, WEB } from "@/lib/db/testing/samples";

const AT = "2026-03-01T10:00:00.000Z";
const TEXT = recorded("unmarked/tofu.txt");
const PLAN = planOf(streamTextPlan(TEXT.split("\n"), finishChange));
const pack = (value: unknown) => gzipSync(JSON.stringify(value));
const UNMASKED: PackedPlan = {
  ...PACKED,
  facts: { ...PACKED.facts, digest: PLAN.digest, format: "text" },
  head: pack(headOf(PLAN)),
  text: gzipSync(TEXT),
  attributes: { changes: PLAN.changes.map(({ attributes }) => pack(attributes)), outside: [] },
};
const RECEIPT = { id: "1", seal: "v1-a" } as Receipt;

const listing = MIGRATIONS.findIndex(({ up }) => up === listRowsToMask);
const BEFORE = MIGRATIONS.slice(0, listing);
const packNow = WORKERS.pack;
const quiet = pino({ enabled: false });

/** With only the columns that an earlier release had. */
async function saveAsBefore(db: Database, record: PlanRecord, { head, text, attributes }: PackedPlan): Promise<void> {
  await new PlanStore(db).save(record);
  await db.insertInto("plan_contents").values({ plan_id: record.id, head, text }).execute();
  await writeChanges(db, record.id, attributes);
}

describe.each(KINDS)("%s", (kind) => {
  async function upgraded(plans: Record<string, PackedPlan>) {
    const location = await newLocation(kind);
    const old = await opened(location, BEFORE);
    for (const [id, plan] of Object.entries(plans)) await saveAsBefore(old, planRecord(id, plan.facts), plan);
    await old.destroy();
    return opened(location);
  }

  test("a damaged row is named and left, and so is a plan that would lose a change", async () => {
    const head = headOf(PLAN);
    const longer = { ...head, changes: [...head.changes, { ...head.changes[0], address: "a.more" }] };
    const db = await upgraded({
      cut: { ...UNMASKED, text: UNMASKED.text.subarray(0, 40) },
      longer: { ...UNMASKED, head: pack(longer) },
      whole: UNMASKED,
    });
    const warnings: { id: string }[] = [];
    await maskAgain(db, packNow, pino({}, { write: (line) => warnings.push(JSON.parse(line)) }));
    expect(warnings.map(({ id }) => id).sort()).toEqual(["cut", "longer"]);
    expect(await new PlanStore(db).text("longer")).toBe(TEXT);
    expect(await new PlanStore(db).text("whole")).not.toContain("CANARY");
  });

  test("a run that is stopped keeps what it has done, and the next does the rest", async () => {
    const db = await upgraded({ a: UNMASKED, b: UNMASKED });
    const leaks = async () =>
      (await Promise.all(["a", "b"].map((id) => new PlanStore(db).text(id)))).filter((text) => text === TEXT).length;
    const stop = new AbortController();
    await maskAgain(db, (bytes) => packNow(bytes).finally(() => stop.abort()), quiet, stop.signal);
    expect(await leaks()).toBe(1);
    await maskAgain(db, packNow, quiet);
    expect(await leaks()).toBe(0);
    expect((await sql`select * from rows_to_mask`.execute(db)).rows).toEqual([]);
  });

  test("a new entry of maskAttributes reaches archived plans once, and their changes stay changes", async () => {
    const db = await opened(await newLocation(kind));
    const json = jsonUpdate({
      before: { note: "CANARY-1", password: "first-one", size: 1 },
      after: { note: "CANARY-2", password: "second-one", size: 2 },
    });
    const text = textUpdate('      ~ note = "CANARY-1" -> "CANARY-2"\n      ~ size = 1 -> 2');
    const plan = valueOf(packPlan(Buffer.from(json), []));
    const [plans, texts] = [new PlanStore(db), new StoredTexts(db)];
    await plans.save(planRecord("a", plan.facts), plan);
    await texts.save("a", plan, { ok: true, value: gzipSync(text) });
    let packs = 0;
    const startWith = async (entries: string[]) => {
      await startMaskingAgain(db, async (bytes) => (packs++, packPlan(bytes, entries)), entries, quiet);
      const index = [await plans.indexes.front("a"), await plans.indexes.texts("a")].map((part) =>
        JSON.stringify(part),
      );
      return [
        JSON.stringify(await plans.whole("a")),
        await plans.text("a"),
        await unpack(await texts.packed("a")),
        ...index,
      ];
    };
    for (const kept of await startWith([])) expect(kept).toContain("CANARY");
    const entries = ["example_thing.note"];
    for (const kept of await startWith(entries)) expect(kept).not.toContain("CANARY");
    const changed = ["note", "password", "size"].map((key) => ({ key, op: "change" }));
    expect(await plans.whole("a")).toMatchObject({ digest: plan.facts.digest, changes: [{ attributes: changed }] });
    expect(await unpack(await texts.packed("a"))).toMatch(/~ note += \(sensitive value\)[^]*~ size += 1 -> 2/);
    await startWith(entries);
    expect(packs).toBe(2);
  });

  test("free pages are rewritten when the masking has ended, and not at later starts", async () => {
    const location = await newLocation(kind);
    const old = await opened(location, BEFORE);
    // As earlier releases had it.
    if (typeof location === "string") await sql`pragma secure_delete = off`.execute(old);
    for (const id of ["kept", "gone"]) await saveAsBefore(old, planRecord(id, UNMASKED.facts), UNMASKED);
    const gone = old.updateTable("plan_contents").where("plan_id", "=", "gone");
    for (const text of [Buffer.from("CANARY".repeat(100_000)), UNMASKED.text]) await gone.set({ text }).execute();
    await old.destroy();

    const db = await opened(location);
    const start = () => startMaskingAgain(db, packNow, [], quiet);
    if (typeof location === "string") {
      expect(readFileSync(location).includes("CANARY")).toBe(true);
      await start();
      for (const file of [location, `${location}-wal`]) expect(readFileSync(file).includes("CANARY")).toBe(false);
    } else {
      const fileNow = async () => (await sql`select pg_relation_filenode('plan_contents')`.execute(db)).rows;
      const [before, after] = [await fileNow(), await start().then(fileNow)];
      expect(after).not.toEqual(before);
      expect(await start().then(fileNow)).toEqual(after);
    }
  });

  test("what was stored in clear is masked, and is otherwise as it was", async () => {
    const location = await newLocation(kind);
    const old = await opened(location, BEFORE);
    const record = planRecord("leaky", UNMASKED.facts);
    await saveAsBefore(old, record, UNMASKED);
    await new GuardStore(old).saveReceipt(WEB, RECEIPT, { parts: {} as never, plan: UNMASKED });
    await new EpisodeStore(old).save([{ episode: episodeOf("1", AT, null), message: TEXT }]);
    const run = runOf("1", AT);
    const last = { at: "later", text: "failed", level: "error" as const };
    await new RunnerLogStore(old).save(WEB, run, [...TEXT.split("\n").map((text) => ({ at: AT, text })), last]);
    await old.destroy();

    const db = await opened(location);
    await startMaskingAgain(db, packNow, [], quiet);
    const plans = new PlanStore(db);
    const [plan, text] = [await plans.whole("leaky"), await plans.text("leaky")];
    const received = (await new GuardStore(db).content(WEB, RECEIPT))!.plan;
    const episode = await new EpisodeStore(db).withMessage(WEB, "1");
    const log = await new RunnerLogStore(db).read(WEB, "1");
    for (const kept of [plan, text, gunzipSync(received.text).toString(), episode, log]) {
      expect(JSON.stringify(kept)).not.toMatch(/CANARY|Q0FOQVJZ/);
      expect(JSON.stringify(kept)).toContain("debug-2");
    }
    expect(await plans.record("leaky")).toEqual(record);
    expect(plan).toMatchObject({
      digest: PLAN.digest,
      changes: PLAN.changes.map(({ address, action, fingerprint }) => ({ address, action, fingerprint })),
    });
    expect(received.facts).toEqual(UNMASKED.facts);
    expect(log?.lines.at(-1)).toEqual(last);
  });
});

test("a JSON plan that is read again keeps a value that gave way to a masked one", () => {
  const plan = jsonUpdate({ before: { url: "KEPT" }, after: { url: `ghp_${"CANARY".repeat(6)}` } });
  const first = read(plan);
  expect(first.text).toContain("KEPT");
  expect(read(first.text).text).toBe(first.text);
});
