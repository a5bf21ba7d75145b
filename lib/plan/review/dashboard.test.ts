import fc from "fast-check";
import { expect, test } from "vitest";
import { read, textUpdate } from "@/lib/plan/testing/plans";
import { readDashboard } from "./dashboard";
import { printAttributes } from "./print";
import { plainText } from "./row";
import { attributesOf, gistLines, printRecorded, printUpdate } from "./testing/plans";
import { childOf, isKeyed, memberOf, sideOf, type KeyedDiff, type Side, type Value } from "./values";

const CHECKOUT = 'grafana_dashboard.service["checkout.json"]';
const panel = (title: string, expr = title, more = {}) => ({ title, targets: [{ expr }], ...more });
const dashboard = (panels: object[], more = {}) => ({ config_json: JSON.stringify({ panels, ...more }) });

test.each(["tofu.json", "terraform.json"])("%s: panels are matched by title", (file) => {
  expect(gistLines(printRecorded(`grafana-update/${file}`, CHECKOUT))).toEqual([
    "change Errors (fieldConfig.defaults.thresholds.steps.value)",
    "add Latency p99 (µs)",
    "change CPU (targets.expr)",
    "remove Queue depth",
  ]);
});

test.each(["tofu.txt", "terraform.txt"])("%s: only what the text shows is claimed", (file) => {
  const printout = printRecorded(`grafana-update/${file}`, CHECKOUT);
  expect(gistLines(printout)).toEqual([
    "change A panel whose title the text hides (fieldConfig.defaults.thresholds.steps.value)",
    "add Latency p99 (µs)",
    "unsure Latency p50 (no difference in what the text shows)",
    "change CPU (targets.expr)",
    "remove Queue depth",
    "unsure Memory (no difference in what the text shows)",
  ]);
  expect(printout.gists[0]?.caveat).toContain("only what it shows");
  expect(printout.rows.map(plainText)).toContain('?         "x": (not in the text) -> 12');
});

test("each panel in the gist points at its own first line", () => {
  const { gists, rows } = printRecorded("grafana-update/tofu.json", CHECKOUT);
  expect(gists[0]?.items.map(({ line = 0 }) => rows[line - 1]?.note)).toEqual([
    "Errors",
    "Latency p99 (µs)",
    "CPU",
    "Queue depth",
  ]);
});

test.each([
  { name: "a new title", before: [panel("A", "q")], after: [panel("B", "q")], says: ["change B (was “A”)"] },
  { name: "another panel in its place", before: [panel("A")], after: [panel("B")], says: ["remove A", "add B"] },
  ...[undefined, [], [{ refId: "A" }]].flatMap((targets) => [
    {
      name: "another type with no queries",
      before: [{ title: "Notes", type: "text", targets }],
      after: [{ title: "Alerts", type: "alertlist", targets }],
      says: ["remove Notes", "add Alerts"],
    },
    {
      name: "the same type with no queries",
      before: [{ title: "Notes", type: "text", targets }],
      after: [{ title: "Help", type: "text", targets }],
      says: ["change Help (was “Notes”)"],
    },
  ]),
  {
    name: "a new order",
    before: [panel("A"), panel("B"), panel("C")],
    after: [panel("C"), panel("A"), panel("B")],
    says: ["change C (moved in the list)"],
  },
  {
    name: "two panels of one title",
    before: [panel("A", "1"), panel("A", "2")],
    after: [panel("A", "2")],
    says: ["remove A"],
  },
  {
    name: "a panel in a collapsed row",
    before: [panel("Row", "", { panels: [panel("A")] })],
    after: [panel("Row", "", { panels: [panel("New"), panel("A", "other")] })],
    says: ["add New", "change A (targets.expr)"],
  },
])("$name", ({ before, after, says }) => {
  expect(gistLines(printUpdate(dashboard(before), dashboard(after)))).toEqual(says);
});

test("a change outside the panels is named too", () => {
  const printout = printUpdate(dashboard([panel("A")], { refresh: "1m" }), dashboard([panel("A")], { refresh: "5s" }));
  expect(gistLines(printout)).toEqual(["change Dashboard settings (refresh)"]);
});

test("matching loses nothing: both sides keep their panels, and the new side its order", () => {
  const panels = fc.array(
    fc.record(
      {
        title: fc.constantFrom("A", "B", "C", ""),
        unit: fc.constantFrom("s", 1, null),
        targets: fc.array(fc.nat(2), { maxLength: 3 }),
      },
      { requiredKeys: [] },
    ),
    { maxLength: 6 },
  );
  const canonical = (value: Value): unknown => {
    if (!("members" in value)) return value;
    const members = value.members.map(({ key, value: member }) => JSON.stringify([key, canonical(member)]));
    return value.kind === "list" ? members : members.sort();
  };
  const panelsOn = (document: KeyedDiff, side: Side) => {
    const list = memberOf(sideOf(childOf(document, null) as KeyedDiff, side), "panels");
    return canonical(list as Value) as string[];
  };
  fc.assert(
    fc.property(panels, panels, (before, after) => {
      const document = attributesOf(dashboard(before, { version: 1 }), dashboard(after, { version: 2 })).find(
        isKeyed,
      ) as KeyedDiff;
      const matched = readDashboard(document)?.diff as KeyedDiff;
      expect(panelsOn(matched, "after")).toEqual(panelsOn(document, "after"));
      expect(panelsOn(matched, "before").sort()).toEqual(panelsOn(document, "before").sort());
    }),
    { seed: 3, numRuns: 400 },
  );
});

test("a count of hidden items takes no memory, and is printed as it came", () => {
  const body = `
      ~ config_json = jsonencode(
          ~ {
              ~ panels = [
                  ~ {
                      ~ targets = [
                            # (4000000000 unchanged elements hidden)
                          + 1,
                        ]
                      ~ title   = "A" -> "B"
                    },
                ]
            }
        )`;
  const { rows } = printAttributes(read(textUpdate(body)).plan.changes[0]?.attributes ?? []);
  expect(rows.filter(({ op }) => op === "hidden").map(({ value }) => value)).toEqual([
    "4,000,000,000 unchanged elements not in the text",
  ]);
});
