import fc from "fast-check";
import { expect, test } from "vitest";
import { familiesOf } from "./alike";

test("the same changes form a group, and kin of kin a family, largest first", () => {
  const plans = [
    { id: "alone", changes: "x", kinship: ["db"] },
    { id: "odd", changes: "b", kinship: ["web"] },
    { id: "first", changes: "a", kinship: ["web"] },
    { id: "second", changes: "a", kinship: ["api"] },
    { id: "far", changes: "c", kinship: ["api"] },
  ];
  const ids = familiesOf(plans).map((family) => family.map((group) => group.map(({ id }) => id)));
  expect(ids).toEqual([[["first", "second"], ["odd"], ["far"]], [["alone"]]]);
});

test("every plan is in one group, which has all the plans with its changes and no other", () => {
  const word = fc.constantFrom("a", "b", "c", "d", "e", "f");
  const plan = fc.record({ changes: word, kinship: fc.array(word, { maxLength: 2 }) });
  const property = fc.property(fc.array(plan, { maxLength: 12 }), (plans) => {
    const families = familiesOf(plans);
    expect(families.flat(2)).toHaveLength(plans.length);
    for (const group of families.flat()) expect(group).toEqual(plans.filter((one) => one.changes === group[0].changes));
    const kin = families.flatMap((family) => [...new Set(family.flat().flatMap((one) => one.kinship))]);
    expect(new Set(kin).size).toBe(kin.length);
  });
  fc.assert(property, { seed: 1 });
});
