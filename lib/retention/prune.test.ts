import pino from "pino";
import { describe, expect, test, vi } from "vitest";
import { searchFor } from "@/lib/audit/search";
import { retentionSchema } from "@/lib/config/retention";
import type { Message } from "@/lib/stack/news";
import { FIRST_START, Outbox } from "@/lib/notify/outbox";
import { ApprovalStore } from "@/lib/approval/store";
import { anyTable, countRows } from "@/lib/storage/backup/dump";
import { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import { ownTables } from "@/lib/storage/migrate";
import { PlanStore } from "@/lib/archive/store";
import { RunnerLogStore } from "@/lib/troubleshooting/log-store";
import type { Database } from "@/lib/db/tables";
import { type Kind, KINDS, newDatabase } from "@/lib/db/testing/databases";
import * as sample from "@/lib/db/testing/samples";
import { type UnapprovedApply, UnapprovedStore } from "@/lib/audit/unapproved-store";
import { changeVotes } from "@/lib/approval/vote-store";
import { leftovers } from "./leftovers";
import { PLAN_PARTS, prunePlan } from "./old-plans";
import { prune } from "./prune";
import { retentionJob } from "./retention";
import { ifPruned } from "@/lib/archive/pruned";

const { addPlan, allRows, API, approve, daysAgo, PACKED, WEB } = sample;
const settings = (retention = {}) => ({ retention: retentionSchema.parse(retention), runnerLogs: { keepDays: 14 } });
const APPROVED = ["applied", "approved", "by-hand", "maybe-applied", "voted"];

async function kept(db: Database) {
  const rows = await db.selectFrom("plan_contents").select("plan_id").orderBy("plan_id").execute();
  return rows.map((row) => row.plan_id);
}

/** Old plans of every sort. "replaced" gave way yesterday, and "waiting" is its stack's only one. */
async function archive(kind: Kind) {
  const db = await newDatabase(kind);
  const more = { applied: { apply: { succeeded: true, at: "" } }, "maybe-applied": { unseenApplyAt: daysAgo(500) } };
  for (const [n, id] of ["ignored", ...APPROVED, "in-flight", "replaced"].entries()) {
    await addPlan(db, id, { seenAt: daysAgo(600 - n), ...more[id] });
  }
  await addPlan(db, "new", { seenAt: daysAgo(1) });
  await addPlan(db, "waiting", { seenAt: daysAgo(900), stack: API });
  await approve(db, "approved", true);
  await approve(db, "in-flight");
  await new ApprovalStore(db).write({
    also: changeVotes([], sample.voteOf("voted", "approver")),
    audit: [{ kind: "approved-by-hand", stack: WEB, planId: "by-hand" }],
  });
  return db;
}

describe.each(KINDS)("%s", (kind) => {
  test("a plan that was applied with no approval stays until that is acknowledged, and the record for good", async () => {
    const db = await archive(kind);
    const store = new UnapprovedStore(db);
    const apply: UnapprovedApply = {
      ...{ id: "a", stack: WEB, uid: "u", labels: {}, at: daysAgo(500), cause: "forced", outcome: "applied" },
      ...{ planId: "applied", approvalId: null, approvedPlanId: null, isOpen: true, acknowledgement: null },
    };
    for (const isOpen of [true, false]) {
      await store.save({ ...apply, isOpen });
      await prune(db, settings({ planDays: 30, approvedPlanDays: 30 }));
      expect((await kept(db)).includes("applied")).toBe(isOpen);
      expect(await store.openCounts()).toEqual(new Map(isOpen ? [["prod/apps/web", 1]] : []));
    }
    expect((await new PlanStore(db).record("applied"))?.unapproved).toBe("forced");
  });

  test("by default only a plan that nobody approved goes, a year after it was replaced", async () => {
    const db = await archive(kind);
    const [before, all] = [await allRows(db), await kept(db)];
    const expected = { plans: 1, approvedPlans: 0, rows: {} };
    expect(await prune(db, settings(), { dryRun: true })).toEqual(expected);
    expect(await prune(db, settings({ planDays: "forever" }))).toEqual({ ...expected, plans: 0 });
    expect(await allRows(db)).toEqual(before);
    expect(await prune(db, settings())).toEqual(expected);
    expect(await kept(db)).toEqual(all.filter((id) => id !== "ignored"));

    const plans = new PlanStore(db);
    const record = (await plans.record("ignored"))!;
    expect(ifPruned(record)?.problem).toMatchObject({
      reason: "plan-pruned",
      detail: expect.stringContaining("plan-main-ignored of prod/apps/web was removed on"),
    });
    await plans.save(record);
    expect(await plans.record("ignored")).toEqual(record);
    // The controller makes the same plan again.
    await plans.save(record, PACKED, true);
    expect(ifPruned((await plans.record("ignored"))!)).toBeNull();
    expect(await plans.whole("ignored")).toEqual(await plans.whole("new"));
  });

  test("approved plans go when told to, which the trail says, but never one that waits or is in flight", async () => {
    const db = await archive(kind);
    const told = settings({ planDays: 30, approvedPlanDays: 30 });
    const presence = ({ id }) => (id === "ignored" ? "current" : "other");
    expect(await prune(db, told, { presence })).toMatchObject({ plans: 0, approvedPlans: APPROVED.length });
    expect(await kept(db)).toEqual(["ignored", "in-flight", "new", "replaced", "waiting"]);
    const entries = await (
      await searchFor(db, { kind: "plan-pruned" }, "all")
    )({
      after: 0,
      before: 99,
      order: "asc",
      limit: 99,
    });
    expect(entries.map(({ planId }) => planId).sort()).toEqual(APPROVED);
    expect(await sample.trailFaults(db)).toEqual([]);
    expect(await new ApprovalStore(db).latestApproval("approved")).toEqual(sample.approvalOf("approved"));

    await prune(db, told, { presence: () => "stack-deleted" });
    expect(await kept(db)).toEqual(["in-flight", "new", "replaced"]);
    // As if it had been approved between the search and the removal.
    expect(await prunePlan(db, "in-flight", { before: daysAgo(0), approvedBefore: daysAgo(0), presence })).toBe(false);
  });

  test("other rows go in batches once they are old, and pages of kept plans hide none that is due", async () => {
    const db = await newDatabase(kind);
    const rows = anyTable(db);
    const sessions = Array.from({ length: 1200 }, (_, n) => ({ id: `${n}`, ends_at: daysAgo(n - 0.5), data: "{}" }));
    await rows.insertInto("sessions").values(sessions).execute();
    await rows
      .insertInto("news_keys")
      .values({ id: FIRST_START, at: daysAgo(999) })
      .execute();
    const messages = [1, 400].map((days) => ({ id: `${days}`, at: daysAgo(days) }) as Message);
    await new Outbox(db).enter(messages.map((message) => ({ message, channels: [], dueAt: 0 })));
    const ends = [null, daysAgo(89), daysAgo(91)];
    await new EpisodeStore(db).save(ends.map((end) => ({ episode: sample.episodeOf(`${end}`, daysAgo(200), end) })));
    for (const days of [13, 15]) await new RunnerLogStore(db).save(WEB, sample.runOf(`${days}`, daysAgo(days)), []);
    const preview = { stack: "s", pull_request: "1", seen_at: daysAgo(91), data: "{}" };
    await rows
      .insertInto("previews")
      .values([null, "1"].map((plan_id) => ({ ...preview, revision: `${plan_id}`, plan_id })))
      .execute();
    const results = [89, 91].map((days) => ({ stack: "s", at: daysAgo(days), state: "applied", data: "{}" }));
    await db.insertInto("stack_results").values(results).execute();
    const waiting = { seen_at: daysAgo(900), applied: 0, data: "{}" };
    await db
      .insertInto("plans")
      .values(sessions.slice(0, 450).map(({ id }) => ({ ...waiting, id, stack: id })))
      .execute();
    for (const days of [800, 700]) await addPlan(db, `seen ${days}`, { seenAt: daysAgo(days) });

    const expected = {
      plans: 1,
      approvedPlans: 0,
      rows: { sessions: 1199, news_keys: 1, episodes: 1, runner_logs: 1, previews: 1, stack_results: 1 },
    };
    expect(await prune(db, settings(), { dryRun: true })).toEqual(expected);
    expect(await prune(db, settings())).toEqual(expected);
    const left = Object.keys(expected.rows).map((table) => countRows(db, table));
    expect(await Promise.all(left)).toEqual([1, 2, 2, 1, 1, 1]);
  });
});

test("the hourly run can be stopped at once, and started again", async () => {
  const db = await archive("SQLite");
  const retention = retentionJob({ db, settings: settings(), presence: () => "other", log: pino({ enabled: false }) });
  retention.start();
  await retention.stop();
  expect(await kept(db)).toContain("ignored");
  retention.start();
  await vi.waitFor(async () => expect(await kept(db)).not.toContain("ignored"), 30_000);
  await retention.stop();
});

test("every table is pruned, bounded by what exists, or kept on purpose", async () => {
  const pruned = [...PLAN_PARTS, "addresses", ...leftovers(daysAgo, 1).map(({ table }) => table)];
  const bounded = "audit_head audit_notes guard_callers guard_receipts history_start markers outbox rows_to_mask turns";
  const history = `applies approval_waits approvals audit_entries audit_resources audit_stacks comments events
    guard_refusals plans proposals rejections threads unapproved_applies votes`;
  const accounted = new Set([...pruned, ...`${bounded} ${history}`.split(/\s+/)]);
  expect(new Set(await ownTables(await newDatabase("SQLite")))).toEqual(accounted);
});
