import { rmSync } from "node:fs";
import { waitingForDependency } from "./dependencies";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { reconcileSources } from "@/demo/flux/sources";
import { git } from "@/demo/git";
import { branchesOf, plainHost, subjectsOf } from "./testing/hosts";
import { APPROVER, codeOf, destroying, planText, stack, userOf, WHOLE_LIFE } from "./testing/stacks";
import { problemOf, valueOf, World } from "./testing/world";

const DIRECT = { repository: { delivery: "direct" } } as const;
const RELEASED_DIRECTLY = { repository: { releaseDelivery: "direct" } } as const;

async function appsSourceAlone(controllers) {
  await reconcileSources(controllers.context, ({ metadata }) => metadata.name === "app");
  await controllers.settleStacks();
}

describe("from the click to the release", () => {
  test("two people at once make one change of one line, which is applied and then disarmed", async () => {
    const world = await World.start(plainHost, [stack("app")], RELEASED_DIRECTLY);
    const [first, second] = await Promise.all([
      world.approve("app"),
      world.approve("app", {}, userOf("secondApprover")),
    ]);
    expect(second.id).toBe(first.id);
    expect(await branchesOf(world.host)).toEqual([first.branch, "main"]);
    expect(await git(world.host.bare, "diff", "--numstat", "main", first.branch)).toBe(
      "1\t1\tclusters/prod/apps/app.yaml",
    );

    await world.host.merge(first.change);
    expect(await world.released(first.planId)).toMatchObject({ state: "applied", appliedPlanId: first.planId });
    expect(await world.timeline(first.planId)).toEqual(WHOLE_LIFE);
    expect(await world.manifest("app")).toContain(`approvePlan: "done-${first.id}"`);
    expect(problemOf(await world.services.approvals.give(APPROVER, first.planId, {})).code).toBe("stale");
  });

  test.each(["squash", "rebase"] as const)("a held approval that is merged by %s while we are down", async (style) => {
    const world = await World.start(plainHost, [stack("app", { source: "own" })], RELEASED_DIRECTLY);
    const { planId, held, change } = await world.approve("app");
    expect(await world.manifest("app", change.branch)).toContain(`commit: ${held}`);
    await world.stop();
    await world.host.commit({ "notes.md": "Unrelated" });
    await world.host.merge(change, style);
    rmSync(join(world.dataDir, "mirrors"), { recursive: true });

    // Only the cluster's objects say what the merged tree means, and at first they can't be read.
    await world.restartWith("prod", { isReadable: false });
    await world.follow();
    await world.restartWith("prod", { isReadable: true });

    expect((await world.approval(planId)).hasEnded).toBe(false);
    expect((await world.released(planId)).state).toBe("applied");
    expect(await world.manifest("app")).not.toContain("commit:");
  });

  test("a hold that was merged unseen is lifted, although its approval has been overwritten", async () => {
    const world = await World.start(plainHost, [stack("app", { source: "own" })], RELEASED_DIRECTLY);
    const { planId, planName, change } = await world.approve("app");
    await world.stop();
    await world.host.merge(change, "rebase");
    await world.editManifest("app", (text) => text.replace(planName, ""));
    await world.start();
    await world.followUntil("the merge", async () => (await world.approval(planId)).state !== "open");
    expect((await world.approval(planId)).change.state).toBe("merged");
    await world.reconcile();
    await world.released(planId);
    expect(await world.manifest("app")).not.toContain("commit:");
  });

  test("two held changes in a row are applied while other commits land, also if the source sees the merge first", async () => {
    const world = await World.start(plainHost, [stack("app", { source: "own" })], RELEASED_DIRECTLY);
    for (const size of [1, 2]) {
      await world.changeCode("app", codeOf(size));
      const { planId, planName, change } = await world.approve("app");
      await world.host.commit({ "notes.md": `Unrelated ${size}` });
      await world.round();
      await world.host.merge(change);
      await world.round(appsSourceAlone);
      expect(await world.released(planId)).toMatchObject({ state: "applied", planName, appliedPlanId: planId });
      expect(await world.timeline(planId)).toEqual(WHOLE_LIFE);
    }
  });

  test("a failed apply is released, and planning again gives a plan that can be approved", async () => {
    const world = await World.start(plainHost, [stack("app")], DIRECT);
    world.definition("app").changes![0]!.plan.applyError = "Error: quota exceeded";
    const first = await world.released((await world.approve("app")).planId);
    expect(first).toMatchObject({ state: "failed", detail: expect.stringContaining("quota exceeded") });

    valueOf(await world.services.actions.take(APPROVER, world.ref("app"), "replan"));
    await world.reconcile();
    const second = await world.approve("app");
    expect(second.planId).not.toBe(first.planId);
    expect((await world.released(second.planId)).state).toBe("applied");
  });

  test("a dependency whose apply failed is called failed, though the controller goes on to call it drift", async () => {
    const app = stack("app", { spec: { dependsOn: [{ name: "base" }] } });
    const world = await World.start(plainHost, [stack("base"), app], DIRECT);
    world.definition("base").changes![0]!.plan.applyError = "Error: quota exceeded";
    await world.approve("base");
    await world.reconcile();
    await world.reconcile((controllers) => controllers.wake(world.ref("base")).then(() => controllers.settle()));
    const { fleet } = world.context;
    expect(fleet.stack(world.ref("base"))!.phase).toBe("drifted");
    const refusal = await waitingForDependency(world.context, APPROVER, fleet.stack(world.ref("app"))!);
    expect(refusal?.problem.detail).toContain("prod/apps/base, which is failed.");
  });

  test("an apply of other changes than were approved names both plans", async () => {
    const world = await World.start(plainHost, [stack("app")], DIRECT);
    const { planId } = await world.approve("app");
    world.definition("app").changes![0]!.plan.text = planText(1, ["database"]);
    await world.reconcile();
    await world.followUntil("the ending", async () => (await world.approval(planId)).hasEnded);

    const { state, appliedPlanId } = await world.approval(planId);
    expect(state).toBe("applied");
    expect(await world.status(appliedPlanId!)).toMatchObject({ approvedPlanId: planId, summary: { destroy: 1 } });
    expect((await world.status(planId)).apply).toBeNull();
  });

  test("an approval that its source outran is stalled, and planning again ends it", async () => {
    const world = await World.start(plainHost, [stack("app")], DIRECT);
    const { planId } = await world.approve("app");
    await world.changeCode("app", codeOf(2));
    await world.follow();
    await world.expectState(planId, "stalled", "moved on");

    valueOf(await world.services.actions.take(APPROVER, world.ref("app"), "replan"));
    expect((await world.released(planId)).state).toBe("superseded");
    expect((await world.released((await world.approve("app")).planId)).state).toBe("applied");
  });

  test("a held approval on which the controller sits idle is stalled, and planning again lifts the hold", async () => {
    const world = await World.start(plainHost, [stack("app", { source: "own" })], DIRECT);
    world.stallSeconds = 0.01;
    await world.restart();
    const { planId } = await world.approve("app");
    await world.reconcile((controllers) => controllers.sync());
    // As the real controller leaves it: a plan of another revision is pending, and nothing more happens.
    const live = await world.live("app");
    const status = { ...live.status, plan: { pending: "plan-main-0123456789" }, lastPlannedGeneration: 2 };
    await world.storeOf("app").putStatus({ ...live, status });
    await world.followUntil("the stall", async () => (await world.approval(planId)).state === "stalled");

    valueOf(await world.services.actions.take(APPROVER, world.ref("app"), "replan"));
    expect((await world.released(planId)).state).toBe("superseded");
    expect(await world.manifest("app")).not.toContain("commit:");
    await world.reconcile();
    expect((await world.released((await world.approve("app")).planId)).state).toBe("applied");
  });
});

