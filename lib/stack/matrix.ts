import { z } from "zod";
import { groupBy } from "@/lib/group-by";
import { numberedPage, type NumberedPage, pageNumber, placeMatcher, placeQuery } from "./filter";
import type { Stack } from "./stack";
import type { State } from "./state";

export const matrixQuery = placeQuery.omit({ cluster: true }).extend({
  show: z.enum(["shared", "differing"]).optional(),
  page: pageNumber,
});
export type MatrixQuery = z.output<typeof matrixQuery>;

export interface MatrixCell {
  cluster: string;
  state: State;
  /** Null if it has never been applied. */
  revision: string | null;
  /** The revision of the plan that waits. */
  next: string | null;
  /** Cells of a row with one number hold the same commit or digest. 0 is the commonest. */
  group: number | null;
}

export interface MatrixRow {
  namespace: string;
  name: string;
  cells: MatrixCell[];
  differs: boolean;
}

export interface Matrix extends NumberedPage<MatrixRow> {
  clusters: string[];
}

/** What the stacks' objects don't tell. */
export interface MatrixFacts {
  stateOf(stack: Stack): State;
  /** The status forgets a pass that found nothing to change as soon as the next plan is made. */
  lastUnchanged(stack: Stack): { at: string; revision: string | null } | undefined;
}

/** The newest that was reconciled. One that plans no changes is never applied, and yet the stack is at it. */
function revisionInPlace(stack: Stack, { lastUnchanged }: MatrixFacts): string | null {
  const { unchangedRevision, appliedRevision, lastApply } = stack;
  if (unchangedRevision !== null) return unchangedRevision;
  const unchanged = lastUnchanged(stack);
  const isNewer = unchanged && !(lastApply?.succeeded && lastApply.at >= unchanged.at);
  return (isNewer && unchanged.revision) || appliedRevision;
}

/** Without the branch or tag, as clusters may follow different ones to the same commit. */
function contentOf(stack: Stack, facts: MatrixFacts): string | null {
  const revision = revisionInPlace(stack, facts);
  return revision && revision.slice(Math.max(revision.lastIndexOf(":"), revision.lastIndexOf("/")) + 1);
}

function differs(stacks: Stack[], facts: MatrixFacts): boolean {
  return stacks.length > 1 && new Set(stacks.map((stack) => contentOf(stack, facts))).size > 1;
}

function rowOf([id, stacks]: [string, Stack[]], facts: MatrixFacts): MatrixRow {
  const [namespace = "", name = ""] = id.split("/");
  const contents = stacks.map((stack) => contentOf(stack, facts));
  const countOf = (content: string): number => contents.filter((other) => other === content).length;
  const groups = [...new Set(contents.flatMap((content) => content ?? []))].sort((a, b) => countOf(b) - countOf(a));
  const cells = stacks.map((stack) => {
    const content = contentOf(stack, facts);
    return {
      cluster: stack.cluster,
      state: facts.stateOf(stack),
      revision: revisionInPlace(stack, facts),
      next: stack.pendingPlan === null ? null : stack.plannedRevision,
      group: content === null ? null : groups.indexOf(content),
    };
  });
  return { namespace, name, cells, differs: differs(stacks, facts) };
}

/** Stacks of one namespace and name are one row. Those in several clusters come first. */
export function matrixOf(stacks: readonly Stack[], query: MatrixQuery, facts: MatrixFacts): Matrix {
  const idOf = ({ namespace, name }: Stack): string => `${namespace}/${name}`;
  const byName = groupBy(stacks.filter(placeMatcher(query, idOf)), idOf);
  const isWanted = (row: Stack[]): boolean =>
    query.show === "differing" ? differs(row, facts) : query.show === undefined || row.length > 1;
  const rows = [...byName]
    .filter(([, row]) => isWanted(row))
    .sort(([a, first], [b, second]) => Number(second.length > 1) - Number(first.length > 1) || (a < b ? -1 : 1));
  const page = numberedPage(rows, query.page);
  const items = page.items.map((row) => rowOf(row, facts));
  return {
    ...page,
    items,
    clusters: [...new Set(items.flatMap(({ cells }) => cells.map(({ cluster }) => cluster)))].sort(),
  };
}
