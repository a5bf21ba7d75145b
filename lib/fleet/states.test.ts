import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { plainHost } from "@/lib/approval/testing/hosts";
import { APPROVER, codeOf, stack } from "@/lib/approval/testing/stacks";
import { valueOf, World } from "@/lib/approval/testing/world";
import { waitingNews } from "@/lib/notify/stack-news";
import { phaseOf, type State } from "@/lib/stack/state";
import { condition } from "@/lib/stack/testing/objects";
import { PHASES, STATES } from "@/lib/stack/stack";

const NAMES = ["approved", "rejected", "open", "other"];
const WAITS = { approved: "approved", rejected: "rejected", open: "awaiting-approval", other: "awaiting-approval" };
const LONG_AGO = "2020-01-01T00:00:00Z";

const reports = (ready: string, reason: string, ...more: object[]) => ({
  conditions: [condition("Ready", ready, reason), ...more],
});
/** What the controller can report, given the status with which the plan waited, and what that must be called. */
const STATUSES: [State | "waits", (waiting: any) => object][] = [
  ["waits", (waiting) => waiting],
  ["waits", (waiting) => ({ ...waiting, ...reports("True", "TerraformOutputsWritten") })],
  ["blocked", (waiting) => ({ ...waiting, ...reports("False", "DependencyNotReady") })],
  ["ready", () => reports("True", "NoDrift")],
  ["planning", () => reports("False", "ReplanRequested")],
  ["applying", () => reports("Unknown", "TerraformAppliedSucceed")],
  ["drifted", () => reports("False", "DriftDetected")],
  ["failed", () => reports("False", "TFExecPlanFailed")],
  ["locked", () => reports("False", "TFExecPlanFailed", condition("StateLocked", "True", "LockHeld"))],
];