describe("a renamed plan", () => {
  test("keeps its approval while its code is the same, and loses it when that changes", async () => {
    const main = { "main.tf": 'module "pool" {\n  source = "../../modules/pool"\n}\n' };
    const world = await World.start(plainHost, [
      stack("app", { changes: [{ message: "", code: main, plan: { text: planText(1) } }] }),
    ]);
    const given = await world.approve("app");

    await world.code.commit({ "apps/other/main.tf": "# Another stack" });
    await world.round();
    const planName = (await world.live("app")).status?.plan?.pending;
    expect(await world.approval(given.planId)).toMatchObject({ id: given.id, state: "open", planName });
    expect(planName).not.toBe(given.planName);
    expect(await world.manifest("app", given.branch)).toContain(planName);

    await world.code.commit({ "modules/pool/main.tf": "# A provisioner would not show in the plan" });
    await world.round();
    expect(world.plan("app")).toBe(given.planId);
    await world.expectState(given.planId, "superseded", "code has changed");
    expect(await branchesOf(world.host)).toEqual(["main"]);
  });

  test("can be approved as it was read, even while it is planned again, unless its code has changed", async () => {
    const world = await World.start(plainHost, [stack("app"), stack("other")]);
    const revision = (await world.live("app")).status?.lastPlannedRevision;
    await world.code.commit({ "apps/other/main.tf": `# Changes no plan\n${codeOf(1)["main.tf"]}` });
    await world.reconcile((controllers) => controllers.sync());
    const confirm = vi.spyOn(world.context.observedPlans, "confirm");
    const other = await world.give("other", { revision });
    const click = world.give("app", { revision });
    await vi.waitUntil(() => confirm.mock.calls.length > 2, 30_000);
    await world.reconcile();

    const app = await click;
    expect(valueOf(app).planName).toBe((await world.live("app")).status?.plan?.pending);
    expect(problemOf(other)).toMatchObject({ code: "stale", reason: "outdated" });
    expect(problemOf(await world.give("other", { revision }))).toMatchObject({ code: "stale", reason: "renamed" });
  });

  test("gets its branch in the click, although the controller begins to plan again just then", async () => {
    const world = await World.start(plainHost, [stack("app", { source: "own" })]);
    const planId = world.plan("app");
    vi.spyOn(world.context.observedPlans, "observed").mockReturnValue({ state: "reading" });
    const { change } = valueOf(await world.services.approvals.give(APPROVER, planId, {}));
    expect(await branchesOf(world.host)).toEqual([change.branch, "main"]);
  });
});

