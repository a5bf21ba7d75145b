import { expect, test } from "vitest";
import { stateOf, statusOf } from "./state";
import { notReady } from "./testing/fleet";
import { PLAN, stack } from "./testing/objects";
import { appliedOnResume } from "./warnings";

const known = (observed: any, failure: any = null) => ({ observed: () => observed, failure: () => failure });

test("a plan that is still being read is not said to wait, whatever was decided", () => {
  const decided = { isApproved: () => true, isRejected: () => true };
  expect(stateOf(stack(), known({ state: "reading" }), decided)).toBe("planning");
});

test("what a webhook stopped is failed, though the controller then calls it drift", () => {
  const drifted = stack({ status: notReady("DriftDetected") });
  const failure = {
    uid: drifted.uid,
    reason: "PostPlanningWebhookFailed",
    summary: "Stopped",
    startedAt: "2026-01-01",
  };
  expect(statusOf(drifted, known(null, failure))).toEqual({
    phase: "failed",
    reason: failure.reason,
    message: "Stopped",
  });
  expect(statusOf(drifted, known(null, { ...failure, uid: "an earlier object" })).phase).toBe("drifted");
});

test.each([
  ["nothing approved", {}, false, false, null],
  ["our approval", { approvePlan: PLAN }, true, true, `Resuming applies the approved plan ${PLAN}.`],
  ["our approval on its way", {}, true, true, `Resuming applies the approved plan ${PLAN}.`],
  ["an approval by hand", { approvePlan: PLAN }, false, false, `Resuming applies ${PLAN}, since`],
  ["the same under the guard", { approvePlan: PLAN }, false, true, null],
  ["a spent approval", { approvePlan: "plan-main-0123456789" }, false, false, "Resuming applies any plan at that"],
  ["auto", { approvePlan: "auto" }, false, true, "with no approval"],
  ["force", { force: true }, false, false, "with no approval"],
  ["auto that only plans", { approvePlan: "auto", planOnly: true }, false, false, null],
])("resuming with %s", (_, spec, isApproved, isProtected, words) => {
  const said = appliedOnResume(stack({ spec: { ...spec, suspend: true } }), isApproved, isProtected);
  expect(said).toEqual(words && expect.stringContaining(words));
});
