import { expect, test } from "vitest";
import { read, recorded } from "@/lib/plan/testing/plans";
import { policyInput } from "./input";
import { absentPartIn } from "./sources";

function resourcesIn(module: any): any[] {
  const own = (module.resources ?? []).map((one: any) => ({ ...one, inside: module.address }));
  return [...own, ...(module.child_modules ?? []).flatMap(resourcesIn)];
}

test.each(["every-action/tofu.json", "every-action/terraform.json", "grafana-update/tofu.json"])(
  "what changes in %s looks to a policy as the tool printed it",
  (fixture) => {
    const original = JSON.parse(recorded(fixture));
    const input = JSON.parse(policyInput(read(recorded(fixture)).text));
    expect(input.resource_changes.length).toBeGreaterThan(1);
    for (const { address, index, change } of input.resource_changes) {
      const printed = original.resource_changes.find((one: any) => one.address === address);
      expect({ index, after: change.after }, address).toEqual({ index: printed.index, after: printed.change.after });
    }
    const changed = new Set(input.resource_changes.map(({ address }: any) => address));
    const planned = (plan: any) =>
      resourcesIn(plan.planned_values.root_module)
        .filter(({ address, values = {} }) => changed.has(address) && Object.keys(values).length > 0)
        .map(({ address, inside, type, values }) => [address, { inside, type, values }]);
    expect(Object.fromEntries(planned(input))).toEqual(Object.fromEntries(planned(original)));
  },
);

test.each([
  ["x := input.configuration.root_module", "configuration"],
  ['x := input["prior_state"]', "prior_state"],
  ["import input as tfplan\nx := tfplan.variables.a", "variables"],
  ["import input.variables", "variables"],
  ["plan := input\nx := plan.configuration", "configuration"],
  ['x := object.get(input, ["variables", "a"], 1)', "variables"],
  ['x := ["#", input.variables]', "variables"],
  ["import input.plan as tfplan", "plan"],
  ["x := input.checks[_]", "checks"],
  ['x := sprintf("input.a is %v", [input, "b"])', null],
  ["# input.variables", null],
  ["r := input.resource_changes[_]\nx := r.configuration", null],
  ["x := r.change.after.input.variables", null],
])("%j reads %s", (rego, part) => expect(absentPartIn(rego)).toBe(part));
