import { createReadStream, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { pino } from "pino";
import { describe, expect, test } from "vitest";
import { missingPostgres } from "@/e2e/harness/postgres";
import { PROJECT_ROOT } from "@/e2e/harness/programs";
import { maskAgain } from "@/lib/archive/mask-again";
import { PlanStore } from "@/lib/archive/store";
import { readDatabase } from "@/lib/audit/readings";
import { verify } from "@/lib/audit/verify";
import { packPlan } from "@/lib/plan/packed";
import { entriesOf } from "@/lib/plan/review/entries";
import manifest from "@/package.json";
import { move, restore } from "./backup/copies";
import { withDump } from "./backup/dump";
import { type DatabaseLocation, openForReading } from "@/lib/db/database";
import { newLocation, newPostgresUrl, opened, valueOf } from "@/lib/db/testing/databases";
import { readRecords } from "@/lib/db/testing/records";
import { addPlan, approve } from "@/lib/db/testing/samples";

const RELEASES = join(PROJECT_ROOT, "fixtures", "releases");
const unpacked = (version: string, name: string) => gunzipSync(readFileSync(join(RELEASES, version, name)));

/** What 0.1.0 stored in clear, and a migration masks: a secret file's hash, and what `terraform_data.input` leaves out. */
const LEAKED =
  /5b3630f9d7435129e91813da68a0cff3|- (?:region|tier) += \\?"|"key":"(?:region|tier)","op":"remove","before":\{"type":"string"/;

/** A verdict is worked out by today's rules, which have these for what 0.1.0 said. */
const TODAYS_VERDICTS: Record<string, object> = {
  "Replaces 1 resource": { level: "caution", headline: "Replaces 1 trigger, which may run commands" },
};

interface Kept {
  record: { id: string; risk: { level: string; headline: string } };
  text?: string;
  whole: { changes: { attributes?: unknown }[] };
}

async function copyOf(version: string) {
  const file = (await newLocation("SQLite")) as string;
  writeFileSync(file, unpacked(version, "countersign.db.gz"));
  return file;
}

/** It reads all that the release itself read, goes on writing, and the heads in that release's commits still hold. */
async function expectWhole(version: string, location: DatabaseLocation) {
  const { records, anchors } = JSON.parse(unpacked(version, "records.json.gz").toString());
  const db = await opened(location);
  await maskAgain(db, async (bytes) => packPlan(bytes, []), pino({ enabled: false }));
  const read = await readRecords(db);
  for (const plan of Object.values<Kept>(records.plans)) {
    Object.assign(plan.record.risk, TODAYS_VERDICTS[plan.record.risk.headline]);
    if (!LEAKED.test(plan.text ?? "")) continue;
    expect(JSON.stringify(read.plans[plan.record.id])).not.toMatch(LEAKED);
    delete plan.text;
    for (const change of plan.whole.changes) if (LEAKED.test(JSON.stringify(change))) delete change.attributes;
  }
  expect(read).toMatchObject(records);
  const { indexes } = new PlanStore(db);
  for (const [id, { whole }] of Object.entries(read.plans)) {
    expect(await indexes.entries(id)).toEqual(entriesOf(whole));
    expect(JSON.stringify([await indexes.front(id), await indexes.texts(id)])).not.toMatch(LEAKED);
  }
  const archived = db
    .selectFrom("audit_resources")
    .where("plan_id", "in", db.selectFrom("plan_contents").select("plan_id"));
  const actions = (await archived.select("action").distinct().execute()).map(({ action }) => action);
  expect([actions.includes("update"), actions.includes(null)]).toEqual([true, false]);
  await addPlan(db, "later");
  await approve(db, "later");
  expect(await verify(readDatabase(db), anchors, { except: [] })).toMatchObject({
    faults: [],
    anchors: anchors.length,
    head: { seq: records.trail.length + 2 },
  });
}

test("this release's data is kept", () => {
  expect(readdirSync(join(RELEASES, manifest.version))).toContain("countersign.db.gz");
});

describe.each(readdirSync(RELEASES))("what release %s wrote", (version) => {
  test("has rows in every table that one server uses", async () => {
    const db = openForReading(await copyOf(version));
    const counts = await withDump(db, ["turns"], async (dump) => dump.counts).finally(() => db.destroy());
    expect(Object.keys(counts)).toContain("plans");
    expect(Object.keys(counts).filter((table) => counts[table] === 0)).toEqual([]);
  });

  test("opens", async () => {
    await expectWhole(version, await copyOf(version));
  });

  test.skipIf(missingPostgres())("moves to PostgreSQL", async () => {
    const target = { url: await newPostgresUrl() };
    valueOf(await move(await copyOf(version), target));
    await expectWhole(version, target);
  });

  test("is restored from its backup", async () => {
    const target = await newLocation("SQLite");
    valueOf(await restore(target, createReadStream(join(RELEASES, version, "backup.gz")), { isOutdated: false }));
    await expectWhole(version, target);
  });

  test("has its approvals in flight withdrawn by a restore, in a trail that still holds", async () => {
    const target = await newLocation("SQLite");
    const loaded = valueOf(await restore(target, createReadStream(join(RELEASES, version, "backup.gz"))));
    expect(loaded.approvalsWithdrawn).toBeGreaterThan(0);
    const { anchors } = JSON.parse(unpacked(version, "records.json.gz").toString());
    expect((await verify(readDatabase(await opened(target)), anchors, { except: [] })).faults).toEqual([]);
  });
});
