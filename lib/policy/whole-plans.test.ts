import { expect, test } from "vitest";
import { type JsonRange, openJson } from "@/lib/syntax/json";
import { policyOf } from "./testing/policies";
import { wholeJson } from "./whole-json";
import { versionOf, WholePlans } from "./whole-plans";

const stack = { cluster: "prod", namespace: "apps", name: "app" };
const facts: any = { format: "json", contentHash: "1" };

async function held(json: string, match: object = {}) {
  const plans = new WholePlans([policyOf("opa", "policy", { match })]);
  plans.hold(stack, facts, plans.wants(stack) ? wholeJson(openJson(Buffer.from(json)).value as JsonRange) : undefined);
  expect(plans.get(stack, versionOf({ ...facts, latestHash: "2" }))).toBeUndefined();
  return plans.get(stack, versionOf(facts))?.json();
}

test("a deletion gets back the null that the controller leaves out", async () => {
  expect(await held('{"resource_changes":[{"change":{}}]}')).toBe('{"resource_changes":[{"change":{"after":null}}]}');
  const plan = (after: string) =>
    `{"resource_drift":[{"change":{${after}"before":"é"}}],"resource_changes":[{"change":{"after":1}},{"change":{${after}"n":1e999}}]}`;
  expect(await held(plan(""))).toBe(plan('"after":null,'));
});

test("a plan is held only if a policy may come to select its stack", async () => {
  expect(await held("{}", { labels: { tier: "critical" } })).toBe("{}");
  expect(await held("{}", { namespaces: ["other"] })).toBeUndefined();
});
