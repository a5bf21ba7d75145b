import { MAX_DEPTH } from "@/lib/syntax/limits";
import { PLACEHOLDER } from "@/lib/mask/rules";
import type { Diff, GroupDiff, HiddenDiff, Scalar, TextDiff, TextLine } from "../model";
import type { KeyedDiff } from "@/lib/plan/review/values";
import { endOfQuoted, unquote } from "@/lib/syntax/quoted";
import { asRuns } from "@/lib/syntax/runs";
import { endOfValue, isClosing, labelOf, lineOf, skipSpaces, type Label, type Line, type Op } from "@/lib/syntax/line";

/** Indexes of lines. `end` is past the last. */
export interface LineRange {
  start: number;
  end: number;
}

export interface Cursor {
  lines: string[];
  /** The next line to read. */
  at: number;
  /** Set when a value ends without its closing line. */
  cut: boolean;
  /** What each line met so far is. A large plan is mostly the same few lines, which are then read only once. */
  known: Map<string, KnownLine>;
  /** If given, it is told where each entry stands. Repeated entries, and all lines, are then objects of their own. */
  ranges?: Map<Diff, LineRange>;
}

interface KnownLine extends Line {
  closes: boolean;
  label?: Label;
  /** The last entry that started with this line. Where the same lines come again, they share its one object. */
  last?: { start: number; length: number; depth: number; diff: Diff };
}

/** One side of `old -> new`. */
type Side = Scalar | TextDiff | GroupDiff;

/** An attribute or item being read: what is left of its current line, and the remarks met so far. */
interface Entry {
  cursor: Cursor;
  column: number;
  depth: number;
  key: string | null;
  isBlock: boolean;
  rest: string;
  forces: boolean;
  notes: string[];
}

interface Brackets {
  open: string;
  close: string;
  kind: GroupDiff["kind"];
}

const MAX_KNOWN_LINES = 2000;
const UNKNOWN: Scalar = { type: "unknown" };
const SENSITIVE: Scalar = { type: "sensitive" };
const PLAIN = /^(?:-?\d[\d.e+-]*|true|false|null|\([a-z ,-]+\)|\(sensitive value \d+\))/;
const REMARK = /^ # (forces replacement|whitespace changes force replacement|whitespace changes)/;
const HIDDEN = /^# \((\d+) unchanged (attribute|element|block)s? hidden\) *$/;
/** Only empty documents fit on the line of their `jsonencode(`. */
const EMPTY_DOCUMENTS = /^(\{\}|\[\])(?: -> (\{\}|\[\]))?\)/;
const SENSITIVE_BLOCK =
  "# At least one attribute in this block is (or was) sensitive, # so its contents will not be displayed.";
const BRACKETS = new Map<string, Brackets>([
  ["{", { open: "{", close: "}", kind: "object" }],
  ["[", { open: "[", close: "]", kind: "list" }],
  ["j", { open: "jsonencode(", close: ")", kind: "json" }],
]);

function lineAt({ lines, at, known }: Cursor): KnownLine {
  const text = lines[at] ?? "";
  let line = known.get(text);
  if (line === undefined) {
    const parts = lineOf(text);
    const { indent, op, column } = parts;
    line = { text, indent, op, column, closes: isClosing(parts), label: undefined, last: undefined };
    // Starting afresh keeps the map small and quick, and the lines that do repeat are soon back in it.
    if (known.size === MAX_KNOWN_LINES) known.clear();
    known.set(text, line);
  }
  return line;
}

function take(entry: Entry, text: string): boolean {
  if (!entry.rest.startsWith(text)) return false;
  entry.rest = entry.rest.slice(text.length);
  return true;
}

function takeRemarks(entry: Entry): void {
  for (let remark; entry.rest !== "" && (remark = REMARK.exec(entry.rest)); take(entry, remark[0])) {
    if (remark[0].endsWith("replacement")) entry.forces = true;
    if (remark[0].includes("whitespace")) entry.notes.push("whitespace changes");
  }
}

function atLineEnd({ rest }: Entry): boolean {
  return skipSpaces(rest, 0) === rest.length;
}

/** Moves on to the line that closes the entry's value. */
function takeClosing(entry: Entry, close: string): void {
  const { cursor } = entry;
  const line = lineAt(cursor);
  const closes = line.op === "same" && line.column >= entry.column && line.text.startsWith(close, line.column);
  entry.rest = closes ? line.text.slice(line.column + close.length) : "";
  if (closes) cursor.at++;
  else cursor.cut = true;
}

