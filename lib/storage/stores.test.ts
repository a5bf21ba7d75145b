import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { searchFor } from "@/lib/audit/search";
import { commentsOf, saveComment, saveThread, threadsOf } from "@/lib/discussion/store";
import type { Thread } from "@/lib/discussion/thread";
import type { Message } from "@/lib/stack/news";
import { Outbox } from "@/lib/notify/outbox";
import { readPlan } from "@/lib/plan/read";
import { ApprovalStore } from "@/lib/approval/store";
import { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import { FleetIndexStore } from "@/lib/fleet/index-store";
import { GuardStore, type Refusal } from "@/lib/guard/store";
import { PlanStore } from "@/lib/archive/store";
import { PreviewStore } from "@/lib/preview/store";
import { RunnerLogStore } from "@/lib/troubleshooting/log-store";
import { KINDS, newDatabase, valueOf } from "@/lib/db/testing/databases";
import * as sample from "@/lib/db/testing/samples";
import { storable } from "@/lib/db/text";
import { changeVotes, keepVerdicts, VoteStore } from "@/lib/approval/vote-store";

const { addPlan, API, approvalOf, APPROVER, AWKWARD, episodeOf, PACKED, proposalOf, runOf, voteOf, WEB } = sample;
const at = (minute: number) => `2026-03-01T10:${String(minute).padStart(2, "0")}:00.000Z`;
const ids = (items: { id: string }[]) => items.map(({ id }) => id);
/** More than either database takes as parameters. */
const MANY = Array.from({ length: 70_000 }, (_, n) => `absent-${n}`);
const SPAN = { after: 0, before: Number.MAX_SAFE_INTEGER, order: "asc" as const, limit: 100 };

describe.each(KINDS)("%s", (kind) => {
  test("a plan comes back whole, and is found by id, by stack and by time", async () => {
    const db = await newDatabase(kind);
    const plans = new PlanStore(db);
    const first = await addPlan(db, "1", { seenAt: at(1), name: AWKWARD });
    const second = await addPlan(db, "2", { seenAt: at(2) });
    await addPlan(db, "3", { seenAt: at(3), stack: API });
    await plans.save(first, PACKED);

    const { plan, text } = valueOf(readPlan(sample.PLAN_BYTES, { maskAttributes: [] }));
    expect(await plans.whole("1")).toEqual(plan);
    expect(await plans.text("1")).toBe(text);
    expect(await plans.attributes("1", "changes", [2 ** 40, 1.5, 0])).toEqual([[], [], plan.changes[0]!.attributes]);
    expect(await plans.attributes("1", "changes", [])).toEqual([]);
    expect(await plans.record("1")).toEqual(first);
    expect(await plans.record(AWKWARD)).toBeUndefined();
    expect([...(await plans.records([...MANY, AWKWARD, "2"]))]).toEqual([["2", second]]);
    expect((await plans.records([])).size).toBe(0);
    expect(ids(await plans.newest(2))).toEqual(["3", "2"]);
    expect(ids(await plans.newest(9, WEB))).toEqual(["2", "1"]);

    await plans.noteLook(AWKWARD, first);
    await plans.noteLook(AWKWARD, first);
    expect([await plans.lastLook(AWKWARD, second), await plans.lastLook("other", second)]).toEqual([first, null]);

    const noted = [];
    for (const time of [at(1), at(2), at(1)]) noted.push(await plans.noteApply("prod", "uid", time));
    expect(noted).toEqual([true, true, false]);
    const lastApplies = [null, at(2), at(1)].map((before) => plans.lastApplyAt("prod", "uid", before));
    expect(await Promise.all(lastApplies)).toEqual([at(2), at(1), null]);
  });

  test("approvals, proposals, events and rejections keep their text and their order", async () => {
    const db = await newDatabase(kind);
    const store = new ApprovalStore(db);
    await addPlan(db, "1");
    const [first, second] = [approvalOf("1"), approvalOf("1", { id: "again", attempt: 2, createdAt: at(5) })];
    const proposal = proposalOf("proposal", { approvalIds: [first.id] });
    const rejection = { by: APPROVER, reason: AWKWARD, at: at(9) };
    await store.write({ approvals: [first, second].map((approval) => ({ approval, settled: false })), proposal });
    const applied = { ...first, appliedPlanId: "other" };
    const key = randomBytes(4000).toString("hex");
    await store.write({
      approvals: [{ approval: applied, settled: true }],
      events: (["approved", "merged", "merged"] as const).map((kind) => ({
        planId: "1",
        kind,
        detail: AWKWARD,
        key: kind + key,
      })),
      rejection: { planId: "1", rejection },
    });

    expect(await store.approvalsOf(WEB)).toEqual([applied, second]);
    expect(await store.approval(first.id)).toEqual(applied);
    expect(await store.latestApproval("1")).toEqual(second);
    expect(await store.approvalBehind({ id: "other", stack: WEB })).toEqual(applied);
    expect(await store.unsettledApprovals()).toEqual([second]);
    expect(await store.events("1")).toMatchObject([{ kind: "approved", detail: AWKWARD }, { kind: "merged" }]);
    expect([...(await store.rejections(["1", "2"]))]).toEqual([["1", rejection]]);
    expect(await store.unsettledProposals()).toEqual([proposal]);

    await store.write({ proposal: { ...proposal, state: "closed" }, rejection: { planId: "1", rejection: null } });
    expect([await store.unsettledProposals(), await store.rejection("1")]).toEqual([[], null]);
    expect(await store.proposal("proposal")).toMatchObject({ state: "closed" });
    expect(await sample.trailFaults(db)).toEqual([]);
  });

  test("votes count until an approval spends them, and a policy's report replaces the last", async () => {
    const db = await newDatabase(kind);
    const [store, votes] = [new ApprovalStore(db), new VoteStore(db)];
    await addPlan(db, "1");
    const [a, b, later] = [voteOf("1", "a"), voteOf("1", AWKWARD), voteOf("1", "a", { attempt: 2, at: at(7) })];
    for (const vote of [b, a, later]) await store.write({ also: changeVotes([], vote) });
    expect(await votes.votes("1", 1)).toEqual([a, b]);
    await store.write({ also: changeVotes([b]) });
    expect([...(await votes.openVotes(["1", "2"]))]).toEqual([["1", [a, later]]]);
    await sample.approve(db, "1");
    expect([...(await votes.openVotes(["1"]))]).toEqual([["1", [later]]]);

    const report = { policy: AWKWARD, findings: [], denials: 0, warnings: 0, failure: null, sawPlaceholders: false };
    for (const verdicts of [[], [{ report, basis: "a", until: null }]])
      await store.write({ also: keepVerdicts("1", verdicts) });
    expect([await votes.reports("1"), await votes.reports("2")]).toEqual([[report], []]);
  });

  test("the guard keeps one receipt for a stack, its refusals and its callers", async () => {
    const store = new GuardStore(await newDatabase(kind));
    const given = { at: at(1), uid: "uid", generation: 1, seal: "s", priorApplyAt: null, mayReplacePending: false };
    const content = { plan: PACKED, parts: {} as never };
    for (const id of ["old", "new"]) await store.saveReceipt(WEB, { ...given, id }, content);
    const receipt = (await store.receipt(WEB))!;
    expect(receipt).toEqual({ ...given, id: "new", plannedAt: null });
    expect(await store.content(WEB, receipt)).toEqual(content);
    expect(await store.content(WEB, { ...receipt, id: "old" })).toBeUndefined();
    await store.bindReceipt(WEB, receipt, at(2));
    await store.bindReceipt(WEB, { ...receipt, id: "old" }, at(3));
    expect(await store.receipt(WEB)).toMatchObject({ plannedAt: at(2) });
    await store.dropReceipt(WEB);
    expect(await store.receipt(WEB)).toBeUndefined();

    for (const [minute, id] of ["a", "b", "a"].entries()) {
      await store.saveRefusal({ id, stack: WEB, at: at(minute) } as Refusal);
    }
    expect(ids(await store.refusals(WEB))).toEqual(["a", "b"]);
    const caller = { cluster: "prod", url: "https://guard", at: at(1), certificateExpiresAt: at(9) };
    for (const time of [at(0), at(1)]) await store.saveCaller({ ...caller, at: time });
    expect(await store.callers()).toEqual([caller]);
  });

  test("episodes, runner logs and previews", async () => {
    const db = await newDatabase(kind);
    const episodes = new EpisodeStore(db);
    const [ended, open] = [episodeOf("ended", at(1), at(2)), episodeOf("open", at(3), null)];
    await episodes.save([{ episode: { ...ended, endedAt: null }, message: AWKWARD }, { episode: open }]);
    await episodes.save([{ episode: ended }]);
    expect([await episodes.open(), await episodes.open(["prod/apps/web"]), await episodes.open([])]).toEqual([
      [open],
      [open],
      [],
    ]);
    expect(await episodes.newest(WEB, 5)).toEqual([open, ended]);
    expect(await episodes.withMessage(WEB, "ended")).toEqual({ episode: ended, message: storable(AWKWARD) });
    expect(await episodes.withMessage(API, "ended")).toBeUndefined();
    expect(await episodes.spans(at(3))).toEqual([
      { stack: "prod/apps/web", kind: "drift", startedAt: at(3), endedAt: null },
    ]);
    expect(await episodes.spans(at(2), WEB)).toHaveLength(2);

    const logs = new RunnerLogStore(db);
    const lines = [{ at: at(1), text: AWKWARD }];
    for (const n of [1, 2, 3, 4]) await logs.save(WEB, { ...runOf(`${n}`, at(n)), liveUntil: at(9) }, []);
    await logs.save(WEB, runOf("4", at(4)), lines);
    expect(ids(await logs.runs(WEB))).toEqual(["4", "3", "2"]);
    expect([await logs.read(WEB, "4"), await logs.read(API, "4")]).toEqual([
      { run: runOf("4", at(4)), lines },
      undefined,
    ]);

    const previews = new PreviewStore(db);
    const pull = { primary: WEB, copy: API, pullRequest: 7, url: "u", branch: AWKWARD, isVoid: false };
    const [one, two] = [1, 2].map((n) => ({ ...pull, revision: `r${n}`, planId: "1", seenAt: at(n) }));
    for (const record of [{ ...one!, planId: null }, one!, two!]) await previews.save(record);
    expect([await previews.find(WEB, 7, "r1"), await previews.ofPlan("1")]).toEqual([one, two]);
    expect(await previews.ofStack(WEB, 5)).toEqual([two, one]);
  });

  test("the index finds addresses whatever their case, and sorts them by their bytes", async () => {
    const db = await newDatabase(kind);
    const index = new FleetIndexStore(db);
    const stacks = ["prod/apps/Web", "prod/apps/a-z", "prod/apps/ab", "prod/apps/web"];
    for (const key of stacks) await addPlan(db, key, { stack: { ...WEB, name: key.split("/")[2]! }, seenAt: at(0) });
    expect(await index.plannedStacks()).toEqual(stacks);
    expect(await index.unindexedPlans([])).toEqual([]);

    const [plan] = await index.unindexedPlans(["prod/apps/web"]);
    const tooLong = `vpc["${randomBytes(3000).toString("hex")}"]`;
    const addresses = ["VPC.b", "vpc.a", "vpc.É", "a.100%", "a_b", "axb", "a_b", tooLong, AWKWARD];
    await index.addAddresses([{ ...plan!, changes: addresses.map((address) => ({ address, action: "create" })) }]);
    await index.addAddresses([{ ...plan!, seen_at: "2020", changes: [{ address: "axb", action: "delete" }] }]);
    const find = async (...words: string[]) => (await index.findAddresses(stacks, words, 9)).map((row) => row.address);
    expect(await find("vPc", "WEB")).toEqual(["VPC.b", "vpc.a", "vpc.É"]);
    expect([await find("É"), await find("0%"), await find("a_")]).toEqual([
      ["vpc.É", storable(AWKWARD)],
      ["a.100%"],
      ["a_b"],
    ]);
    expect(await find(AWKWARD)).toEqual([storable(AWKWARD)]);
    expect(await index.findAddresses([...MANY, ...stacks], ["axb"], 9)).toMatchObject([{ action: "create" }]);
    expect(await index.unindexedPlans(stacks)).toHaveLength(3);

    await sample.approve(db, "prod/apps/web");
    await Promise.all([index.addWaits(stacks), index.addWaits(stacks)]);
    expect(await index.waits(at(0))).toEqual([{ stack: "prod/apps/web", approvedAt: at(1), seconds: 60 }]);
    expect(Date.parse(await index.recordedSince())).toBeLessThanOrEqual(Date.now());
  });

  test("threads and comments", async () => {
    const db = await newDatabase(kind);
    const [early, late] = [1, 2].map((n) => ({ id: `t${n}`, planId: "1", createdAt: at(n) }) as Thread);
    for (const thread of [late!, early!, late!]) await saveThread(db, WEB, thread);
    const [b, a] = ["b", "a"].map((id) => ({ id, by: APPROVER, at: at(1), text: AWKWARD }));
    for (const comment of [b!, a!, { ...b!, text: null }]) await saveComment(db, "t1", comment);
    expect(await threadsOf(db, WEB)).toEqual([early, late]);
    expect([...(await commentsOf(db, [early!, late!])).values()]).toEqual([[{ ...b, text: null }, a], []]);
  });

  test("the outbox takes a message once, and gives the soonest first", async () => {
    const outbox = new Outbox(await newDatabase(kind));
    const [a, b] = ["a", "b"].map((id) => ({ id, at: at(1), detail: AWKWARD }) as Message);
    const entries = [a!, b!, a!].map((message, dueAt) => ({ message, channels: ["slack", "hook"], dueAt }));
    for (const some of [entries, entries, []]) await outbox.enter(some);
    await outbox.postpone("slack", [a!], 9);
    await outbox.postpone("slack", [], 99);
    expect(await outbox.waiting("slack", 5)).toEqual([
      { message: b, attempts: 0, dueAt: 1 },
      { message: a, attempts: 1, dueAt: 9 },
    ]);
    await outbox.remove("hook", [a!]);
    expect(Object.fromEntries(await outbox.sizes())).toEqual({ slack: 2, hook: 1 });
    await outbox.dropOthers(["hook"], 9);
    expect(Object.fromEntries(await outbox.sizes())).toEqual({ slack: 1, hook: 1 });
    await outbox.dropOthers(["hook"], 10);
    expect(Object.fromEntries(await outbox.sizes())).toEqual({ hook: 1 });
    await outbox.dropOthers([], 10);
    expect((await outbox.sizes()).size).toBe(0);
    expect(await outbox.firstStart()).toBe(await outbox.firstStart());
  });

  test("any text goes into the trail, is found again, and leaves the chain whole", async () => {
    const db = await newDatabase(kind);
    const unit = fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: "binary", minLength: 1, maxLength: 1 }));
    const texts = fc.sample(fc.string({ unit, minLength: 1 }), { seed: 7, numRuns: 40 });
    const entry = (text: string) => ({ kind: "voted", stack: WEB, detail: text, address: text });
    await new ApprovalStore(db).write({ audit: texts.map(entry) });
    for (const address of texts) {
      const found = await (await searchFor(db, { address }, "all"))(SPAN);
      expect(found.map(({ detail }) => detail)).toContain(address);
    }
    expect(await (await searchFor(db, {}, [...MANY, "prod/apps/web"]))(SPAN)).toHaveLength(40);
    expect(await (await searchFor(db, {}, []))(SPAN)).toEqual([]);
    expect(await sample.trailFaults(db)).toEqual([]);
  });
});
