import { expect, test } from "vitest";
import type { User } from "@/lib/user";
import { branchesOf, plainHost } from "./testing/hosts";
import { APPROVER, stack, userOf } from "./testing/stacks";
import { problemOf, valueOf, World } from "./testing/world";

const SECOND = userOf("secondApprover");

test("a click is refused if its line, its stack's spec or who came first is not as it was shown", async () => {
  const world = await World.start(plainHost, [stack("app")]);
  const { approvals, decisions } = world.services;
  const id = world.plan("app");
  const read = async () => ({
    fingerprint: valueOf(await approvals.preview(APPROVER, id)).fingerprint,
    spec: (await world.status(id)).spec,
  });

  const first = await read();
  await world.code.commit({ "README.md": "Renames the plan." });
  await world.reconcile();
  expect(problemOf(await world.give("app", { previewed: first })).reason).toBe("changed");

  const second = await read();
  await world.editManifest("app", (text) => `${text}  workspace: other\n`);
  await world.reconcile();
  expect(world.plan("app")).toBe(id);
  expect(problemOf(await world.give("app", { previewed: second }))).toMatchObject({
    reason: "spec-changed",
    detail: expect.stringContaining('its workspace was "default" and is "other"'),
  });
  expect(await branchesOf(world.host)).toEqual(["main"]);

  const click = { previewed: await read(), comment: "Fine" };
  const approval = await world.approve("app", click);
  expect((await world.approve("app", click)).id).toBe(approval.id);
  expect(problemOf(await world.give("app", click, SECOND)).detail).toBe(
    "Approver has approved this plan already, so this comment was not recorded.",
  );

  expect(problemOf(await decisions.reject(SECOND, id, "No", null)).reason).toBe("changed");
  expect(problemOf(await decisions.withdraw(SECOND, id, "", "an-earlier-one")).reason).toBe("changed");
  valueOf(await decisions.withdraw(SECOND, id, "", approval.id));
  for (const user of [SECOND, APPROVER, SECOND, APPROVER]) valueOf(await decisions.reject(user, id, `By ${user.name}`));
  const rejections = (await world.status(id)).timeline.filter(({ kind }) => kind === "rejected");
  expect(rejections.map(({ detail }) => detail)).toEqual(["By Second approver", "By Approver"]);
});

test("plans that were previewed together go as they were shown, or none does", async () => {
  const config = { rules: [{ name: "two", approvers: 2 }] };
  const world = await World.start(plainHost, [stack("one"), stack("two")], { config });
  const { batches, alike, approvals } = world.services;
  const ids = [world.plan("one"), world.plan("two")];
  const preview = (user: User) => batches.preview(user, { plans: ids.map((id) => ({ id })) });
  const asShown = async (user: User) => ({
    comment: "Both read",
    plans: (await preview(user)).plans.map((plan) => ({
      id: plan.planId,
      previewed: { approves: plan.result === "ready", fingerprint: "fingerprint" in plan ? plan.fingerprint : "" },
    })),
  });

  const { changes, later } = await preview(APPROVER);
  expect([changes, later?.map(({ patch }) => patch.match(/^\+.*approvePlan/gm)?.length)]).toEqual([[], [2]]);
  const twoVotes = await asShown(APPROVER);
  valueOf(await world.give("one", {}, SECOND));
  expect((await batches.give(APPROVER, twoVotes)).plans).toMatchObject([
    { problem: { reason: "changed" } },
    { problem: { reason: "held-back" } },
  ]);
  expect([await branchesOf(world.host), valueOf(await approvals.rules(APPROVER, ids[1])).votes]).toEqual([
    ["main"],
    [],
  ]);

  const click = await asShown(APPROVER);
  for (let times = 0; times < 2; times++) {
    expect((await batches.give(APPROVER, click)).plans.map(({ result }) => result)).toEqual(["approved", "voted"]);
  }
  expect(await branchesOf(world.host)).toHaveLength(2);
  expect((await preview(APPROVER)).plans).toMatchObject([
    { problem: { reason: "approved-by-you" } },
    { problem: { reason: "voted-already" } },
  ]);
  const { value, record } = await world.services.access.recorded(APPROVER, (user) =>
    alike.page(user, { limit: 10 }, 1),
  );
  const [[group]] = value.items;
  expect([await record.holdsFor(APPROVER), await record.holdsFor(SECOND)]).toEqual([true, false]);
  expect(group.plans).toMatchObject([{ id: ids[1], obstacle: "You have voted" }]);
  expect((await batches.give(SECOND, { plans: [{ id: ids[0] }], comment: "Late" })).plans).toMatchObject([
    { result: "approved", note: "Approver has approved this plan already, so this comment was not recorded." },
  ]);
});
