import { describe, expect, test } from "vitest";
import type { Plan } from "./model";
import { read, recorded, recordedFiles } from "./testing/plans";

interface Listed {
  address: string;
  action: string;
  deposed?: string;
}

const listed = (changes: Listed[]) => changes.map((c) => `${c.action} ${c.address} ${c.deposed ?? ""}`).sort();

describe.each(recordedFiles(/\/(tofu|terraform)\.(txt|json|terminal\.log)(\.gz)?$/))("%s", (path) => {
  test("gives its expected changes, whole, with no secret and nothing left unread", () => {
    const expected = JSON.parse(recorded(path.replace(/\..*/, ".expected.json"))) as Plan;
    const { plan, text } = read(recorded(path));

    expect(plan.problems).toEqual([]);
    expect(plan.summary).toEqual(expected.summary);
    expect(listed(plan.changes)).toEqual(listed(expected.changes));
    expect(plan.unparsed).toEqual([]);
    const stored = JSON.stringify(plan);
    expect(stored.includes('"kind":"unparsed"')).toBe(false);
    expect((stored + text).match(/CANARY.{0,20}/)?.[0]).toBeUndefined();
  });

  test("reads the same from its masked text", () => {
    const { plan, text } = read(recorded(path));
    const again = read(text).plan;
    expect(again.digest).toBe(plan.digest);
    expect(again.warnings).toEqual(plan.warnings);
  });
});
