import { cached } from "@/lib/cached";
import { endOfQuoted } from "@/lib/syntax/quoted";
import type { Field } from "./fields";

/** A field of a document, with the place of its text. */
export interface PlacedField extends Field {
  fields?: PlacedField[];
  start: number;
  end: number;
  /** `block` is a string of several lines. `flow` is an unquoted value between brackets. */
  style?: "double" | "single" | "block" | "flow";
}

const KEY = /(?:"([^"\n]{0,200})"|'([^'\n]{0,200})'|([^\s"'#{[][^\s]{0,200}?))[ \t]{0,80}:(?=\s|$)/y;
const PROPERTY = /(?:!![a-z]+|!(?:[A-Z][a-z]+)+|&([\w-]+))(?=\s|$)[ \t]*/y;
const BLOCK = /[|>][\d+-]{0,2}[ \t]*(?:#[^\n]*)?(?=\r?\n|$)/y;
const SEPARATOR = /(?:---|\.\.\.)(?=\s|$)/y;
const FLOW_SCALAR = /(?:[^\s,{}[\]:]+|:(?![\s"'{[])|\s+(?=[^\s,{}[\]#:]|:[^\s"'{[])){1,10000}/y;
const MAX_DEPTH = 100;
const MAX_SHARED_KEYS = 10_000;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** An array that has grown keeps spare room. */
function close(group: PlacedField | undefined): void {
  if (group?.fields) group.fields = group.fields.slice();
}

/**
 * Finds the keys and values of YAML or JSON. A YAML library won't do: it reads a megabyte a second, and gives up on
 * text that is cut short, is a template, or has YAML only in a part, as a script does.
 */
class Outliner {
  private readonly root: PlacedField = { key: null, fields: [], start: 0, end: 0 };
  private readonly open: { column: number; field: PlacedField }[] = [];
  private readonly anchors = new Map<string, PlacedField>();
  private readonly keys = new Map<string, string>();
  private at = 0;

  constructor(private readonly text: string) {}

  read(): PlacedField {
    this.startDocument(-1);
    while (this.at < this.text.length) {
      this.readLine();
      this.at = this.lineEnd(this.at) + 1;
    }
    return this.root;
  }

  private lineEnd(from: number): number {
    const end = this.text.indexOf("\n", from);
    return end < 0 ? this.text.length : end;
  }

  private pastSpaces(from: number): number {
    let at = from;
    while (this.text[at] === " " || this.text[at] === "\t" || this.text[at] === "\r") at++;
    return at;
  }

  private add(parent: PlacedField, key: string | null): PlacedField {
    if (this.keys.size === MAX_SHARED_KEYS) this.keys.clear();
    const shared = key && cached(this.keys, key, () => key);
    // With all of its properties from the start, an object is smaller. A document can have millions.
    const field = { key: shared, fields: undefined, text: undefined, start: this.at, end: this.at, style: undefined };
    (parent.fields ??= []).push(field);
    return field;
  }

  /** Closes what stands in this column or to its right, and opens a field there. */
  private push(column: number, key: string | null): PlacedField {
    while ((this.open.at(-1)?.column ?? -Infinity) >= column || this.open.length > MAX_DEPTH)
      close(this.open.pop()?.field);
    const field = this.add(this.open.at(-1)?.field ?? this.root, key);
    this.open.push({ column, field });
    return field;
  }

  private startDocument(column: number): void {
    this.push(column - 0.25, null);
  }

  private readLine(): void {
    const { text } = this;
    const start = this.at;
    this.at = this.pastSpaces(start);
    if (this.at === text.length || text[this.at] === "\n" || text[this.at] === "#") return;
    if (matchAt(SEPARATOR, text, this.at)) {
      if (this.at === start) this.open.length = 0;
      this.startDocument(this.at - start);
      return;
    }
    let field: PlacedField | undefined;
    // A list's items may stand in the column of its key.
    for (; text[this.at] === "-" && /\s/.test(text[this.at + 1] ?? " "); this.at = this.pastSpaces(this.at + 1)) {
      field = this.push(this.at - start + 0.5, null);
    }
    const key = matchAt(KEY, text, this.at);
    if (key) {
      field = this.push(this.at - start, key[1] ?? key[2] ?? key[3] ?? "");
      this.at = this.pastSpaces(this.at + key[0].length);
    }
    const [above, indent] = [this.open.at(-1), this.at - start];
    const isAwaited = above && above.column < indent && !above.field.fields && above.field.text === undefined;
    // A value can start on the line below its key.
    const column = above && (field || (isAwaited && above.field.key !== null)) ? Math.floor(above.column) : null;
    this.readValue(field ?? this.push(indent, null), column);
  }

  /** The end of the last line, from the current one on, before one that is not indented past `column`. */
  private endOfIndented(column: number): number {
    let end = this.lineEnd(this.at);
    for (let line = end + 1; line < this.text.length; line = this.lineEnd(line) + 1) {
      const content = this.pastSpaces(line);
      if (content === this.lineEnd(content)) continue;
      if (content - line <= column) break;
      end = this.lineEnd(content);
    }
    return end;
  }

  private setText(field: PlacedField, start: number, end: number, style?: PlacedField["style"]): void {
    const raw = this.text.slice(start, end);
    const isQuoted = style === "double" || style === "single";
    const text = isQuoted ? raw : raw.trim();
    field.start = isQuoted ? start : start + raw.length - raw.trimStart().length;
    field.end = field.start + text.length;
    field.style = style;
    if (isQuoted || (text !== "null" && text !== "~")) field.text = text;
  }

  /** `column` is that of its key or dash. A line that has neither may be anything, and takes no others with it. */
  private readValue(field: PlacedField, column: number | null): void {
    const { text } = this;
    for (let property; (property = matchAt(PROPERTY, text, this.at)); this.at += property[0].length) {
      if (property[1]) this.anchors.set(property[1], field);
    }
    const [first, lineEnd] = [text[this.at], this.lineEnd(this.at)];
    if (this.pastSpaces(this.at) === lineEnd || first === "#") return;
    const last = (): number => (column === null ? lineEnd : this.endOfIndented(column));

    if (column !== null && matchAt(BLOCK, text, this.at)) {
      this.setText(field, lineEnd, (this.at = last()), "block");
    } else if ((first === "{" && text[this.at + 1] !== "{") || first === "[") this.readFlow(field, column);
    else if (first === '"' || first === "'") this.readQuoted(field, last());
    else {
      const line = text.slice(this.at, lineEnd);
      const comment = line.search(/\s#/);
      const anchor = first === "*" ? this.anchors.get(line.trim().slice(1)) : undefined;
      if (anchor) {
        if (anchor.text !== undefined) Object.assign(field, anchor, { key: field.key });
        return;
      }
      const next = this.pastSpaces(lineEnd + 1);
      const goesOn = comment < 0 && !matchAt(KEY, text, next) && text[next] !== "-" && text[next] !== "#";
      const end = goesOn ? last() : comment < 0 ? lineEnd : this.at + comment;
      this.setText(field, this.at, end);
      this.at = end;
    }
  }

  private readQuoted(field: PlacedField, limit: number): void {
    const rest = this.text.slice(this.at, limit);
    const isDouble = rest[0] === '"';
    const length = isDouble ? endOfQuoted(rest, 0) : (/^'[^']*(?:''[^']*){0,10000}'/.exec(rest)?.[0].length ?? -1);
    this.setText(field, this.at + 1, length < 0 ? limit : this.at + length - 1, isDouble ? "double" : "single");
    this.at = length < 0 ? limit : this.at + length;
  }

  /** Reads from a bracket to its match. Below a key, a line that is not indented past it ends an unmatched one. */
  private readFlow(outer: PlacedField, column: number | null): void {
    const { text } = this;
    const groups: PlacedField[] = [];
    let key: string | null = null;
    const limit = column === null ? text.length : this.endOfIndented(column);
    do {
      const character = text.charAt(this.at);
      const group = groups[Math.min(groups.length, MAX_DEPTH) - 1];
      if (character === "\n") {
        const content = this.pastSpaces(this.at + 1);
        if (column !== null && content - this.at - 1 <= column && /[^}\]\n]/.test(text.charAt(content))) return;
        this.at = content;
      } else if (character === "{" || character === "[" || !group) {
        groups.push(group ? this.add(group, key) : outer);
        key = null;
        this.at++;
      } else if (/[\s,:}\]]/.test(character)) {
        if (character === "}" || character === "]") close(groups.pop());
        if (character === ",") key = null;
        this.at++;
      } else {
        const field = this.add(group, key);
        if (character === '"' || character === "'") this.readQuoted(field, Math.max(limit, this.at + 1));
        else
          this.setText(
            field,
            this.at,
            (this.at += matchAt(FLOW_SCALAR, text.slice(0, limit), this.at)?.[0].length ?? 1),
            "flow",
          );
        key = text[this.pastSpaces(this.at)] === ":" ? (field.text ?? "") : null;
        if (key !== null) group.fields?.pop();
      }
    } while (groups.length > 0 && this.at < text.length);
  }
}

export function outlineOf(text: string): PlacedField {
  return new Outliner(text.replace(/^\uFEFF/, "\n")).read();
}