test("whatever the controller reports and people have decided, everything names one state", async () => {
  const failing = stack("left-over");
  const world = await World.start(plainHost, [...NAMES.map((name) => stack(name)), failing]);
  await world.approve("approved");
  valueOf(await world.services.decisions.reject(APPROVER, world.plan("rejected"), "Not now"));
  await world.stopBackgroundWork();
  const { stacks, fleet: screens, metrics, troubleshooting } = world.services;
  const { fleet, observedPlans, notifier } = world.context;
  const first = Object.fromEntries(await Promise.all(NAMES.map(async (name) => [name, await world.live(name)])));
  let round = 0;

  async function put(name: string, status: object, suspend: boolean) {
    const [store, live] = [world.storeOf(name), await world.live(name)];
    await store.put({ ...live, spec: { ...live.spec, suspend } });
    const lastPlannedGeneration = (await world.live(name)).metadata.generation;
    await store.putStatus({ ...live, status: { ...status, lastPlannedGeneration, reconciliationFailures: round } });
    await vi.waitUntil(
      () =>
        fleet.stack(world.ref(name))?.failures === round && observedPlans.observed(world.ref(name)).state !== "reading",
      { timeout: 60_000, interval: 2 },
    );
  }

  async function check(expected: Record<string, State>) {
    const named = (items: { name: string; state?: State }[]) =>
      Object.fromEntries(items.map(({ name, state }) => [name, state]));
    const having = (isWanted: (state: State) => boolean) =>
      Object.keys(expected)
        .filter((name) => isWanted(expected[name]!))
        .sort();
    const names = (items: { name: string }[]) => items.map(({ name }) => name).sort();
    const list = async (query = {}) => (await stacks.list(APPROVER, { limit: 100, ...query })).items;
    const pages = await Promise.all(
      Object.keys(expected).map(async (name) => valueOf(await stacks.detail(APPROVER, world.ref(name)))),
    );
    const { view } = await screens.overview.graph(APPROVER, { show: "all" });
    const matrix = await screens.overview.matrix(APPROVER, { page: 1 });
    expect({
      list: named(await list()),
      pages: named(pages),
      palette: named((await screens.search.find(APPROVER, "apps")).stacks),
      graph: named(view!.nodes.filter(({ role }) => role === "stack")),
      revisions: named(matrix.items.map(({ name, cells }) => ({ name, state: cells[0]!.state }))),
    }).toEqual({ list: expected, pages: expected, palette: expected, graph: expected, revisions: expected });

    const [overview] = await screens.overview.clusters(APPROVER);
    const scraped = await metrics.getSingleMetricAsString("countersign_stacks");
    for (const state of STATES) {
      expect(names(await list({ state })), state).toEqual(having((one) => one === state));
      expect(overview!.states[state] ?? 0, state).toBe(having((one) => one === state).length);
    }
    for (const phase of PHASES) {
      const wanted = having((one) => phaseOf(one) === phase);
      expect(names(await list({ phase })), phase).toEqual(wanted);
      expect(names(pages.filter((page) => page.phase === phase)), phase).toEqual(wanted);
      expect(scraped).toContain(`phase="${phase}"} ${wanted.length}`);
    }

    const waiting = having((one) => one === "awaiting-approval");
    const inbox = await world.services.inbox(APPROVER);
    expect(names(inbox.waiting)).toEqual(waiting);
    expect(names(inbox.rejected)).toEqual(having((one) => one === "rejected"));
    expect(named(inbox.underWay)).toEqual({ approved: expected.approved });
    const troubled = having((one) => ["failed", "locked", "drifted"].includes(one));
    expect(names(inbox.attention)).toEqual(troubled.filter((name) => name !== "approved"));
    for (const { name, state } of inbox.attention) expect(state).toBe(expected[name]);
    expect(await metrics.getSingleMetricAsString("countersign_waiting_plans")).toContain(`"} ${waiting.length}`);

    for (const { name, findings } of (await screens.scorecards.ofFleet(APPROVER, { page: 1 })).page.items) {
      const state = expected[name]!;
      const { failure, drift, unmended, failedApply } = valueOf(
        await troubleshooting.troubles.of(APPROVER, world.ref(name)),
      );
      expect(failure !== null, name).toBe(["failed", "locked", "blocked"].includes(state));
      expect(drift?.isLeftOver === false, name).toBe(state === "drifted");
      expect(findings.matches?.result === "missed", name).toBe(Boolean(failure ?? drift ?? unmended ?? failedApply));
      expect(findings.running?.result === "missed", name).toBe(state === "suspended");

      const news = waitingNews(fleet.stack(world.ref(name))!, observedPlans.observed(world.ref(name)));
      expect(news !== null && !(await (notifier as any).isMoot(news)), name).toBe(state === "awaiting-approval");
    }
  }

  const seen = new Set<State>();
  const situation = fc.tuple(fc.nat(STATUSES.length + 2), fc.nat(5));
  await fc.assert(
    fc.asyncProperty(fc.array(situation, { minLength: 4, maxLength: 4 }), async (situations) => {
      round++;
      const expected: Record<string, State> = {};
      for (const [at, [choice, suspension]] of situations.entries()) {
        const [name, [state, statusOf]] = [NAMES[at]!, STATUSES[choice] ?? STATUSES[0]!];
        await put(name, statusOf(first[name].status), suspension === 0);
        expected[name] = suspension === 0 ? "suspended" : state === "waits" ? WAITS[name] : state;
      }
      const failedApply = condition("Apply", "False", "TerraformAppliedFail", "Error: quota");
      const reason = round % 2 ? "DriftDetected" : "TFExecApplyFailed";
      await put(failing.name, { ...reports("False", reason, failedApply), lastPlanAt: LONG_AGO }, false);
      await check({ ...expected, [failing.name]: "failed" });
      for (const state of Object.values(expected)) seen.add(state);
    }),
    { seed: 17, numRuns: 25, endOnFailure: true },
  );
  expect(STATES.filter((state) => !seen.has(state))).toEqual(["plan-only", "deleting"]);
});

test("a plan that comes back waits anew, and the revision in place is the newest that was reconciled", async () => {
  const world = await World.start(plainHost, [stack("app", { applied: codeOf(0) })]);
  const id = world.plan("app");
  const now = async () => {
    const { pendingPlan } = valueOf(await world.services.stacks.detail(APPROVER, world.ref("app")));
    const news = waitingNews(
      world.context.fleet.stack(world.ref("app"))!,
      world.context.observedPlans.observed(world.ref("app")),
    );
    return { id: pendingPlan?.id, plannedAt: pendingPlan?.plannedAt, key: news?.key };
  };
  const status = async () => (await world.live("app")).status!;
  const inPlace = async () =>
    (await world.services.fleet.overview.matrix(APPROVER, { page: 1 })).items[0]!.cells[0]!.revision;

  const waits = [await now()];
  await world.changeCode("app", { "README.md": "Renames the plan" });
  expect(await now()).toEqual(waits[0]);

  let reconciled: string | undefined;
  for (const between of [0, 2]) {
    await world.changeCode("app", codeOf(between));
    reconciled ??= (await status()).lastPlannedRevision;
    await world.changeCode("app", codeOf(1));
    waits.push(await now());
    expect(waits.at(-1)).toMatchObject({ id, plannedAt: (await status()).lastPlanAt });
    expect(await inPlace()).toBe(reconciled);
  }
  expect(new Set(waits.map(({ key }) => key)).size).toBe(3);

  await world.restart();
  expect([await now(), await inPlace()]).toEqual([waits[2], reconciled]);
});
