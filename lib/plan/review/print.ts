import type { Diff, GroupDiff, Scalar, TextDiff, TextLine, ValueDiff } from "@/lib/plan/model";
import { countLines, isRun } from "@/lib/syntax/runs";
import { readDashboard } from "./dashboard";
import { readPolicy } from "./policy";
import type { Reading } from "./reading";
import { type Gist, type Printout, type Row, UNKNOWN_TEXT } from "./row";
import { isKeyed, isShownAsText, isUnsure, joinPath, NOT_SHOWN, withInheritedOps, type KeyedDiff } from "./values";
import { counted, escapeInvisible } from "./wording";
import { readYaml } from "./yaml-keys";

/** A document that is added or removed whole starts out folded, after its first lines, if it is longer than this. */
const LONG_DOCUMENT = 60;
const OPENING_LINES = 8;

interface Place {
  depth: number;
  path: string;
  inJson: boolean;
  /** Inside a value that gives way to another, such as one known after apply. Its parts are not really removed. */
  giving: boolean;
}

type Reader = (diff: KeyedDiff) => Reading | undefined;

/** Every line of a change's attributes, and the gist of each document among them. */
export function printAttributes(attributes: Diff[]): Printout {
  return printWith((diff) => readDashboard(diff) ?? readPolicy(diff) ?? readYaml(diff), attributes);
}

/** The same lines, sooner: only a dashboard's reading changes them. */
export function printRows(attributes: Diff[]): Row[] {
  return printWith(readDashboard, attributes).rows;
}

function printWith(read: Reader, attributes: Diff[]): Printout {
  const printer = new Printer(read);
  const top = { depth: 0, path: "", inJson: false, giving: false };
  for (const attribute of attributes) printer.print(withInheritedOps(attribute), top);
  return { rows: printer.rows, gists: printer.gists };
}

export function verbatimRow({ op, text }: TextLine, depth: number): Row {
  const [row, run]: [Row, number] = [{ op, depth, label: "", value: text, verbatim: true }, countLines(text)];
  return run > 1 ? { ...row, run } : row;
}

function scalarText(scalar: Scalar = NOT_SHOWN): string {
  if ("text" in scalar) return scalar.type === "string" ? quoted(scalar.text) : scalar.text;
  return scalar.type === "unknown" ? UNKNOWN_TEXT : "(sensitive value)";
}

function quoted(text: string): string {
  const json = JSON.stringify(text);
  return /^[ -~]*$/.test(json) ? json : escapeInvisible(json);
}

function labelOf({ key, kind }: KeyedDiff, inJson: boolean): string {
  if (key === null) return "";
  if (kind === "block") return `${key} `;
  if (inJson) return `${quoted(key)}: `;
  return `${/^[A-Za-z_][\w-]*$/.test(key) ? key : quoted(key)} = `;
}

const BRACKETS: Record<GroupDiff["kind"] | "text", [string, string]> = {
  object: ["{", "}"],
  block: ["{", "}"],
  list: ["[", "]"],
  json: ["jsonencode(", ")"],
  text: ["<<-EOT", "EOT"],
};

class Printer {
  readonly rows: Row[] = [];
  readonly gists: Gist[] = [];
  private readonly notedLines = new Map<KeyedDiff, number>();
  /** How many more lines there are than rows. */
  private inRuns = 0;

  constructor(private readonly read: Reader) {}

  print(diff: Diff, place: Place): void {
    const { depth } = place;
    if (diff.kind === "hidden") {
      const value = `${counted(diff.count, `unchanged ${diff.of}`)} not in the text`;
      this.rows.push({ op: "hidden", depth, label: "", value });
    } else if (diff.kind === "unparsed") {
      for (const value of diff.lines) this.rows.push({ op: "unparsed", depth, label: "", value, verbatim: true });
    } else if (!place.inJson && (diff.kind === "json" || diff.kind === "text" || diff.kind === "value")) {
      this.document(diff, place);
    } else {
      this.keyed(diff, place);
    }
  }

