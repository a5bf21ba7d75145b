import { PassThrough } from "node:stream";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { FRESH_MS } from "@/lib/auth/reviewer";
import { log, person, timedRbac } from "@/lib/auth/testing/rbac";
import type { News } from "@/lib/live";
import { done } from "@/lib/outcome";
import type { User } from "@/lib/user";
import { EventStream } from "./event-stream";
import { CHECK_EVERY_MS } from "./watched-stream";
import { BURST_MS, SHARE, WorkBudget } from "./work-budget";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const named = (username: string, ...groups: string[]): User => ({ ...person(...groups), username });

/** A list of three stacks, and of who among its readers has voted. */
function site() {
  const { grants, access, stacks: fleet } = timedRbac("prod");
  for (const grant of ["all get /", "apps get apps/", "db get apps/db"]) grants.add(grant);
  const events = new EventStream(access, log);
  const stack = (namespace: string, name: string) => ({ cluster: "prod", namespace, name, state: "ready" });
  const stacks = { web: stack("apps", "web"), db: stack("apps", "db"), dns: stack("net", "dns") };
  fleet.push(...Object.values(stacks));
  const state = { loads: 0, voter: "", fails: false, during: async () => {} };
  async function load(user: User) {
    state.loads++;
    if (state.fails) throw new Error("down");
    const rows = (await access.visible(user, Object.values(stacks), (one) => one)).map((one) => ({ ...one }));
    await state.during();
    return { rows, hasVoted: access.personal(user, ({ username }) => username === state.voter) };
  }
  function listen(user: User, query: Record<string, string>) {
    const response = Object.assign(new PassThrough(), { writeHead: () => undefined });
    events.open(user, response as any, async () => done(user), new URLSearchParams(query));
    const heard = (): News[] => (String(response.read() ?? "").match(/(?<=data: ).*/g) ?? []).map((s) => JSON.parse(s));
    return { heard, close: () => response.emit("close") };
  }
  async function open(user: User) {
    const { version } = await events.views.read(user, "/", load);
    const tab = listen(user, { page: "/" });
    await vi.advanceTimersByTimeAsync(0);
    expect(tab.heard()).toEqual([{ stacks: [], version }]);
    return { ...tab, version, given: async () => (await events.views.newest(user, "/"))?.data as any };
  }
  async function change(name: keyof typeof stacks, to: string) {
    state.loads = 0;
    stacks[name].state = to;
    events.stackChanged(stacks[name]);
    await vi.advanceTimersByTimeAsync(100);
  }
  return { grants, access, events, stacks, state, listen, open, change };
}

test("a change is worked out once for each set of rights, and not for readers who can't see it", async () => {
  const { open, change, state } = site();
  const tabs = [];
  for (const [n, group] of ["all", "all", "all", "apps", "apps", "db"].entries())
    tabs.push(await open(named(`reader-${n}`, group)));
  await change("web", "failed");
  expect(state.loads).toBe(2);
  const [a, b, c, d, e, f] = tabs.map((tab) => tab.heard().map(({ version }) => version));
  expect([b, c, e, f]).toEqual([a, a, d, []]);
  expect(new Set([...a!, ...d!, ...tabs.map(({ version }) => version)]).size).toBe(5);
  const names = await Promise.all(tabs.map(async (tab) => (await tab.given()).rows.map(({ name }) => name).join()));
  expect(names).toEqual(["web,db,dns", "web,db,dns", "web,db,dns", "web,db", "web,db", "db"]);
});

test("a change that the page doesn't show keeps its version", async () => {
  const { open, change } = site();
  const tab = await open(named("a", "all"));
  await change("web", "ready");
  expect(tab.heard()).toEqual([{ stacks: [], version: tab.version }]);
});

test("a tab that asks for a version that was just replaced can have the newer one", async () => {
  const { open, change, events } = site();
  const tab = await open(named("a", "all"));
  await change("web", "failed");
  const shown = async (version: string) => (await events.views.toShow(named("a", "all"), "/", version))?.version;
  const newer = tab.heard()[0]!.version!;
  expect([await shown(tab.version), await shown(newer), await shown("unknown")]).toEqual([newer, newer, undefined]);

  await vi.advanceTimersByTimeAsync(30_000);
  expect(await shown(newer)).toBe(newer);
  // Its stream is at another replica now, where the data may have gone back to the first version.
  tab.close();
  expect([await shown(tab.version), await shown(newer)]).toEqual([undefined, newer]);
});

