import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { Results } from "@/lib/change/results";
import { openDatabase } from "@/lib/storage/open";
import { Outbox } from "./outbox";
import { eventually, QUICK, startChannel } from "./testing/channel";
import { steady } from "@/lib/stack/from-object";
import { appliedStatus, condition, pendingStatus, stack } from "@/lib/stack/testing/objects";
import { EpisodeStore } from "@/lib/troubleshooting/episode-store";
import { Notifications } from "./notifications";
import { Episodes } from "@/lib/troubleshooting/episodes";

const log = pino({ level: "silent" });
const url = "https://countersign.example.com";
let clock = Date.now();
const later = () => new Date((clock = Math.max(clock, Date.now()) + 15_000)).toISOString();
const ready = (status: string, reason: string) => ({ conditions: [condition("Ready", status, reason, "", later())] });
const drift = () => ready("False", "DriftDetected");
const progressing = () => ready("Unknown", "Progressing");
const archived = (planId: string) => ({ state: "archived", planId });

/** One stack, whose statuses go through the real episodes, keys and outbox to a webhook. */
async function start() {
  const { value: database } = (await openDatabase(":memory:")) as any;
  const channel = await startChannel();
  const approved = new Set<string>();
  const awaitsEarlyApproval = vi.fn(async () => false);
  let [current, observed, fleet, episodes, results, notifications]: any[] = [];

  async function boot() {
    current = undefined;
    const view = {
      stack: () => current,
      lacks: () => false,
      hasListed: () => current !== undefined,
      stacks: [],
      objects: new Map(),
    };
    fleet = Object.assign(new EventEmitter(), view);
    episodes = new Episodes(fleet, new EpisodeStore(database), log);
    const archiver: any = Object.assign(new EventEmitter(), { observed: () => observed });
    const stores: any = {
      plans: { record: async () => ({ risk: { headline: "Updates 1 resource" } }) },
      approvals: {
        latestApproval: async (id) => (approved.has(id) ? { state: "open" } : undefined),
        rejection: async () => null,
      },
    };
    results = new Results(fleet, database, log);
    fleet.on("stack", (ref) => results.stackChanged(ref));
    const parts = { url, database, fleet, archiver, episodes, results, stores, awaitsEarlyApproval, log };
    notifications = new Notifications([channel.config], parts, QUICK);
    await episodes.start();
    await notifications.start();
  }
  async function halt() {
    await episodes.stop();
    await notifications.stop();
    await results.stop();
  }
  await boot();
  onTestFinished(() => halt().then(() => database.destroy()));

  let marks = 0;
  /** All that was sent until now, which is known once a last message has arrived. */
  async function sent() {
    await notifications.announce({ kind: "override", key: String(marks++), stack: stack() });
    await eventually(async () => expect((await new Outbox(database).sizes()).size).toBe(0));
    return channel.taken
      .filter(({ type }) => type !== "override")
      .map(({ type, data }) => `${type} ${data.url.slice(url.length)}`);
  }
  return {
    approved,
    awaitsEarlyApproval,
    sent,
    see(status: object, seen: object = { state: "none" }, metadata = {}) {
      [current, observed] = [steady(current, stack({ status, metadata })), seen];
      fleet.emit("stack", current);
    },
    restart: () => sent().then(halt).then(boot),
  };
}

const DRIFT = "drift /stacks/prod/infra/app";

test("a stack that flips between drift and progressing sends one message, and a restart none", async () => {
  const { see, sent, restart } = await start();
  for (const first of [drift, progressing, drift]) {
    see(first());
    for (let flip = 0; flip < 20; flip++) for (const status of [drift, progressing]) see(status());
    await restart();
  }
  expect(await sent()).toEqual([DRIFT]);
});

test("drift that is fixed and comes back is sent anew", async () => {
  const { see, sent } = await start();
  for (const status of [drift(), progressing(), ready("True", "NoDrift"), progressing(), drift()]) see(status);
  expect(await sent()).toEqual([DRIFT, DRIFT]);
});

test("a failure is sent once, however often the controller tries again", async () => {
  const { see, sent } = await start();
  for (let retry = 0; retry < 5; retry++)
    for (const status of [ready("False", "TFExecPlanFailed"), progressing()]) see(status);
  expect(await sent()).toEqual(["failed /stacks/prod/infra/app"]);
});