describe("taking it back", () => {
  test("before the merge removes the branch, and the plan can be approved anew", async () => {
    const world = await World.start(plainHost, [stack("app")]);
    const first = await world.approve("app");
    const { decisions } = world.services;
    expect(problemOf(await decisions.withdraw(userOf("viewer"), first.planId, "")).code).toBe("forbidden");
    valueOf(await decisions.withdraw(APPROVER, first.planId, "Not today"));
    await world.expectState(first.planId, "closed", "Withdrawn by Approver: Not today");
    expect(await branchesOf(world.host)).toEqual(["main"]);
    expect((await world.approve("app")).branch).toBe(first.branch.replace(/1$/, "2"));
  });

  test.each([
    { winner: "the release", state: "closed", lastApplied: undefined, ...RELEASED_DIRECTLY },
    { winner: "the controller", state: "applied", lastApplied: expect.any(String), repository: {} },
  ])("after a merge that we have not seen yet, with $winner first", async ({ state, lastApplied, repository }) => {
    const world = await World.start(plainHost, [stack("app", { source: "own" })], { repository });
    const { planId, change } = await world.approve("app");
    await world.follow();
    await world.host.merge(change);
    valueOf(await world.services.decisions.withdraw(APPROVER, planId, undefined));
    await world.follow();
    expect((await world.approval(planId)).release.change).not.toBeNull();

    await world.until("the ending", async () => (await world.approval(planId)).hasEnded);
    expect(await world.approval(planId)).toMatchObject({ state, withdrawn: true });
    expect((await world.live("app")).status?.plan?.lastApplied).toEqual(lastApplied);
  });

  test("a rejection closes the approval and bars another, until the plan is reopened", async () => {
    const world = await World.start(plainHost, [stack("app")]);
    const { planId } = await world.approve("app");
    valueOf(await world.services.decisions.reject(userOf("secondApprover"), planId, "Too large"));
    const { rejection } = await world.status(planId);
    expect(rejection).toMatchObject({ reason: "Too large", by: { name: "Second approver" } });
    expect(problemOf(await world.give("app"))).toMatchObject({ code: "stale", reason: "rejected" });
    expect(await branchesOf(world.host)).toEqual(["main"]);

    valueOf(await world.services.decisions.reopen(APPROVER, planId));
    await world.approve("app");
    const withdrawn = ["approved", "withdrawn", "closed"];
    expect(await world.timeline(planId)).toEqual([...withdrawn, "rejected", "reopened", "approved"]);
  });
});

describe("a refusal leaves Git untouched", () => {
  test("for a viewer, another team, an unconfirmed destroy, and a spec that has changed since the plan", async () => {
    const world = await World.start(plainHost, [destroying("app", "database")]);
    const confirmed = { confirm: "app" };
    expect(problemOf(await world.give("app", confirmed, userOf("viewer"))).code).toBe("forbidden");
    expect(problemOf(await world.give("app", confirmed, userOf("paymentsApprover"))).code).toBe("not-found");
    expect(problemOf(await world.give("app", { confirm: "other" })).reason).toBe("confirm-required");

    const planId = world.plan("app");
    const live = await world.live("app");
    // The click comes before our watch has the news.
    await world.storeOf("app").put({ ...live, spec: { ...live.spec, interval: "2h" } });
    const stale = problemOf(await world.services.approvals.give(APPROVER, planId, confirmed));
    expect(stale).toMatchObject({ code: "stale", detail: expect.stringContaining("spec has changed") });
    expect(await branchesOf(world.host)).toEqual(["main"]);
  });

  test("while a dependency has a plan of its own, or has not planned its newest code", async () => {
    const stacks = [
      stack("base", { source: "own" }),
      stack("app", { source: "own", spec: { dependsOn: [{ name: "base" }] } }),
    ];
    const world = await World.start(plainHost, stacks, DIRECT);
    await world.released((await world.approve("base")).planId);
    await world.reconcile();
    const subjects = await subjectsOf(world.host);

    await world.host.commit({ "terraform/prod/apps/base/main.tf": codeOf(2)["main.tf"]! });
    await world.reconcile(appsSourceAlone);
    expect(problemOf(await world.give("app")).detail).toContain("has not planned its newest code");
    await world.reconcile();
    expect(problemOf(await world.give("app")).detail).toContain("has a plan of its own");
    expect(await subjectsOf(world.host)).toEqual(subjects);

    await world.released((await world.approve("base")).planId);
    await world.reconcile();
    expect((await world.released((await world.approve("app")).planId)).state).toBe("applied");
  });
});