function readScalar(entry: Entry): Scalar | null {
  const { rest } = entry;
  if (rest[0] === '"') {
    const end = endOfQuoted(rest, 0);
    if (end < 0) return null;
    entry.rest = rest.slice(end);
    return { type: "string", text: unquote(rest.slice(0, end)) };
  }
  const text = PLAIN.exec(rest)?.[0];
  if (text === undefined) return null;
  entry.rest = rest.slice(text.length);
  if (text === "(known after apply)") return UNKNOWN;
  const isSensitive = text === "(sensitive value)" || text === "(sensitive)" || PLACEHOLDER.test(text);
  return isSensitive ? SENSITIVE : { type: "literal", text };
}

/** A heredoc's lines can be anything, so only columns count: the marker's, the text's, and that of its own `EOT`. */
function readHeredoc(entry: Entry, op: Op): TextDiff {
  const { cursor, column } = entry;
  const lines: TextLine[] = [];
  const unmarked = op === "change" ? "same" : op;
  for (; cursor.at < cursor.lines.length; cursor.at++) {
    const text = cursor.lines[cursor.at] ?? "";
    const indent = skipSpaces(text, 0);
    const marker = indent === column + 2 && (text[indent + 1] ?? " ") === " " ? text[indent] : undefined;
    if (marker === "+" || marker === "-")
      lines.push({ op: marker === "+" ? "add" : "remove", text: text.slice(column + 4) });
    else if (indent >= column + 4 || indent === text.length) lines.push({ op: unmarked, text: text.slice(column + 4) });
    else break;
  }
  takeClosing(entry, "EOT");
  return { kind: "text", key: entry.key, op, lines: cursor.ranges ? lines : asRuns(lines) };
}

function readGroup(entry: Entry, op: Op, { close, kind }: Brackets): GroupDiff | null {
  const group: GroupDiff = { kind: entry.isBlock ? "block" : kind, key: entry.key, op, children: [] };
  if (take(entry, close)) return group;
  takeRemarks(entry);
  if (atLineEnd(entry)) {
    group.children = readEntries(entry.cursor, entry.column, entry.depth + 1);
    takeClosing(entry, close);
    return group;
  }
  const empty = kind === "json" ? EMPTY_DOCUMENTS.exec(entry.rest) : null;
  if (!empty) return null;
  take(entry, empty[0]);
  const root = (text: string | undefined, rootOp: Op): GroupDiff => {
    return { kind: text === "{}" ? "object" : "list", key: null, op: rootOp, children: [] };
  };
  group.children = empty[2] ? [root(empty[1], "remove"), root(empty[2], "add")] : [root(empty[1], "same")];
  return group;
}

function readSide(entry: Entry, op: Op): Side | null {
  let side: Side | null;
  if (take(entry, "<<-EOT")) {
    takeRemarks(entry);
    side = atLineEnd(entry) ? readHeredoc(entry, op) : null;
  } else {
    const brackets = BRACKETS.get(entry.rest.charAt(0));
    side = brackets && take(entry, brackets.open) ? readGroup(entry, op, brackets) : readScalar(entry);
  }
  takeRemarks(entry);
  return side;
}

/** The tools leave the markers off a heredoc's lines, and off a document's root, when the whole comes or goes. */
function markContent(side: TextDiff | GroupDiff, op: "add" | "remove"): void {
  if (side.kind === "text") for (const line of side.lines) line.op = line.op === "same" ? op : line.op;
  // The root may be shared with another place, so it is copied.
  else if (side.kind === "json")
    side.children = side.children.map((root) => ("op" in root && root.op === "same" ? { ...root, op } : root));
}

function whole(key: string | null, side: Side, op: Op): KeyedDiff {
  if ("type" in side)
    return op === "remove" ? { kind: "value", key, op, before: side } : { kind: "value", key, op, after: side };
  if (op === "add" || op === "remove") markContent(side, op);
  side.op = op;
  return side;
}

function oneSided(key: string | null, side: Side, op: Op): KeyedDiff[] | null {
  if (op !== "change" || !("type" in side)) return [whole(key, side, op)];
  if (side.type === "unknown") return [{ kind: "value", key, op, after: side }];
  const withheld = side.type === "sensitive" || (side.type === "literal" && side.text.startsWith("("));
  return withheld ? [{ kind: "value", key, op, before: side, after: side }] : null;
}

function twoSided(key: string | null, before: Side, after: Side, op: Op): KeyedDiff[] {
  if (!("type" in after)) return [whole(key, before, "remove"), whole(key, after, "add")];
  if (op === "remove" && after.type === "literal" && after.text === "null") return [whole(key, before, op)];
  if ("type" in before) return [{ kind: "value", key, op: "change", before, after }];
  markContent(before, "remove");
  return [{ ...before, op: "change", becomes: after }];
}