  private document(diff: KeyedDiff, place: Place): void {
    const start = this.rows.length;
    const gives = place.giving || (diff.kind !== "value" && diff.becomes !== undefined);
    const isHuge = diff.kind === "text" && (isShownAsText(diff) || diff.lines.some(isRun));
    const reading = diff.op === "same" || gives || isHuge ? undefined : this.read(diff);
    this.keyed(reading?.diff ?? diff, place);
    if (reading?.observations.length) this.gists.push(this.gist(reading, joinPath(place.path, diff.key), start));

    const isWhole = diff.op === "add" || diff.op === "remove" || gives;
    if (isWhole && this.rows.length - start > LONG_DOCUMENT) {
      for (const row of this.rows.slice(start + OPENING_LINES, -1)) row.bulk = true;
    }
  }

  private gist({ kind, caveat, observations }: Reading, attribute: string, start: number): Gist {
    const quotedLines = new Map<string, number>();
    if (kind === "policy") {
      for (const [index, row] of this.rows.slice(start).entries()) {
        const first = /"(?:[^"\\]|\\.)*"/.exec(row.label + row.value)?.[0];
        if (first && !quotedLines.has(first)) quotedLines.set(first, start + this.inRuns + index + 1);
      }
    }
    const items = observations.map(({ at, ...item }) => {
      const line = typeof at === "string" ? quotedLines.get(at) : at && this.notedLines.get(at);
      return line ? { ...item, line } : item;
    });
    return { kind, attribute, items, ...(caveat && { caveat }) };
  }

  private keyed(diff: KeyedDiff, place: Place): void {
    const row: Row = { op: diff.op, depth: place.depth, label: labelOf(diff, place.inJson), value: "" };
    if (diff.forcesReplacement) row.forces = true;
    if (diff.notes?.length) row.note = diff.notes.join("; ");
    this.rows.push(row);
    if (diff.key === null && diff.kind === "object") this.notedLines.set(diff, this.rows.length + this.inRuns);
    if (diff.kind === "value") this.value(diff, row);
    else this.enclosed(diff, row, place);
  }

  private value(diff: ValueDiff, row: Row): void {
    row.value = scalarText(diff.op === "remove" ? diff.before : diff.after);
    if (diff.op === "change") row.was = scalarText(diff.before);
    if (isUnsure(diff)) row.op = "unsure";
  }

  private enclosed(diff: GroupDiff | TextDiff, row: Row, place: Place): void {
    let [open, close] = BRACKETS[diff.kind];
    let children = diff.kind === "text" ? [] : diff.children;
    // A document's root shares its line, which saves a level of indent on thousands of lines.
    const [root] = children;
    if (diff.kind === "json" && children.length === 1 && root && isPlainRoot(root, diff)) {
      [open, close] = [open + BRACKETS[root.kind][0], BRACKETS[root.kind][1] + close];
      children = root.children;
    }

    const becomes = diff.becomes && scalarText(diff.becomes);
    if (diff.kind !== "text" && children.length === 0) {
      Object.assign(row, becomes ? { was: open + close, value: becomes } : { value: open + close });
      return;
    }

    Object.assign(row, { value: open, bracket: "open" });
    const [start, depth] = [this.rows.length, place.depth + 1];
    if (diff.kind === "text") {
      for (const line of diff.lines) {
        const row = verbatimRow(line, depth);
        this.rows.push(row);
        this.inRuns += (row.run ?? 1) - 1;
      }
    }
    const inside = {
      depth,
      path: joinPath(place.path, diff.key),
      inJson: place.inJson || diff.kind === "json",
      giving: place.giving || becomes !== undefined,
    };
    for (const child of children) this.print(child, inside);
    if (diff.becomes?.type === "unknown") for (const part of this.rows.slice(start)) part.outdated = true;
    const end = becomes ? { was: close, value: becomes } : { value: close };
    this.rows.push({ op: diff.op, depth: place.depth, label: "", bracket: "close", ...end });
  }
}

function isPlainRoot(root: Diff, document: GroupDiff): root is GroupDiff {
  if (!isKeyed(root) || (root.kind !== "object" && root.kind !== "list")) return false;
  const agrees = root.op === document.op || root.op === "same" || document.becomes !== undefined;
  return agrees && !root.becomes && !root.forcesReplacement && !root.notes?.length;
}
