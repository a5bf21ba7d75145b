import { expect, test } from "vitest";
import { APPROVER, codeOf, stack } from "@/lib/approval/testing/stacks";
import { valueOf } from "@/lib/approval/testing/world";
import { sealOf } from "@/lib/guard/seal";
import { GUARDED, guardedWorld } from "@/lib/guard/testing/world";
import { unshownIn } from "@/lib/guard/unshown";
import { NO_FILTERS } from "@/lib/plan/review/filters";
import { recordedEntries } from "@/lib/plan/review/testing/plans";
import { recorded } from "@/lib/plan/testing/plans";
import { parseJson } from "@/lib/syntax/json";
import { sealedEntries, withSealedMarks } from "./sealed-marks";

test.each(["every-action", "deposed", "invoke", "text-traps"])("each change of %s has its part of the seal", (name) => {
  const plan = parseJson(recorded(`${name}/terraform.json`)).value;
  const { parts } = sealOf(plan, unshownIn(plan, undefined), { cluster: "prod", uid: "1" }, "key");
  const entries = recordedEntries(`${name}/terraform.json`).filter(({ section }) => section !== "outside");
  expect([...sealedEntries(entries, parts).keys()]).toEqual(entries.map(({ anchor }) => anchor));
});

test("a change that is not among the parts stays viewed only under the same seal", () => {
  const entries = recordedEntries("secrets/tofu.json");
  const markUnder = (seal: string) => withSealedMarks(entries, new Map(), seal, "approver")[0]?.mark;
  expect(markUnder("v1-a")).toBe(markUnder("v1-a"));
  expect(markUnder("v1-a")).not.toBe(markUnder("v1-b"));
});

test("a new key is not taken for a changed secret", async () => {
  const plan = { text: "Not read", json: recorded("secrets/tofu.json") };
  const world = await guardedWorld([
    stack("app", { spec: GUARDED, changes: [{ message: "", code: codeOf(1), plan }] }),
  ]);
  const open = async (id: string) => valueOf(await world.services.review.view(APPROVER, id, NO_FILTERS));
  await open(world.plan("app"));
  const { planId } = await world.approveAndMerge("app");
  world.context.guarding.config!.sealKey = "another key, which is as long as it must be";
  await world.released(planId);

  const refusal = (await world.guardOf(planId)).refusal!;
  expect(refusal).toMatchObject({ cause: "differs", looksAlike: true, addresses: [] });
  expect(refusal.planId).not.toBe(planId);
  const { entries } = await open(refusal.planId);
  expect(new Set(entries!.map(({ since }) => since))).toEqual(new Set([undefined]));
});
