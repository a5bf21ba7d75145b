import { expect, test } from "vitest";
import { approverNames, isInProgress } from "./approval";

const person = (name: string) => ({ name, username: name.toLowerCase(), comment: null });
const consent = (...names: string[]) => ({ voters: names.map(person), override: null, automatic: null });

test.each([
  { given: "with no rule", consent: undefined, names: "Clicker" },
  { given: "on two votes", consent: consent("First", "Clicker"), names: "First, Clicker" },
  { given: "on votes that were enough without the click", consent: consent("First", "Second"), names: "First, Second" },
  { given: "by a rule, which has no voters", consent: consent(), names: "Clicker" },
])("an approval given $given is by $names", ({ consent, names }) => {
  expect(approverNames({ by: person("Clicker"), consent })).toBe(names);
});

test("a stalled or ended approval is not in progress, and neither is none", () => {
  const states = ["open", "merged", "synced", "applying", "stalled", "applied", "refused", "closed"] as const;
  expect(states.filter((state) => isInProgress({ state }))).toEqual(["open", "merged", "synced", "applying"]);
  expect(isInProgress(null)).toBe(false);
});
