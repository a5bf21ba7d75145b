import { MAX_DEPTH } from "@/lib/syntax/limits";
import { endOfQuoted, unquote } from "@/lib/syntax/quoted";
import type { Field } from "../secrets/fields";
import { isClosing, labelOf, lineOf, skipSpaces, type Line } from "@/lib/syntax/line";
import { OUTSIDE_COLUMN } from "./attributes";

export type Side = "before" | "after";

/** A value as a plan's text prints it, and where. */
export interface Printed extends Omit<Field, "fields"> {
  form: "string" | "bare" | "withheld" | "heredoc" | "group";
  /** The only side that has it. */
  side: Side | undefined;
  line: number;
  /** Its place in that line. A group or a heredoc has only its opening there. */
  start: number;
  end: number;
  column: number;
  /** The index of its last line. */
  last: number;
  /** Whether that is the line that closes it. */
  isClosed: boolean;
  inDocument: boolean;
  children: Printed[];
  /** A heredoc's own lines. */
  lines: { index: number; side: Side | undefined; text: string }[];
}

/** A field on one side, with the value that it stands for. */
export interface PrintedField extends Field {
  printed: Printed;
  fields?: PrintedField[];
}

const ARROW = " -> ";
const OPENING = /(?:[{[]|jsonencode\(|<<-EOT)(?=(?: #[a-z ]{1,50})? *$)/y;
const WITHHELD = /\((?:[a-z ,-]+|sensitive value \d+)\)|null\b|\{\}|\[\]|jsonencode\([{}[\] >-]*\)/y;
const BARE = /-?\d[\d.e+-]*|true|false/y;
const HIDDEN = /^# \(\d+ unchanged /;
const SENSITIVE_BLOCK = "# At least one attribute in this block is (or was) sensitive";
const ONLY_SIDE = { add: "after", remove: "before", change: undefined, same: undefined } as const;

function lengthAt(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex - at : 0;
}

/** Every field is there from the start, since objects of one shape are much quicker to make and to read. */
function printedAt(key: string | null, line: number, column: number, side: Side | undefined): Printed {
  return {
    key,
    form: "group",
    side,
    line,
    start: column,
    end: column,
    column,
    last: line,
    text: undefined,
    isClosed: false,
    inDocument: false,
    isDocument: false,
    isMarked: false,
    isPartial: false,
    isOutdated: false,
    children: [],
    lines: [],
  };
}

/** Reads the value that starts at `value.start`, and says whether it goes on below. */
function readValue(value: Printed, text: string): boolean {
  const { start } = value;
  const opening = lengthAt(OPENING, text, start);
  const withheld = opening > 0 ? 0 : lengthAt(WITHHELD, text, start);
  const quoted = text[start] === '"' ? endOfQuoted(text, start) : -1;
  if (opening > 0) {
    value.form = text[start] === "<" ? "heredoc" : "group";
    value.end = start + opening;
    value.isDocument = text[start] === "j";
  } else if (withheld > 0) {
    value.form = "withheld";
    value.end = start + withheld;
    value.isMarked = text.startsWith("(sensitive", start);
  } else if (quoted > 0) {
    value.form = "string";
    value.end = quoted;
    value.text = unquote(text.slice(start, quoted));
  } else {
    // What can't be read, such as a string that is cut short, is one value up to the end of its line.
    value.form = "bare";
    value.end = start + (lengthAt(BARE, text, start) || text.length - start);
    value.text = text.slice(start, value.end);
  }
  return opening > 0;
}

function heredocLine({ text, indent }: Line, column: number): { side: Side | undefined; text: string } {
  const marker = indent === column + 2 && (text[indent + 1] ?? " ") === " " ? text[indent] : undefined;
  const side = marker === "+" ? "after" : marker === "-" ? "before" : undefined;
  return { side, text: text.slice(side ? column + 4 : Math.min(indent, column + 4)) };
}

/**
 * The values in the lines from `from` up to `to`. It goes by columns alone, so that it also works on text that is cut
 * short or that the parser can't read.
 */
export function readPrinted(lines: string[], from: number, to: number, key: string | null): Printed {
  const root = printedAt(key, from, -1, undefined);
  const open = [root];
  const top = (): Printed => open.at(-1) ?? root;

  /** Reads `old`, `old -> new`, or with an `earlier` value only ` -> new`. */
  function readSides(index: number, line: Line, at: number, name: string | null, earlier?: Printed): void {
    const parent = top();
    for (let [start, old] = [at, earlier]; start < line.text.length;) {
      if (old) {
        if (!line.text.startsWith(ARROW, start)) return;
        start += ARROW.length;
        Object.assign(old, { side: "before", isOutdated: line.text.startsWith("(known after apply)", start) });
      }
      const value = printedAt(name, index, line.column, old ? "after" : ONLY_SIDE[line.op]);
      value.start = start;
      value.inDocument = parent.inDocument || parent.isDocument === true;
      parent.children.push(value);
      if (readValue(value, line.text)) {
        open.splice(MAX_DEPTH * 2, 1);
        open.push(value);
        return;
      }
      [start, old] = [value.end, value];
    }
  }

  for (let index = from; index < to; index++) {
    const line = lineOf(lines[index] ?? "");
    const { text, indent, column } = line;
    const isEmpty = indent === text.length;
    if (top().form === "heredoc" && (isEmpty || indent > top().column)) {
      top().lines.push({ index, ...heredocLine(line, top().column) });
      top().last = index;
      continue;
    }
    if (isEmpty || column < OUTSIDE_COLUMN) continue;

    const closes = isClosing(line);
    while (top().column > column || (top().column === column && !closes)) open.pop();
    if (closes && top().column === column) {
      const closed = open.pop() ?? root;
      closed.last = index;
      closed.isClosed = true;
      readSides(index, line, column + (closed.form === "heredoc" ? "EOT".length : 1), closed.key, closed);
    } else if (text[column] === "#") {
      top().isPartial ||= HIDDEN.test(text.slice(column));
      top().isMarked ||= text.startsWith(SENSITIVE_BLOCK, column);
    } else if (!closes) {
      const { key: name, valueAt } = labelOf(line);
      readSides(index, line, skipSpaces(text, valueAt), name);
    }
  }
  // What the text breaks off in may have had anything more.
  const isCut = (value: Printed): boolean => value !== root || to === lines.length;
  for (const value of open.filter(isCut)) Object.assign(value, { isPartial: true, isOutdated: true });
  return root;
}

/** The index of a value's last line, also where it is not closed. */
export function lastLineOf(value: Printed): number {
  const child = value.isClosed ? undefined : value.children.at(-1);
  return child ? lastLineOf(child) : value.last;
}

export function isOn(side: Side): (part: { side: Side | undefined }) => boolean {
  return (part) => part.side === undefined || part.side === side;
}

export function sideOf(printed: Printed, side: Side): PrintedField {
  const { key, form, isMarked, isPartial, isDocument, isOutdated } = printed;
  const fields = form === "group" ? printed.children.filter(isOn(side)).map((child) => sideOf(child, side)) : undefined;
  const lines = form === "heredoc" ? printed.lines.filter(isOn(side)) : undefined;
  const text = lines ? lines.map((line) => line.text).join("\n") : printed.text;
  return { key, printed, text, fields, isMarked, isPartial, isDocument, isOutdated };
}
