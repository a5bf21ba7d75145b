import { expect, test } from "vitest";
import { APPROVER, codeOf, planText, stack } from "@/lib/approval/testing/stacks";
import { valueOf } from "@/lib/approval/testing/world";
import { GUARDED, guardedWorld, planJson } from "@/lib/guard/testing/world";

function storing(name: string, text: string, spec: object = {}) {
  return stack(name, {
    spec: { ...GUARDED, ...spec },
    changes: [{ message: "", code: codeOf(1), plan: { text, json: planJson(1) } }],
  });
}

test("a guarded plan's raw text and download are the stored text if it agrees, and else the JSON", async () => {
  const world = await guardedWorld([
    storing("same", planText(1)),
    storing("forged", planText(2)),
    storing("none", planText(1), { storeReadablePlan: undefined }),
  ]);
  const page = async (name: string) => valueOf(await world.services.review.text(APPROVER, world.plan(name), 1, 100));
  const download = async (name: string, reviewed = false) => {
    const file = valueOf(await world.services.review.download(APPROVER, world.plan(name), reviewed));
    return { ...file, text: await new Response(file.text).text() };
  };
  const settles = (name: string, problem: string | null) =>
    expect
      .poll(async () => (await page(name)).storedText, { timeout: 60_000 })
      .toEqual({ isAttached: !problem, problem });

  await settles("same", null);
  expect((await page("same")).lines).toContain("      ~ input = 0 -> 1");
  expect(await download("same")).toEqual({ name: expect.stringMatching(/\.txt$/), text: planText(1) });
  const reviewed = await world.context.plans.text(world.plan("same"));
  expect(await download("same", true)).toEqual({ name: expect.stringMatching(/\.json$/), text: reviewed });
  expect(JSON.parse(reviewed).resource_changes[0].change.after.input).toBe(1);

  await settles("forged", "The stored text doesn't say the same: terraform_data.pool differs.");
  await settles("none", "The controller stores a text only with storeReadablePlan: human in the stack's spec.");
  expect((await download("forged")).text).toBe(reviewed);
  expect((await page("forged")).lines[0]).toBe("{");
  expect((await world.approve("forged")).state).toBe("open");

  const [map] = (await world.storeOf("forged").list("ConfigMap")).filter((one) => one.metadata.name.includes("forged"));
  const annotations = { ...map!.metadata.annotations, savedPlan: "plan-main-0123456789" };
  await world.storeOf("forged").put({ ...map!, metadata: { ...map!.metadata, annotations } });
  await world.restart();
  await settles("forged", "The stored text has the name of another plan.");
  await settles("same", null);
});
