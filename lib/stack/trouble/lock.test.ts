import { expect, test } from "vitest";
import { holderOf, readLock, type RunnerPod } from "./lock";
import { lockError } from "./testing/messages";

test.each([
  [lockError(), { who: "runner@lab", operation: "apply", createdAt: "2026-12-25T10:00:00.000Z" }],
  [lockError("a@b", "2026-12-25 11:30:00.123456789 +0130 X"), { createdAt: "2026-12-25T10:00:00.000Z" }],
  [lockError("", "0001-01-01 00:00:00 +0000 UTC"), { who: null, createdAt: null }],
  ["error acquiring the state lock", { who: null, operation: null, createdAt: null }],
])("reads the lock in %j", (message, info) => expect(readLock(message)).toMatchObject(info));

const at = (time) => `2026-12-25T${time}Z`;
const pod = (started, more = {}): RunnerPod => ({
  ...{ namespace: "infra", name: "app-tf-runner", uid: "1", createdAt: at(started), restarts: 0, isLost: false },
  container: { state: "running", startedAt: at(started) },
  ...more,
});

test.each([
  { when: "its pod has run since before", pod: pod("09:59:00"), state: "running" },
  { when: "there is no pod", pod: null, state: "gone" },
  { when: "the pod of that name is a later one", pod: pod("10:05:00"), state: "gone" },
  { when: "its container has restarted since", pod: pod("10:05:00", { createdAt: at("09:00:00") }), state: "gone" },
  {
    when: "its container has ended",
    pod: pod("09:00:00", { container: { state: "ended", reason: "OOMKilled" } }),
    state: "gone",
  },
  { when: "the clocks may differ", pod: pod("10:00:30"), state: "unknown" },
  { when: "its node is lost", pod: pod("10:05:00", { isLost: true }), state: "unknown" },
  { when: "pods can't be seen", pod: "unseen" as const, state: "unknown" },
  { when: "a laptop has it", who: "operator@laptop", pod: null, state: "unknown" },
  { when: "another stack's runner has it", who: "runner@other-tf-runner", pod: null, state: "unknown" },
  { when: "it names nobody", who: "", pod: null, state: "unknown" },
  { when: "it has no time", created: "", pod: pod("10:05:00"), state: "unknown" },
  { when: "another cluster has such a pod", pod: null, namesakes: [pod("09:00:00")], state: "unknown" },
  { when: "another cluster has a later one", pod: null, namesakes: [pod("11:00:00")], state: "gone" },
])("the holder is $state when $when", ({ who = "runner@app-tf-runner", created, pod, namesakes = [], state }) => {
  const around = { isOwnRunner: (name) => name === "app-tf-runner", pod: () => pod, namesakes: () => namesakes };
  expect(holderOf(readLock(lockError(who, created)), around).state).toBe(state);
});