/** Null when the entry is in no form that we know. A change of type gives two diffs: the old value, and the new. */
function readEntry(cursor: Cursor, line: KnownLine, depth: number, notes: string[]): KeyedDiff[] | null {
  const { key, isBlock, valueAt } = (line.label ??= labelOf(line));
  const rest = line.text.slice(valueAt);
  const entry: Entry = { cursor, column: line.column, depth, key, isBlock, rest, forces: false, notes };
  cursor.at++;
  const first = readSide(entry, line.op);
  const second = first && take(entry, " -> ") ? readSide(entry, "add") : undefined;
  take(entry, ",");
  takeRemarks(entry);
  if (!first || second === null || !atLineEnd(entry)) return null;

  const shown = second ? twoSided(key, first, second, line.op) : oneSided(key, withheldBlock(first), line.op);
  for (const diff of shown ?? []) {
    if (entry.forces) diff.forcesReplacement = true;
    if (notes.length > 0) diff.notes = notes;
  }
  return shown;
}

/** A sensitive block holds two lines of comment in place of its attributes. */
function withheldBlock(side: Side): Side {
  const only = "children" in side && side.children.length === 1 ? side.children[0] : undefined;
  const withheld = only?.kind === "unparsed" && only.lines.map((line) => line.trim()).join(" ") === SENSITIVE_BLOCK;
  return withheld ? SENSITIVE : side;
}

function addUnparsed(diffs: Diff[], lines: string[]): void {
  const last = diffs.at(-1);
  if (last?.kind !== "unparsed") diffs.push({ kind: "unparsed", lines });
  else for (const line of lines) last.lines.push(line);
}

/** The two lines above an attribute or block whose sensitivity changes. */
function sensitivityNote({ lines, at }: Cursor): string | undefined {
  const [first, second] = [lines[at], lines[at + 1]].map((line) => /^ *# (.*)/.exec(line ?? "")?.[1]?.trimEnd());
  const follows = lineOf(lines[at + 2] ?? "").op !== "same";
  if (!follows || !first?.startsWith("Warning: this ") || !second?.includes("after applying this change."))
    return undefined;
  return `${first.slice("Warning: ".length)} ${second}`;
}

/** The entry at the cursor, if its lines were read before. Dashboards repeat whole blocks from panel to panel. */
function takeRepeat(cursor: Cursor, { last }: KnownLine, depth: number): Diff | null {
  if (last?.depth !== depth) return null;
  const { lines, at } = cursor;
  for (let offset = 1; offset < last.length; offset++)
    if (lines[at + offset] !== lines[last.start + offset]) return null;
  cursor.at += last.length;
  return last.diff;
}

/** Reads the entries that stand to the right of `parentColumn`, up to the line that closes them. */
export function readEntries(cursor: Cursor, parentColumn: number, depth = 0): Diff[] {
  const diffs: Diff[] = [];
  let notes: string[] = [];
  while (cursor.at < cursor.lines.length) {
    const start = cursor.at;
    const line = lineAt(cursor);
    if (line.indent === line.text.length) {
      cursor.at++;
      continue;
    }
    if (line.column <= parentColumn || line.closes) break;

    if (line.op === "same" && line.text[line.column] === "#") {
      const hidden = HIDDEN.exec(line.text.slice(line.column));
      const note = hidden ? undefined : sensitivityNote(cursor);
      if (hidden) diffs.push({ kind: "hidden", count: Number(hidden[1]), of: hidden[2] as HiddenDiff["of"] });
      else if (note) notes.push(note);
      else addUnparsed(diffs, [line.text]);
      cursor.at += note ? 2 : 1;
      continue;
    }

    const repeated = notes.length === 0 && takeRepeat(cursor, line, depth);
    if (repeated) {
      diffs.push(repeated);
      continue;
    }

    const shown = depth < MAX_DEPTH ? readEntry(cursor, line, depth, notes) : null;
    const only = shown?.length === 1 && notes.length === 0 && !cursor.cut ? shown[0] : undefined;
    if (cursor.ranges) {
      const range = { start, end: cursor.at };
      for (const diff of shown ?? []) cursor.ranges.set(diff, range);
    } else if (only) line.last = { start, length: cursor.at - start, depth, diff: only };
    if (shown) for (const diff of shown) diffs.push(diff);
    else {
      cursor.at = Math.max(cursor.at, endOfValue(cursor.lines, start));
      addUnparsed(diffs, cursor.lines.slice(start, cursor.at));
    }
    if (notes.length > 0) notes = [];
  }
  // A grown array keeps spare room, which for a plan's many small groups is most of its memory.
  return diffs.slice();
}
