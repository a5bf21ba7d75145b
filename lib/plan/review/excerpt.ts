import { cached } from "@/lib/cached";
import {
  isChanged,
  type Excerpt,
  type Gap,
  type NumberedRow,
  type Printout,
  type Row,
  type Span,
  UNKNOWN_TEXT,
} from "./row";
import { MOVED } from "./values";
import { withWordMarks } from "./words";

const CONTEXT = 2;
/** Folding fewer lines than this would save no room. */
const SMALLEST_GAP = 4;
const SMALLEST_UNREAD_GAP = 2;
const FIRST_ROWS = 400;
/** A change this short is shown whole. */
const SHORT = 24;
/** But not with more unchanged lines than this: a JSON plan has them all, and they would bury the change. */
const FEW_UNCHANGED = 10;
/** They say which object it is, so the tools print them even when unchanged. */
const NAMING = ["id = ", "name = "];

/** A row for each line: a run's stands once for each of its own. `numbered` gives the one line at an index. */
function byLine(printed: Row[]): { rows: Row[]; numbered: (row: Row, index: number) => NumberedRow } {
  const rows: Row[] = [];
  const starts = new Map<Row, number>();
  for (const row of printed) {
    if (row.run) starts.set(row, rows.length);
    for (let left = row.run ?? 1; left > 0; left--) rows.push(row);
  }
  const opened = new Map<Row, string[]>();
  function numbered(row: Row, index: number): NumberedRow {
    const { run, ...one } = row;
    const lines = run ? cached(opened, row, () => row.value.split("\n")) : undefined;
    return { ...one, value: lines?.[index - (starts.get(row) ?? 0)] ?? row.value, line: index + 1 };
  }
  return { rows, numbered };
}

/** The changed lines with their context, plus the lines asked for. Whatever is left out is counted in a gap. */
export function excerptOf({ rows: printed, gists, isRead = false }: Printout, asked: Span[] = []): Excerpt {
  const { rows, numbered } = byLine(printed);
  const shown = shownAtFirst(rows);
  const isUnread = ({ value, was }: Row): boolean => isRead && value === UNKNOWN_TEXT && was === undefined;
  if (isRead) for (const [index, row] of rows.entries()) if (isUnread(row)) shown[index] = 0;
  for (const [start, end] of asked) shown.fill(1, start - 1, end - 1);

  const parts: (NumberedRow | Gap)[] = [];
  let run: NumberedRow[] = [];
  const endRun = (): void => {
    for (const row of withWordMarks(run)) parts.push(row);
    run = [];
  };
  for (let start = 0, end = 0; start < rows.length; start = end) {
    while (end < rows.length && shown[end] === shown[start]) end++;
    const stretch = rows.slice(start, end);
    const areUnread = stretch.every(isUnread);
    if (shown[start] || stretch.length < (areUnread ? SMALLEST_UNREAD_GAP : SMALLEST_GAP)) {
      stretch.forEach((row, index) => run.push(numbered(row, start + index)));
    } else {
      endRun();
      const changed = stretch.filter(isChanged).length;
      parts.push({ from: start + 1, count: stretch.length, changed, ...(areUnread && { isUnread: true }) });
    }
  }
  endRun();
  return { parts, gists };
}

function shownAtFirst(rows: Row[]): Uint8Array {
  const shown = new Uint8Array(rows.length);
  if (rows.length <= SHORT && rows.filter(({ op }) => op === "same").length <= FEW_UNCHANGED) return shown.fill(1);
  // An import or a move changes nothing, and its attributes are all there is to see.
  if (!rows.some(isChanged)) return shown.fill(1, 0, SHORT);

  rows.forEach((row, index) => {
    if (row.depth === 0 && NAMING.includes(row.label)) shown[index] = 1;
    if (row.note?.includes(MOVED)) shown.fill(1, index, index + 1 + (row.bracket ? CONTEXT : 0));
    if (!isChanged(row) || row.bulk) return;
    const context = row.bracket ? 0 : CONTEXT;
    shown.fill(1, Math.max(0, index - context), index + context + 1);
  });
  let budget = FIRST_ROWS;
  rows.forEach((row, index) => {
    if (row.bulk || (shown[index] && budget-- <= 0)) shown[index] = 0;
    if (row.forces || row.op === "unparsed") shown[index] = 1;
  });
  return shown;
}
