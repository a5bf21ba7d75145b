import fc from "fast-check";
import { expect, test } from "vitest";
import { isGap, plainText, type Row } from "@/lib/plan/review/row";
import { recorded } from "@/lib/plan/testing/plans";
import { driftSummary, readDrift } from "./drift";
import { DRIFT } from "./testing/messages";

const rowsOf = ({ excerpt, whole }) => (whole ?? excerpt.parts).map((row: Row) => plainText(row));

test("reads the controller's report as changes", () => {
  const drift = readDrift(DRIFT, false);
  expect(drift).toMatchObject({ isCut: false, isPartlyRead: false });
  expect(drift.changes.map(({ entry }) => [entry.address, entry.action])).toEqual([["terraform_data.file", "replace"]]);
  expect(rowsOf(drift.changes[0]!)).toContain('~   outside = "a" -> "b"');
  expect(driftSummary(DRIFT, false)).toBe("terraform_data.file");
});

test("a stack with no plan file reports drift without a plan", () => {
  expect(readDrift("not available", false)).toEqual({ changes: [], isCut: false, isPartlyRead: true });
  expect(driftSummary("not available", false)).toBe("The controller doesn't say what drifted");
});

test("every folded line can be had", () => {
  const folded = readDrift(recorded("grafana-update/tofu.txt"), false).changes.filter(({ excerpt }) =>
    excerpt.parts.some(isGap),
  );
  expect(folded.length).toBeGreaterThan(0);
  for (const { whole } of folded) expect(whole?.some(isGap)).toBe(false);
});

test("wherever the report is cut, it shows the first changes, and never passes for all of them", () => {
  const text = recorded("every-action/tofu.txt");
  const deeds = (drift) => drift.changes.map(({ entry }) => entry.address);
  const all = deeds(readDrift(text, false));
  fc.assert(
    fc.property(fc.integer({ min: 1000, max: text.length - 1 }), (length) => {
      const cut = `${text.slice(0, length)}...`;
      const shown = deeds(readDrift(cut, true));
      expect(shown).toEqual(all.slice(0, Math.max(1, shown.length)));
      expect(driftSummary(cut, true)).toMatch(/and (at least \d+|maybe) more$/);
    }),
    { seed: 7, numRuns: 60 },
  );
});

test("half a value is not shown as a value", () => {
  const [change] = readDrift(`${DRIFT.slice(0, DRIFT.indexOf(' -> "b"'))}...`, true).changes;
  expect(rowsOf(change!).join("\n")).not.toContain("outside");
});
