import { expect, test } from "vitest";
import { type MatrixQuery, matrixOf as matrixWith } from "./matrix";
import { rawStack, stackOf } from "./testing/fleet";
import { appliedStatus, condition } from "./testing/objects";

const matrixOf = (stacks, query: MatrixQuery, unchanged?) =>
  matrixWith(stacks, query, { stateOf: ({ phase }) => phase, lastUnchanged: () => unchanged });
const at = (branch, digit) => `${branch}@sha1:${digit.repeat(40)}`;
const applied = (cluster, revision, more = {}, name = "app") =>
  stackOf(rawStack(name, {}, { ...appliedStatus(), lastAppliedRevision: revision, ...more }), cluster);
const planned = (reason) => ({
  conditions: [condition("Plan", "False", reason)],
  lastPlannedRevision: at("main", "2"),
});

test("one commit on two branches is one revision, and the commonest is the first group", () => {
  const [row] = matrixOf(
    [applied("a", at("main", "1")), applied("b", at("main", "2")), applied("c", at("next", "2")), applied("d", "")],
    { page: 1 },
  ).items;
  expect(row).toMatchObject({ differs: true, cells: [{ group: 1 }, { group: 0 }, { group: 0 }, { group: null }] });
});

test("a revision without changes is in place, and one that a webhook refused is not", () => {
  const stacks = [
    applied("a", at("main", "1"), planned("TerraformPlannedNoChanges")),
    applied("b", at("main", "1"), planned("PostPlanningWebhookFailed")),
  ];
  expect(matrixOf(stacks, { page: 1 }).items[0]?.cells.map(({ revision }) => revision)).toEqual([
    at("main", "2"),
    at("main", "1"),
  ]);
});

test.each([
  ["after the last apply is still in place", "2026-01-01T11:00:00Z", "2"],
  ["before the last apply is not", "2026-01-01T09:00:00Z", "1"],
])("a revision that planned no changes %s", (_, time, digit) => {
  const matrix = matrixOf([applied("a", at("main", "1"))], { page: 1 }, { at: time, revision: at("main", "2") });
  expect(matrix.items[0]?.cells[0]?.revision).toBe(at("main", digit));
});

test("rows are filtered and paged, those in several clusters first", () => {
  const singles = Array.from({ length: 60 }, (_, n) => applied("a", at("main", "1"), {}, `a${n}`));
  const stacks = [...singles, applied("a", at("main", "1")), applied("b", at("main", "1"))];
  expect(matrixOf(stacks, { page: 1 }).items[0]?.name).toBe("app");
  expect(matrixOf(stacks, { page: 9 })).toMatchObject({ page: 2, pages: 2, total: 61, clusters: ["a"] });
  expect(matrixOf(stacks, { page: 1, show: "shared" }).total).toBe(1);
  expect(matrixOf(stacks, { page: 1, show: "differing" }).total).toBe(0);
});
