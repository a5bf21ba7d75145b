import { expect, test } from "vitest";
import { plainHost } from "@/lib/approval/testing/hosts";
import { APPROVER, codeOf, planText, stack, userOf } from "@/lib/approval/testing/stacks";
import { problemOf, valueOf, World } from "@/lib/approval/testing/world";
import { commentInput } from "./schema";

const VIEWER = userOf("viewer");
const OLD = 'terraform_data.old["a"]';
const POOL = "terraform_data.pool";

/** All plans destroy the same resource, and they differ in the pool's size. */
async function start() {
  const changes = [1, 2, 3].map((size) => ({ message: "", code: codeOf(size), plan: { text: planText(size, ["a"]) } }));
  const world = await World.start(plainHost, [stack("web", { changes }), stack("queue", { changes })]);
  const open = async (planId: string, address: string | undefined, text: string, user = VIEWER) =>
    valueOf(await world.services.discussion.open(user, planId, { address, text })).id;
  const view = async (planId: string, user = VIEWER) => valueOf(await world.services.discussion.view(user, planId));
  return { world, planId: world.plan("web"), open, view };
}

test("a thread is carried where the change is the same, and an open one that is not is still pointed to", async () => {
  const { world, planId, open, view } = await start();
  const kept = await open(planId, OLD, "Is it still read?");
  await open(planId, POOL, "Too small.");
  const whole = await open(planId, undefined, "Fine otherwise.");
  valueOf(await world.services.discussion.setResolved(VIEWER, planId, whole, true));
  await world.changeCode("web", codeOf(2));
  await world.changeCode("web", codeOf(3));
  await world.restart();
  const next = world.plan("web");
  const { discussion } = world.services;

  expect(await view(next)).toMatchObject({
    threads: [{ id: kept, address: OLD, carriedFrom: planId, resolved: null }],
    leftBehind: { planId, count: 1 },
  });
  expect(await view(world.plan("queue"))).toEqual({ threads: [], leftBehind: null });
  expect(problemOf(await discussion.reply(VIEWER, next, whole, "Late")).code).toBe("not-found");
  expect(problemOf(await discussion.reply(VIEWER, world.plan("queue"), kept, "Astray")).code).toBe("not-found");

  valueOf(await discussion.reply(APPROVER, next, kept, "No."));
  valueOf(await discussion.setResolved(APPROVER, next, kept, true));
  await open(next, OLD, "Said on the later plan.");
  const { threads } = await view(planId);
  expect(threads).toHaveLength(3);
  expect(threads.find(({ id }) => id === kept)).toMatchObject({
    carriedFrom: null,
    resolved: { by: { username: APPROVER.username } },
    comments: [
      { text: "Is it still read?", isOwn: true },
      { text: "No.", isOwn: false },
    ],
  });
});

test("open threads of all the plans since the last apply are counted, each once", async () => {
  const { world, planId, open, view } = await start();
  await open(planId, POOL, "Too small.");
  await world.changeCode("web", codeOf(2));
  const second = world.plan("web");
  await open(second, POOL, "Still too small.");
  await open(second, undefined, "And too late.");
  await world.changeCode("web", codeOf(3));
  expect((await view(world.plan("web"))).leftBehind).toEqual({
    planId: second,
    count: 3,
    plans: [
      { planId: second, count: 2 },
      { planId, count: 1 },
    ],
  });
});

test("a repeated request posts once, and a reply reopens its thread", async () => {
  const { world, planId, view } = await start();
  const { discussion } = world.services;
  const send = (text: string, user = VIEWER) => discussion.open(user, planId, { text, key: "k" });
  const [first, second] = (await Promise.all([send("Why?"), send("Why?")])).map(valueOf);
  expect(second).toEqual(first);
  expect(problemOf(await send("Why now?")).reason).toBe("posted-already");
  expect(valueOf(await send("Why?", APPROVER))).not.toEqual(first);

  const reply = async () => valueOf(await discussion.reply(APPROVER, planId, first.id, "Because.", "r"));
  const thread = async () => (await view(planId)).threads.find(({ id }) => id === first.id)!;
  valueOf(await discussion.setResolved(VIEWER, planId, first.id, true));
  await reply();
  expect((await thread()).resolved).toBeNull();
  valueOf(await discussion.setResolved(VIEWER, planId, first.id, true));
  await reply();
  const { resolved, comments } = await thread();
  expect([resolved?.by.name, comments.map(({ key }) => key)]).toEqual(["Viewer", ["k", undefined]]);
});

test("who may do what, and what the trail keeps of it", async () => {
  const { world, planId, open, view } = await start();
  const { discussion, audit } = world.services;
  const thread = await open(planId, POOL, "The token is hunter2", APPROVER);
  const comment = (await view(planId)).threads[0]!.comments[0]!.id;

  const outsider = userOf("paymentsApprover");
  expect(problemOf(await discussion.view(outsider, planId)).code).toBe("not-found");
  expect(problemOf(await discussion.reply(outsider, planId, thread, "Hello")).code).toBe("not-found");
  expect(problemOf(await discussion.open(VIEWER, planId, { text: "?", address: "absent.x" })).code).toBe("invalid");
  expect((await view(planId)).threads[0]!.mayResolve).toBe(false);
  expect(problemOf(await discussion.setResolved(VIEWER, planId, thread, true)).code).toBe("forbidden");
  expect(problemOf(await discussion.remove(VIEWER, planId, thread, comment)).code).toBe("forbidden");

  for (const isResolved of [true, true, false])
    valueOf(await discussion.setResolved(APPROVER, planId, thread, isResolved));
  valueOf(await discussion.remove(APPROVER, planId, thread, comment));
  const { items } = valueOf(await audit.search(VIEWER, { person: APPROVER.username, limit: 10 }));
  expect(items.map(({ kind }) => kind)).toEqual(["comment-removed", "thread-reopened", "thread-resolved", "commented"]);
  expect(JSON.stringify([items, await view(planId)])).not.toContain("hunter2");
});

test("replies that come at once keep their order, up to one person's share", async () => {
  const { world, planId, open, view } = await start();
  const { discussion } = world.services;
  const thread = await open(planId, undefined, "First");
  const sent = await Promise.all(
    Array.from({ length: 101 }, (_, n) => discussion.reply(VIEWER, planId, thread, `${n}`)),
  );
  expect(sent.filter(({ ok }) => !ok).map(problemOf)).toMatchObject([
    { reason: "discussion-full" },
    { code: "too-large" },
  ]);
  valueOf(await discussion.reply(APPROVER, planId, thread, "Last"));
  const texts = (await view(planId)).threads[0]!.comments.map(({ text }) => text);
  expect([texts.length, texts[0], texts.at(-1)]).toEqual([101, "First", "Last"]);
});

test.each([
  { text: " \n", fault: "Write something" },
  { text: "x".repeat(4001), fault: "4000 characters" },
  { text: 7, fault: "as text" },
])("a comment is refused with: $fault", ({ text, fault }) => {
  expect(commentInput.safeParse({ text }).error?.message).toContain(fault);
});
