/** `unsure`: the text shows one side only. `hidden`: the tool's own note on what it leaves out. */
export type RowOp = "add" | "remove" | "change" | "same" | "unsure" | "hidden" | "unparsed";

/** From `start` up to, but without, `end`. */
export type Span = [start: number, end: number];

export interface Ends {
  start: string;
  /** How many characters. */
  between: number;
  end: string;
}

/** A stretch of a line that is drawn in one way. */
export interface Piece {
  text: string;
  differs: boolean;
  found: boolean;
  /** In place of a `text` that was not sent. */
  ends?: Ends;
}

/** One printed line of a change. */
export interface Row {
  op: RowOp;
  depth: number;
  /** The key and its `=` or `:`; empty for a list item or a line of text. */
  label: string;
  value: string;
  /** The old value, where a value changes. */
  was?: string;
  /** The words that differ, in `value` and in `was`. */
  marks?: Span[];
  wasMarks?: Span[];
  forces?: true;
  note?: string;
  bracket?: "open" | "close";
  /** A line of a document, as it came. */
  verbatim?: true;
  /** Set if `value` is a run of this many lines. An excerpt has each by itself. */
  run?: number;
  /** Part of an old value that is only replaced by one known after apply. */
  outdated?: true;
  /** Deep in a long document that is added or removed whole. */
  bulk?: true;
}

export interface NumberedRow extends Row {
  /** From 1. */
  line: number;
  /** Set where `value`, or `was`, is too long to be sent whole unless its line is asked for. */
  pieces?: Piece[];
  wasPieces?: Piece[];
}

/** Lines that are folded away. */
export interface Gap {
  from: number;
  count: number;
  /** How many of them are not unchanged. */
  changed: number;
  /** They are all values that a data source has yet to read. */
  isUnread?: true;
}

export interface GistItem {
  op: "add" | "remove" | "change" | "unsure";
  subject: string;
  detail?: string;
  gains?: string[];
  loses?: string[];
  line?: number;
}

/** What a change to a document comes to, in the document's own terms. */
export interface Gist {
  kind: "dashboard" | "policy" | "yaml";
  attribute: string;
  items: GistItem[];
  /** What the plan's text leaves unsaid. */
  caveat?: string;
}

export interface Printout {
  rows: Row[];
  gists: Gist[];
  /** It is of a data source, whose results are all unknown until the apply. */
  isRead?: boolean;
}

/** What a page shows of one change. The parts cover every line, in order. */
export interface Excerpt {
  parts: (NumberedRow | Gap)[];
  gists: Gist[];
}

export const UNKNOWN_TEXT = "(known after apply)";

export function isGap(part: object): part is Gap {
  return "count" in part;
}

export function isChanged(row: Row): boolean {
  return row.op !== "same" && row.op !== "hidden";
}

const SIGNS: Record<RowOp, string> = {
  add: "+",
  remove: "-",
  change: "~",
  unsure: "?",
  unparsed: "!",
  same: " ",
  hidden: " ",
};

export function signOf(row: Row): string {
  return row.op === "change" && row.bracket === "close" && row.was === undefined ? " " : SIGNS[row.op];
}

/** The row without its sign and indent. */
export function contentOf(row: Row): string {
  const was = row.was === undefined ? "" : `${row.was} -> `;
  const forces = row.forces ? " # forces replacement" : "";
  return `${row.label}${was}${row.value}${forces}${row.note ? ` # ${row.note}` : ""}`;
}

export function plainText(row: Row): string {
  const margin = `${signOf(row)} ${"  ".repeat(row.depth)}`;
  return margin + (row.run ? row.value.split("\n").join(`\n${margin}`) : contentOf(row));
}
