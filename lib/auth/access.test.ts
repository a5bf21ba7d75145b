import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { FRESH_MS, PATIENCE_MS, REFUSED_NAMES_MS } from "./reviewer";
import { person, timedRbac } from "./testing/rbac";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const ref = (key: string) => {
  const [cluster, namespace, name] = key.split("/") as [string, string, string];
  return { cluster, namespace, name };
};
const user = person("team");

test.each(["/", "apps/", "apps/web"])("a right to %s that is taken away is gone after 30 seconds", async (scope) => {
  const { grants, access } = timedRbac("prod");
  const stack = ref("prod/apps/web");
  const rights = async () => [
    await access.allows(user, "approve", stack),
    await access.visible(user, [stack], (one) => one),
  ];
  grants.add(`team get ${scope}`).add(`team approve ${scope}`);
  expect(await rights()).toEqual([true, [stack]]);
  grants.clear();
  await vi.advanceTimersByTimeAsync(FRESH_MS);
  expect(await rights()).toEqual([false, []]);
});

test("other teams' stacks are not asked about at every list, yet a new right by name arrives", async () => {
  const { grants, access, clusters } = timedRbac("prod");
  const keys = ["prod/own/a", ...Array.from({ length: 300 }, (_, n) => `prod/other/${n}`), "prod/own/b", "gone/own/a"];
  const list = () => access.visible(user, keys, ref);
  grants.add("team get own/");
  expect(await Promise.all([list(), list()])).toEqual(Array(2).fill(["prod/own/a", "prod/own/b"]));
  expect(clusters[0]!.calls).toBe(303);
  await vi.advanceTimersByTimeAsync(FRESH_MS);
  await list();
  expect(clusters[0]!.calls).toBe(306);

  grants.add("team get other/7");
  await vi.advanceTimersByTimeAsync(REFUSED_NAMES_MS);
  await list();
  await vi.advanceTimersByTimeAsync(1);
  expect(await list()).toEqual(["prod/own/a", "prod/other/7", "prod/own/b"]);
});

test("a cluster that hangs delays a list only briefly, and shows what it last allowed", async () => {
  const { grants, access, clusters } = timedRbac("prod", "slow");
  const keys = ["prod/apps/web", "slow/apps/web"];
  grants.add("team get /");
  await access.visible(user, keys, ref);
  clusters[1]!.hangs = true;
  await vi.advanceTimersByTimeAsync(FRESH_MS);
  const listed = vi.fn();
  void access.visible(user, keys, ref).then(listed);
  await vi.advanceTimersByTimeAsync(PATIENCE_MS.again);
  expect(listed).toHaveBeenCalledWith(keys);
  await vi.advanceTimersByTimeAsync(10_000);
  expect([access.failureIn("prod"), access.failureIn("slow")]).toEqual([null, "no answer"]);
});

test("while a cluster is away, only seeing rests on its last answer, and only for 12 hours", async () => {
  const { grants, access, clusters } = timedRbac("prod");
  const stack = ref("prod/apps/web");
  const rights = () =>
    Promise.all([
      access.allows(user, "get", stack),
      access.allows(user, "approve", stack),
      access.mayReadLogs(user, stack),
    ]);
  grants.add("team get /").add("team approve /");
  expect(await rights()).toEqual([true, true, true]);
  clusters[0]!.health.state = "unreachable";
  await vi.advanceTimersByTimeAsync(FRESH_MS);
  expect(await rights()).toEqual([true, false, false]);
  expect(await access.allows(person("other"), "get", stack)).toBe(false);
  await vi.advanceTimersByTimeAsync(12 * 3_600_000);
  expect(await rights()).toEqual([false, false, false]);
});

test("a cluster that hangs delays a newcomer's list once, and not for each of its stacks", async () => {
  const { grants, access, clusters } = timedRbac("prod", "slow");
  grants.add("team get own/");
  clusters[1]!.hangs = true;
  const listed = vi.fn();
  const keys = ["prod/own/web", ...Array.from({ length: 500 }, (_, n) => `slow/other/${n}`)];
  void access.visible(user, keys, ref).then(listed);
  await vi.advanceTimersByTimeAsync(PATIENCE_MS.first + 2 * PATIENCE_MS.failing);
  expect(listed).toHaveBeenCalledWith(["prod/own/web"]);
});

test("while only reviews fail and new data comes in, an old yes ends within a minute", async () => {
  const { grants, access, clusters } = timedRbac("prod");
  grants.add("team get /");
  expect(await access.allows(user, "get", ref("prod/apps/web"))).toBe(true);
  clusters[0]!.hangs = true;
  await vi.advanceTimersByTimeAsync(50_000);
  const answer = access.allows(user, "get", ref("prod/apps/web"));
  await vi.advanceTimersByTimeAsync(10_000);
  expect(await answer).toBe(false);
});

test("one person's flood of questions holds up nobody else", async () => {
  const { grants, access, clusters } = timedRbac("prod");
  grants.add("team approve /");
  clusters[0]!.takesMs = 100;
  for (let n = 0; n < 1000; n++) void access.allows(person(), "approve", ref(`prod/space-${n}/web`));
  await vi.advanceTimersByTimeAsync(150);
  const answered = vi.fn();
  void access.allows(user, "approve", ref("prod/apps/web")).then(answered);
  await vi.advanceTimersByTimeAsync(100);
  expect(answered).toHaveBeenCalledWith(true);
});

test("a cluster that is away keeps nobody from the doctor's checks, and lets nobody in", async () => {
  const { grants, access, clusters } = timedRbac("prod", "away");
  clusters[1]!.health.state = "unreachable";
  grants.add("team get /");
  expect([await access.mayCheckInstallation(user), await access.mayReadMetrics(user)]).toEqual([true, false]);
  expect(await access.mayCheckInstallation(person("others"))).toBe(false);
});
