import type { Entry } from "./entry";
import { MAX_QUERY_LENGTH } from "./filters";
import { contentOf, plainText, type Row, type Span } from "./row";

/** The most line numbers that a search gives for one entry, and in all. Counts are always whole. */
const LINES_PER_ENTRY = 200;
export const LINES_IN_ALL = 10_000;

export interface Hit {
  anchor: string;
  /** Matching lines, the heading among them. */
  count: number;
  /** The first of them; 0 is the heading. */
  lines: number[];
}

/** These three divide the text that is searched, so a line's own are written as the page shows a control. */
function inOneLine(text: string): string {
  return text.replace(/[\n\f\r]/g, (control) => `U+000${control.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** A changed value also reads as its key and the new value alone, as it does side by side. */
export function searchableLine(row: Row): string {
  if (row.run) return plainText(row).split("\n").map(inOneLine).join("\n");
  const line = inOneLine(plainText(row));
  if (row.was === undefined || row.label === "") return line;
  return `${line}\r${inOneLine(contentOf({ ...row, was: undefined, value: row.value.slice(0, 2 * MAX_QUERY_LENGTH) }))}`;
}

export function searchableText(rows: Row[]): string {
  return rows.map(searchableLine).join("\n");
}

function headingOf({ address, notes, findings = [] }: Entry): string {
  if (notes.length + findings.length === 0) return address;
  return [address, ...findings.map(({ text }) => text), notes.join(" · ")].join(" ");
}

/** `textOf` gives an entry's `searchableText`. */
export function search(entries: Entry[], textOf: (entry: Entry) => string, pattern: RegExp): Hit[] {
  const hits: Hit[] = [];
  let room = LINES_IN_ALL;
  for (const entry of entries) {
    const all = linesWith(textOf(entry), pattern);
    if (holds(headingOf(entry), pattern)) all.unshift(0);
    if (all.length === 0) continue;
    const lines = all.slice(0, Math.max(1, Math.min(LINES_PER_ENTRY, room)));
    room -= lines.length;
    hits.push({ anchor: entry.anchor, count: all.length, lines });
  }
  return hits;
}

export function holds(text: string, pattern: RegExp): boolean {
  return text.search(pattern) !== -1;
}

/** The numbers of the lines that match, from 1. */
export function linesWith(text: string, pattern: RegExp): number[] {
  const lines: number[] = [];
  let [line, end] = [0, -1];
  pattern.lastIndex = 0;
  for (let match; (match = pattern.exec(text)); pattern.lastIndex = end + 1) {
    for (; end < match.index; line++) end = (text.indexOf("\n", end + 1) + 1 || text.length + 1) - 1;
    lines.push(line);
  }
  return lines;
}

export function matchesIn(text: string, pattern: RegExp | null): Span[] {
  const spans: Span[] = [];
  for (const match of pattern ? text.matchAll(pattern) : []) {
    if (spans.push([match.index, match.index + match[0].length]) === LINES_PER_ENTRY) break;
  }
  return spans;
}
