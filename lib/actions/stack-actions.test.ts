import { expect, test } from "vitest";
import type { StackAction } from "@/lib/stack/actions";
import { branchesOf, type Host, plainHost, subjectsOf } from "@/lib/approval/testing/hosts";
import { APPROVER, codeOf, planText, stack, userOf } from "@/lib/approval/testing/stacks";
import { problemOf, valueOf, World } from "@/lib/approval/testing/world";

const DIRECT = { repository: { delivery: "direct" } } as const;

async function take(world: World<Host>, name: string, action: StackAction) {
  valueOf(await world.services.actions.take(APPROVER, world.ref(name), action));
  await world.reconcile();
  return world.context.fleet.stack(world.ref(name))!;
}

test("each action is a commit that has its effect in the cluster", async () => {
  const stacks = [
    stack("paused"),
    stack("locked", { lock: "f2ab685b" }),
    stack("unread", { spec: { storeReadablePlan: undefined } }),
    stack("automatic", { spec: { approvePlan: "auto" } }),
  ];
  const world = await World.start(plainHost, stacks, DIRECT);
  expect((await take(world, "paused", "suspend")).phase).toBe("suspended");
  expect((await take(world, "paused", "resume")).phase).toBe("awaiting-approval");
  expect(await take(world, "locked", "unlock")).toMatchObject({ phase: "awaiting-approval", lockId: null });
  expect(() => world.plan("unread")).toThrow("unreadable");
  await take(world, "unread", "store-readable-plan");
  expect((await world.status(world.plan("unread"))).standing.state).toBe("pending");

  const replan = await world.services.actions.take(APPROVER, world.ref("automatic"), "replan");
  expect(problemOf(replan).reason).toBe("not-applicable");
  expect((await take(world, "automatic", "leave-auto")).mode).toBe("manual");
  expect(await subjectsOf(world.host)).toHaveLength(5);
});

test("no unsigned commit is pushed to a branch whose source verifies signatures", async () => {
  const world = await World.start(plainHost, [stack("app")], DIRECT);
  const { store } = world.clusters.get("prod")!;
  const source = (await store.list("GitRepository")).find(({ metadata }) => metadata.name === "flux-system")!;
  await store.put({ ...source, spec: { ...source.spec, verify: { mode: "HEAD", secretRef: { name: "keys" } } } });
  await world.restart();
  const before = await subjectsOf(world.host);
  const refusal = { reason: "never-arrives", detail: expect.stringContaining("Give the repository a `signingKey`") };
  expect(problemOf(await world.services.actions.take(APPROVER, world.ref("app"), "suspend"))).toMatchObject(refusal);
  expect(problemOf(await world.give("app"))).toMatchObject(refusal);
  expect(await subjectsOf(world.host)).toEqual(before);

  // Someone else signs a merge, with a key that we can't know.
  await world.restart(async () => (world.repository = {}));
  const { warnings } = valueOf(await world.services.approvals.preview(APPROVER, world.plan("app")));
  expect(warnings).toContainEqual(expect.stringContaining("Flux verifies the signature of the newest commit on main"));
});

test("a change that someone else pushes while our branch is open is entered as theirs", async () => {
  const world = await World.start(plainHost, [stack("paused"), stack("app")]);
  const suspension = valueOf(await world.services.actions.take(APPROVER, world.ref("paused"), "suspend"));
  const { planId, change } = await world.approve("app");
  const shas: string[] = [];
  for (const [name, { branch }] of Object.entries({ paused: suspension, app: change })) {
    shas.push(await world.host.commit({ [world.manifestPath(name)]: await world.manifest(name, branch) }));
  }
  await world.follow();
  expect(await world.audited("merged")).toEqual([]);
  const closed = (await world.audited("closed")).toSorted((a, b) => b.stack.localeCompare(a.stack));
  expect(closed).toMatchObject(
    shas.map((commit) => ({
      actor: { source: "git" },
      facts: { commit },
      detail: `Not merged: commit ${commit.slice(0, 10)} brought the same change to main.`,
    })),
  );
  // The approval was given, and Git has it.
  await world.round();
  expect(await world.approval(planId)).toMatchObject({
    state: "applied",
    change: { state: "closed", isOnBase: true, note: closed[1]!.detail },
  });
});

test("drift is fixed by planning again and approving that plan", async () => {
  const drifted = stack("app", { source: "own", applied: codeOf(1) });
  const world = await World.start(plainHost, [drifted], DIRECT);
  drifted.drift = { text: planText(7) };
  await world.reconcile(async (controllers) => {
    controllers["visits"].clear();
    await controllers.settle();
  });
  expect(world.context.fleet.stack(world.ref("app"))?.phase).toBe("drifted");
  await take(world, "app", "replan");
  expect((await world.released((await world.approve("app")).planId)).state).toBe("applied");
});

test("an action needs the verb, is proposed once, and doesn't overwrite an approval under way", async () => {
  const world = await World.start(plainHost, [stack("app")]);
  const ask = (action: StackAction, user = APPROVER) => world.services.actions.take(user, world.ref("app"), action);
  expect(problemOf(await ask("suspend", userOf("viewer"))).code).toBe("forbidden");
  expect(problemOf(await ask("suspend", userOf("paymentsApprover"))).code).toBe("not-found");
  const [first, second] = (await Promise.all([ask("suspend"), ask("suspend")])).map(valueOf);
  expect(second).toEqual(first);

  const { branch } = await world.approve("app");
  expect(problemOf(await ask("replan")).reason).toBe("approval-under-way");
  expect(await branchesOf(world.host)).toEqual([branch, first!.branch, "main"]);
});

test("one change sets several stacks up, leaves out another team's, and makes them approvable", async () => {
  const lacking = { namespace: "payments", source: "shared", spec: { storeReadablePlan: undefined } } as const;
  const stacks = [
    stack("one", lacking),
    stack("two", { ...lacking, spec: {} }),
    stack("theirs", { ...lacking, namespace: "apps" }),
  ];
  const world = await World.start(plainHost, stacks, DIRECT);
  expect(problemOf(await world.give("two")).reason).toBe("source-shared");
  const theirs = await world.manifest("theirs");

  const refs = stacks.map(({ name }) => world.ref(name));
  const { changes, skipped } = await world.services.actions.setUp(userOf("paymentsApprover"), refs);
  expect(changes).toMatchObject([{ kind: "set-up", state: "merged" }]);
  expect(skipped).toMatchObject([{ stack: { name: "theirs" }, problem: { code: "not-found" } }]);
  expect(await subjectsOf(world.host)).toEqual(["Set up 2 stacks for review"]);
  expect(await world.manifest("theirs")).toBe(theirs);

  await world.reconcile();
  const { planId, held } = await world.approve("one");
  expect(held).not.toBeNull();
  expect((await world.released(planId)).state).toBe("applied");
});
