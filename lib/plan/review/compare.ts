import { verbOf, type Entry } from "./entry";
import { verbatimRow } from "./print";
import { plainText, type Row } from "./row";
import { diffRuns, linesIn, runsOf } from "@/lib/syntax/runs";

export interface Comparison {
  /** What is new or differs, in the later plan's order, and then what is gone. */
  entries: Entry[];
  /** How many entries are the same in both. */
  same: number;
  /** By anchor, each entry that differs, as the two plans have it. */
  pairs: Map<string, [earlier: Entry, later: Entry]>;
}

export function compareEntries(earlier: Entry[], later: Entry[]): Comparison {
  const unmatched = new Map<string, Entry>();
  for (const entry of earlier) unmatched.set(entry.anchor, entry);
  const entries: Entry[] = [];
  const pairs: Comparison["pairs"] = new Map();
  for (const entry of later) {
    const was = unmatched.get(entry.anchor);
    unmatched.delete(entry.anchor);
    if (!was) entries.push({ ...entry, since: "new" });
    if (!was || was.mark === entry.mark) continue;
    pairs.set(entry.anchor, [was, entry]);
    const notes = was.action === entry.action ? entry.notes : [`was: ${verbOf(was).toLowerCase()}`, ...entry.notes];
    // Two changes that are alike now may have differed before, so they fold only if they were alike then too.
    entries.push({ ...entry, since: "differs", notes, likeness: entry.likeness + was.likeness });
  }
  const same = later.length - entries.length;
  for (const entry of unmatched.values()) entries.push({ ...entry, since: "gone" });
  return { entries, same, pairs };
}

/** The later plan's entries, each saying whether it is new or differs. */
export function markedSince(earlier: Entry[], later: Entry[]): Entry[] {
  const marks = new Map(earlier.map((entry) => [entry.anchor, entry.mark]));
  return later.map((entry) => {
    const mark = marks.get(entry.anchor);
    return mark === entry.mark ? entry : { ...entry, since: mark === undefined ? "new" : "differs" };
  });
}

export interface Printed {
  entry: Entry;
  rows: Row[];
}

/** A line feed would make a run of it. */
const inOneLine = (text: string): string => text.replaceAll("\n", " ");

const headingOf = (entry: Entry): string => inOneLine(`# ${[verbOf(entry), ...entry.notes].join("; ")}`);

/** A diff of two plans' lines for one address. Each line keeps its own plan's sign. */
export function diffRows(earlier: Printed, later: Printed): Row[] {
  const textOf = (row: Row): { text: string } => ({ text: row.run ? plainText(row) : inOneLine(plainText(row)) });
  const linesOf = ({ entry, rows }: Printed): string[] => linesIn([{ text: headingOf(entry) }, ...rows.map(textOf)]);
  return diffRuns(linesOf(earlier), linesOf(later)).map((line) => verbatimRow(line, 0));
}

interface Searchable {
  entry: Entry;
  text: string;
}

/** The lines of `diffRows` to search, from each side's `searchableText`. Empty if neither side `isWanted`. */
export function diffTexts(earlier: Searchable, later: Searchable, isWanted: (text: string) => boolean): string {
  const whole = ({ entry, text }: Searchable): string => headingOf(entry) + (text && `\n${text}`);
  const [before, after] = [whole(earlier), whole(later)];
  if (!isWanted(before) && !isWanted(after)) return "";
  const lines = diffRuns(linesIn(runsOf(before, "same")), linesIn(runsOf(after, "same")));
  return lines.map(({ text }) => text).join("\n");
}
