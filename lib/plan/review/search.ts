import type { Entry } from "./entry";
import { contentOf, type Row, type Span } from "./row";

/** The most line numbers that a search gives for one entry, and in all. Counts are always whole. */
const LINES_PER_ENTRY = 200;
const LINES_IN_ALL = 10_000;

export interface Hit {
  anchor: string;
  /** Matching lines, the heading among them. */
  count: number;
  /** The first of them; 0 is the heading. */
  lines: number[];
}

/** Lower case, of the same length as the text, so that a position in one is a position in the other. */
function folded(text: string): string {
  return text.replaceAll("İ", "i").toLowerCase().replaceAll("ς", "σ");
}

/** The text to search: the entry's heading, then a line for each row. */
export function searchableText(entry: Entry, rows: Row[]): string {
  const lines = [[entry.address, ...entry.notes].join(" "), ...rows.map(contentOf)];
  return folded(lines.map((line) => (line.includes("\n") ? line.replaceAll("\n", " ") : line)).join("\n"));
}

/** Plain text, in any case. A quote or a backslash also finds its escaped form, as strings are printed. */
function needlesOf(query: string): string[] {
  const needle = folded(query);
  return needle === "" || needle.includes("\n") ? [] : [...new Set([needle, needle.replace(/["\\]/g, "\\$&")])];
}

export function search(texts: ReadonlyMap<string, string>, query: string): Hit[] {
  const needles = needlesOf(query);
  const hits: Hit[] = [];
  let room = LINES_IN_ALL;
  for (const [anchor, text] of texts) {
    const all = [...new Set(needles.flatMap((needle) => linesWith(text, needle)))].sort((a, b) => a - b);
    if (all.length === 0) continue;
    const lines = all.slice(0, Math.max(1, Math.min(LINES_PER_ENTRY, room)));
    room -= lines.length;
    hits.push({ anchor, count: all.length, lines });
  }
  return hits;
}

function linesWith(text: string, needle: string): number[] {
  const lines: number[] = [];
  let line = 0;
  let end = text.indexOf("\n");
  for (let at = text.indexOf(needle); at !== -1; at = end === -1 ? -1 : text.indexOf(needle, end)) {
    for (; end !== -1 && end < at; line++) end = text.indexOf("\n", end + 1);
    lines.push(line);
  }
  return lines;
}

export function matchesIn(text: string, query: string): Span[] {
  const needles = needlesOf(query);
  const haystack = needles.length > 0 ? folded(text) : "";
  const spans: Span[] = [];
  for (const needle of needles) {
    for (let at = haystack.indexOf(needle); at !== -1 && spans.length < LINES_PER_ENTRY;) {
      spans.push([at, at + needle.length]);
      at = haystack.indexOf(needle, at + needle.length);
    }
  }
  return spans;
}