test("a plan is sent once under all its names, then its apply, then the next plan", async () => {
  const { see, sent, restart } = await start();
  see(pendingStatus, { state: "reading" });
  see(pendingStatus, archived("one"));
  await restart();
  see({ ...pendingStatus, plan: { pending: "plan-main-renamed" } }, archived("one"));
  const applied = appliedStatus(later());
  see(applied, { state: "reading" });
  see(applied, archived("one"));
  await restart();
  see(applied, archived("one"));
  see(pendingStatus, archived("two"));
  expect(await sent()).toEqual(["plan-waiting /plans/one", "applied /plans/one", "plan-waiting /plans/two"]);
});

test("a plan that comes back is sent again, once, and one that is gone before its message is not", async () => {
  const { see, sent, restart, awaitsEarlyApproval } = await start();
  see(pendingStatus, archived("one"));
  await restart();
  for (let times = 0; times < 2; times++) {
    see(pendingStatus, { ...archived("one"), backAt: "2026-01-02T00:00:00Z" });
    await restart();
  }
  awaitsEarlyApproval.mockResolvedValue(true);
  see(pendingStatus, archived("two"));
  see(ready("True", "TerraformPlannedNoChanges"));
  awaitsEarlyApproval.mockResolvedValue(false);
  expect(await sent()).toEqual(["plan-waiting /plans/one", "plan-waiting /plans/one"]);
});

test("nothing is sent of an apply before the first start, a preview, or a plan that is approved already", async () => {
  const { see, sent, approved } = await start();
  see(appliedStatus(new Date(Date.now() - 60_000).toISOString()), archived("old"));
  see(pendingStatus, archived("preview"), { labels: { "infra.weave.works/branch-planner": "true" } });
  approved.add("harmless");
  see(pendingStatus, archived("harmless"));
  expect(await sent()).toEqual([]);
});

test.each([true, false])("a plan is held back while an approved preview may be used (it is: %s)", async (isUsed) => {
  const { see, sent, approved, awaitsEarlyApproval } = await start();
  awaitsEarlyApproval.mockResolvedValue(true);
  see(pendingStatus, archived("one"));
  await eventually(() => expect(awaitsEarlyApproval.mock.calls.length).toBeGreaterThan(2));
  if (isUsed) approved.add("one");
  awaitsEarlyApproval.mockResolvedValue(false);
  expect(await sent()).toEqual(isUsed ? [] : ["plan-waiting /plans/one"]);
});

test("a plan that can't be read is sent again when it comes back after a revert, but not after a restart", async () => {
  const { see, sent, restart } = await start();
  const unreadable = { state: "unreadable", problem: { detail: "It stores no readable plan." } };
  const planOf = (digit: string) => ({ lastPlanAt: later(), lastPlannedRevision: `main@sha1:${digit.repeat(40)}` });
  see({ ...pendingStatus, ...planOf("1") }, unreadable);
  await eventually(async () => expect(await sent()).toHaveLength(1));
  const noChanges = "TerraformPlannedNoChanges";
  see({ conditions: [condition("Ready", "True", noChanges), condition("Plan", "False", noChanges)], ...planOf("2") });
  const back = { ...pendingStatus, ...planOf("3") };
  see(back, unreadable);
  await eventually(async () => expect(await sent()).toHaveLength(2));
  await restart();
  see(back, unreadable);
  await sleep(QUICK.unreadMs * 3);
  expect(await sent()).toEqual(Array(2).fill("plan-waiting /stacks/prod/infra/app"));
});

test("a plan that can't be read is sent with its stack's link, unless it can be read a moment later", async () => {
  const { see, sent } = await start();
  const unreadable = { state: "unreadable", problem: { detail: "It stores no readable plan." } };
  see(pendingStatus, unreadable);
  see(pendingStatus, archived("one"));
  expect(await sent()).toEqual(["plan-waiting /plans/one"]);
  see(pendingStatus, unreadable);
  await eventually(async () =>
    expect(await sent()).toEqual(["plan-waiting /plans/one", "plan-waiting /stacks/prod/infra/app"]),
  );
});
