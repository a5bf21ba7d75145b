import { expect, test } from "vitest";
import { publicPlan } from "@/lib/plan/public";
import { planOf, read, recorded, textUpdate } from "@/lib/plan/testing/plans";
import { planText } from "./plan-text";

const textOf = (input: string) => {
  const { body, verdict } = planText(publicPlan(read(input).plan));
  return { body: body.join("\n"), verdict: verdict.join("\n") };
};

test("every change of a large plan is printed, and none is folded", () => {
  const plan = planOf("size-1mb/tofu.txt.gz");
  const { body } = planText(publicPlan(plan));
  const titled = body.flatMap((line) => /^ {2}[A-Z]\w+ (\S+)/.exec(line)?.[1] ?? []);
  expect(titled).toEqual(plan.changes.map(({ address }) => address));
  expect(body.join("\n").length).toBeGreaterThan(500_000);
});

test("a line that was not understood is printed, and is in the verdict", () => {
  const { body, verdict } = textOf(textUpdate("      ?? what is this"));
  expect(body).toContain("?? what is this");
  expect(verdict).toMatch(/Verdict \(caution\)[^]*Has lines that were not understood/);
});

test("a plan that is cut short says so", () => {
  const whole = recorded("vault-policies/tofu.txt");
  expect(textOf(whole.slice(0, whole.indexOf("Plan:"))).verdict).toMatch(/Read so far[^]*danger[^]*INCOMPLETE/);
});
