import { expect, test } from "vitest";
import { branchesOf, plainHost } from "@/lib/approval/testing/hosts";
import { APPROVER, stack, userOf } from "@/lib/approval/testing/stacks";
import { problemOf, valueOf, World } from "@/lib/approval/testing/world";

test("an action is the one that was previewed, and is under way, closed or too late to withdraw", async () => {
  const world = await World.start(plainHost, [stack("app")]);
  const { actions, stacks } = world.services;
  const ref = world.ref("app");
  const detail = async () => valueOf(await stacks.detail(APPROVER, ref));
  const fingerprint = async () => valueOf(await actions.preview(APPROVER, ref, "suspend")).fingerprint;

  const read = await fingerprint();
  await world.editManifest("app", (text) => `${text}  workspace: other\n`);
  await world.reconcile();
  expect(problemOf(await actions.take(APPROVER, ref, "suspend", read)).reason).toBe("changed");
  expect(await branchesOf(world.host)).toEqual(["main"]);

  const again = await fingerprint();
  const first = valueOf(await actions.take(APPROVER, ref, "suspend", again));
  expect(valueOf(await actions.take(APPROVER, ref, "suspend", again)).id).toBe(first.id);
  expect(problemOf(await actions.preview(APPROVER, ref, "suspend")).reason).toBe("under-way");
  expect((await detail()).actions).not.toContain("suspend");

  const withdraw = (id: string, user = APPROVER) => actions.changes.withdraw(user, ref, id, "Wrong stack");
  expect(problemOf(await withdraw(first.id, userOf("viewer"))).code).toBe("forbidden");
  expect(problemOf(await withdraw("absent")).code).toBe("not-found");
  for (let times = 0; times < 2; times++) expect(valueOf(await withdraw(first.id)).state).toBe("closed");
  expect(await branchesOf(world.host)).toEqual(["main"]);
  expect(await world.audited("withdrawn")).toMatchObject([{ actor: { id: APPROVER.username }, detail: "Wrong stack" }]);
  expect(await detail()).toMatchObject({
    actions: expect.arrayContaining(["suspend"]),
    changes: [],
    closedChanges: [{ kind: "suspend", note: "Withdrawn by Approver: Wrong stack" }],
  });

  const second = valueOf(await actions.take(APPROVER, ref, "suspend"));
  expect((await detail()).closedChanges).toEqual([]);
  await world.host.merge(second);
  expect(problemOf(await withdraw(second.id)).reason).toBe("merged");
});

test("a stack whose set-up is under way is not asked for again, and gets no second branch", async () => {
  const lacking = { spec: { storeReadablePlan: undefined } };
  const definitions = [
    stack("one", { ...lacking, namespace: "payments" }),
    stack("two", lacking),
    stack("new", lacking),
  ];
  const world = await World.start(plainHost, definitions);
  const { actions, inbox } = world.services;
  const [one, two, third] = definitions.map(({ name }) => world.ref(name));
  const previewed = (await actions.previewSetUp(APPROVER, [one, two])).changes.map(({ fingerprint }) => fingerprint);

  const other = await actions.setUp(APPROVER, [one, two, third], "branch", previewed);
  expect([other.changes, other.skipped[0].problem.reason]).toEqual([[], "changed"]);
  const { changes } = await actions.setUp(APPROVER, [one, two], "branch", previewed);
  expect((await actions.setUp(APPROVER, [one, two], "branch", previewed)).changes).toEqual(changes);
  expect(await inbox(APPROVER, {})).toMatchObject({ toSetUpCount: 1, beingSetUpCount: 2 });
  expect(await actions.setUp(userOf("secondApprover"), [two])).toMatchObject({
    changes: [],
    skipped: [{ problem: { reason: "under-way" } }],
  });
  expect(problemOf(await actions.take(APPROVER, one, "store-readable-plan")).reason).toBe("under-way");
  expect(await branchesOf(world.host)).toEqual([changes[0].branch, "main"]);

  const byOneTeam = await actions.changes.withdraw(userOf("paymentsApprover"), one, changes[0].id, undefined);
  expect(problemOf(byOneTeam).code).toBe("forbidden");
});
