import { expect, test } from "vitest";
import { git } from "@/demo/git";
import { stackKey } from "@/lib/stack/ref";
import { sharedText } from "./shared-text";
import { branchesOf, filesOf, gitHubStandIn, type Host, plainHost, subjectsOf } from "./testing/hosts";
import { APPROVER, codeOf, destroying, stack, userOf, WHOLE_LIFE } from "./testing/stacks";
import { valueOf, World } from "./testing/world";

const RELEASED_AT_ONCE = { repository: { releaseDelivery: "direct" } } as const;

function giveAll(world: World<Host>, names: string[], user = APPROVER) {
  return world.services.batches.give(user, { plans: names.map((name) => ({ id: world.plan(name) })) });
}

/** Waits until the approval has an open change, other than `former`. */
function newChangeOf(world: World<Host>, planId: string, former: { id: string }) {
  return world.followUntil("a new change", async () => {
    const { change } = await world.approval(planId);
    return change.id !== former.id && change.state === "open" ? change : null;
  });
}

test("one pull request approves held and unheld plans in two clusters, and each is applied and released", async () => {
  const names = ["app", "held", "also-held", "far"];
  const stacks = [
    stack("app"),
    stack("held", { source: "own" }),
    stack("also-held", { source: "own" }),
    stack("far", { cluster: "staging" }),
  ];
  const world = await World.start(gitHubStandIn, stacks, RELEASED_AT_ONCE);
  const ids = names.map((name) => world.plan(name));
  const preview = await world.services.batches.preview(APPROVER, { plans: ids.map((id) => ({ id })) });
  expect(preview.changes.map(({ patch }) => patch.match(/^\+.*approvePlan/gm)?.length)).toEqual([4]);
  expect(await branchesOf(world.host)).toEqual(["main"]);

  const [first, second] = await Promise.all([giveAll(world, names), giveAll(world, names.toReversed())]);
  expect([...first.plans, ...second.plans].map(({ result }) => result)).toEqual(Array(8).fill("approved"));
  expect(world.host.pulls).toHaveLength(1);
  const [change] = [...first.changes, ...second.changes];
  const format = "--format=%(trailers:key=Countersign-Stack,valueonly)";
  const trailers = await git(world.host.bare, "log", "-1", format, change.branch);
  expect(trailers.split("\n").sort()).toEqual(stacks.map(stackKey).sort());

  world.host.github.merge(world.host.pulls[0]!, "squash");
  const ended = [];
  for (const id of ids) ended.push(await world.released(id));
  expect(ended.map(({ state, held }) => [state, held !== null])).toEqual(
    [false, true, true, false].map((isHeld) => ["applied", isHeld]),
  );
  expect(await world.timeline(ids[1])).toEqual(WHOLE_LIFE);
  for (const name of names) expect(await world.manifest(name)).not.toMatch(/commit:|approvePlan: "?plan-/);
});

test("each plan passes its own checks, and the caller learns nothing of one that they may not see", async () => {
  const namespace = "payments";
  const stacks = [stack("mine", { namespace }), destroying("risky", "a", { namespace }), stack("theirs")];
  const world = await World.start(plainHost, stacks);
  const { changes, plans } = await giveAll(world, ["mine", "risky", "theirs"], userOf("paymentsApprover"));
  expect(plans).toMatchObject([
    { result: "approved" },
    { result: "left-out", problem: { reason: "confirm-required" } },
    { result: "left-out", stack: null, problem: { code: "not-found" } },
  ]);
  expect(await filesOf(world.host, changes[0].branch)).toBe(world.manifestPath("mine"));
  expect((await giveAll(world, ["theirs"], userOf("viewer"))).plans).toMatchObject([
    { problem: { code: "forbidden" } },
  ]);
});

test("when one is withdrawn, one outdated and one can't be edited, the rest go on in a new change", async () => {
  const names = ["withdrawn", "outdated", "moved", "stays"];
  const stacks = names.map((name) => stack(name));
  const world = await World.start(plainHost, stacks, RELEASED_AT_ONCE);
  const ids = names.map((name) => world.plan(name));
  const { changes } = await giveAll(world, names);

  valueOf(await world.services.decisions.withdraw(APPROVER, ids[0], "Not today"));
  expect(await branchesOf(world.host)).not.toContain(changes[0].branch);
  await world.changeCode("outdated", codeOf(2));
  await world.followUntil("the outdated one", async () => (await world.approval(ids[1])).hasEnded);
  await world.editManifest("moved", (text) => text.replace("name: moved", "name: elsewhere"));
  await world.followUntil("the uneditable one", async () => (await world.approval(ids[2])).hasEnded);
  const change = await newChangeOf(world, ids[3], changes[0]);

  const views = await Promise.all(ids.map((id) => world.approval(id)));
  expect(views.map(({ state }) => state)).toEqual(["closed", "superseded", "superseded", "open"]);
  expect(JSON.stringify(await world.status(ids[3]))).not.toMatch(/apps\/(withdrawn|outdated|moved)|Not today/);
  expect(await branchesOf(world.host)).toEqual([change.branch, "main"]);
  expect(await filesOf(world.host, change.branch)).toBe(world.manifestPath("stays"));
  await world.host.merge(change);
  expect((await world.released(ids[3])).state).toBe("applied");
});

test("a withdrawal that the merge overtakes releases only that one", async () => {
  const world = await World.start(plainHost, [stack("late"), stack("other")], RELEASED_AT_ONCE);
  const [late, other] = [world.plan("late"), world.plan("other")];
  const { changes } = await giveAll(world, ["late", "other"]);
  await world.host.merge(changes[0]);
  valueOf(await world.services.decisions.withdraw(APPROVER, late, undefined));
  await world.followUntil("the release", async () => (await world.approval(late)).release.state === "done");

  expect(await world.released(other)).toMatchObject({ state: "applied", withdrawn: false });
  expect((await world.live("late")).status?.plan?.lastApplied).toBeUndefined();
  expect((await subjectsOf(world.host)).slice(0, 2)).toEqual([
    "Approve 2 plans",
    "Release the approval of prod/apps/late",
  ]);
});

test("a cluster that stays away is split off, and holds up no other", async () => {
  const world = await World.start(plainHost, [stack("near"), stack("far", { cluster: "staging" })]);
  const [near, far] = [world.plan("near"), world.plan("far")];
  const { changes } = await giveAll(world, ["near", "far"]);
  world.stallSeconds = 0.001;
  await world.restartWith("staging", { isReadable: false });
  const { branch } = await newChangeOf(world, near, changes[0]);
  expect(await filesOf(world.host, branch)).toBe(world.manifestPath("near"));

  await world.restartWith("staging", { isReadable: true });
  await world.followUntil("the other change", async () => (await world.approval(far)).change.state === "open");
  expect(await branchesOf(world.host)).toHaveLength(3);
});

test("a suspended stack is split off too", async () => {
  const world = await World.start(plainHost, [stack("paused"), stack("busy")]);
  const [paused, busy] = [world.plan("paused"), world.plan("busy")];
  const { changes } = await giveAll(world, ["paused", "busy"]);
  await world.editManifest("paused", (text) => text.replace("spec:\n", "spec:\n  suspend: true\n"));
  await world.reconcile();
  world.stallSeconds = 0.001;
  await world.restart();
  const { id } = await newChangeOf(world, busy, changes[0]);
  expect((await world.approval(paused)).change.id).not.toBe(id);
});

test("a body that would outgrow the forge's limit keeps who approved what, and each link", () => {
  const body = (n: number) => `Approver approved plan ${n}.\n\n[Read](link-${n})\n\n${"destroy\n".repeat(200)}`;
  const texts = Array.from({ length: 100 }, (_, n) => ({
    title: "",
    message: `Plan ${n}\n\nKey: ${n}\n`,
    body: body(n),
  }));
  const shared = sharedText(texts);
  expect(shared.body.length).toBeLessThan(65_536);
  expect(shared.body.match(/^Approver approved plan (\d+)\. \[Read\]\(link-\1\)$/gm)).toHaveLength(100);
  expect(shared.message.trimEnd().split("\n\n").at(-1)?.split("\n")).toHaveLength(100);
});