test("what is personal goes only to those of whom it is true", async () => {
  const { open, change, state } = site();
  const tabs = [await open(named("a", "all")), await open(named("b", "all")), await open(named("c", "all"))];
  state.voter = "b";
  await change("web", "ready");
  expect(state.loads).toBe(2);
  expect(await Promise.all(tabs.map(async (tab) => (await tab.given()).hasVoted))).toEqual([false, true, false]);
});

test("a computation can't read who its user is", async () => {
  const reading = site().events.views.read(named("a", "all"), "/", async (user) => [user.name]);
  await expect(reading).rejects.toThrow("Ask through Access.personal");
});

test("a change that comes during a computation is not lost", async () => {
  const { open, change, state, stacks, events } = site();
  const tab = await open(named("a", "all"));
  state.during = async () => {
    state.during = async () => {};
    stacks.dns.state = "drifted";
    events.stackChanged(stacks.dns);
    await new Promise((resolve) => setTimeout(resolve, 50));
  };
  await change("web", "failed");
  expect((await tab.given()).rows.map(({ state }) => state)).toEqual(["failed", "ready", "drifted"]);
  expect(tab.heard().at(-1)?.version).toBe((await events.views.newest(named("a", "all"), "/"))?.version);
});

test.each([
  { page: "a list", query: { page: "/" }, lost: "apps get apps/", times: 1 },
  { page: "a list that another replica rendered", query: { page: "/stacks" }, lost: "apps get apps/", times: 2 },
  { page: "a stack's page", query: { stack: "prod/apps/web" }, lost: "apps get apps/", times: 2 },
  { page: "a stack's page", query: { stack: "prod/apps/web" }, lost: "apps approve apps/", times: 2 },
  { page: "a page that names its neighbour", query: { stack: "prod/apps/web" }, lost: "apps get net/dns", times: 2 },
  { page: "a deleted stack's plan", query: { stack: "prod/old/gone" }, lost: "apps get old/", times: 2 },
  { page: "a change's page", query: {}, lost: "apps get apps/", times: 2 },
  { page: "a change's page", query: {}, lost: "apps approve apps/", times: 2 },
  { page: "a change's page", query: {}, lost: "apps get net/dns", times: 2 },
])("$page is drawn again when $lost is taken away, with no change in the fleet", async ({ query, lost, times }) => {
  const { grants, open, listen } = site();
  for (const grant of ["apps approve apps/", "apps get net/dns", "apps get old/"]) grants.add(grant);
  await open(named("a", "apps"));
  const tab = listen(named("a", "apps"), query as Record<string, string>);
  const refreshesIn = async (ms: number) => (
    await vi.advanceTimersByTimeAsync(ms),
    tab.heard().filter(({ stacks }) => stacks === null).length
  );
  await refreshesIn(0);
  expect(await refreshesIn(2 * FRESH_MS)).toBe(0);
  grants.delete(lost);
  expect(await refreshesIn(FRESH_MS + CHECK_EVERY_MS)).toBe(1);
  // The first refresh may have gone to a replica whose answer was still fresh.
  expect(await refreshesIn(3 * FRESH_MS)).toBe(times - 1);
});

test("a page that this replica has not rendered for the reader hears of stacks by name", async () => {
  const { open, listen, change } = site();
  await open(named("a", "all"));
  const tab = listen(named("b", "all"), { page: "/" });
  await change("web", "failed");
  expect(tab.heard()).toEqual([{ stacks: null }, { stacks: ["prod/apps/web"] }]);
});

test("a page whose data can't be read is left to refresh itself, and a closed one costs nothing", async () => {
  const { open, change, state } = site();
  const tab = await open(named("a", "all"));
  state.fails = true;
  await change("web", "failed");
  expect(tab.heard()).toEqual([{ stacks: null }]);
  tab.close();
  await change("web", "ready");
  expect(state.loads).toBe(0);
});

test("open pages get their share of the time, after a first burst", async () => {
  let busyMs = 0;
  const budget = new WorkBudget(() => busyMs);
  const work = (ms: number) => budget.spend(async () => ((busyMs += ms), vi.advanceTimersByTime(ms)));
  await work(BURST_MS);
  expect(budget.restMs).toBe(0);
  for (const end = performance.now() + 100_000; performance.now() < end; vi.advanceTimersByTime(budget.restMs))
    await work(100);
  expect(busyMs / 100_000).toBeCloseTo(SHARE, 1);
});
