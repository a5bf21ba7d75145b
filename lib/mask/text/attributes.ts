import { COPIES, endsHere, MASK, pathsInside, type MaskRules } from "../rules";
import { mayBeValue } from "@/lib/syntax/clean";
import { endOfValue, isClosing, isIndented, labelOf, lineOf, RESOURCE_OPENING, type Line } from "@/lib/syntax/line";

/** An attribute or block that is open, and the paths to mask inside it. */
interface Scope {
  column: number;
  paths: string[][];
}

const BECOMES_UNKNOWN = " -> (known after apply)";
const FORCES = " # forces replacement";
const OPENS = /([{[(]|<<-EOT)( #[a-z ]{1,50})? *$/;
/** Older releases of Terraform print the short form. */
const SENSITIVE = /^\(sensitive( value)?\)/;
const WITHHELD = /^\((known after apply|sensitive value)\)( -> null)?( # forces replacement)?,? *$/;
const DISPLACED_OPENING = /[-+~!] {1,3}resource "(\w+)" "[\w-]+" \{/g;
const PAST_DISPLACED = /[-+~!=] {1,3}(?:resource|data) "\w+" "[\w-]+" \{|Plan: \d+ to |^ {1,2}# /;
const LEFT_OUT = "(the rest of this resource is left out, as it can hold secrets)";

/** Nothing that a resource holds stands this far left, so such a line is either past it or foreign to it. */
export const OUTSIDE_COLUMN = 4;

/**
 * Whether a copy may show what its source keeps secret: the source has a sensitive part, or is not printed at all
 * while the copy's old value is.
 */
function copyIsSuspect(body: string[], source: string, copy: string): boolean {
  const column = lineOf(body[0] ?? "").column;
  const linesOf = (key: string): string[] => {
    const start = body.findIndex(
      (text) => text[column] === key[0] && lineOf(text).column === column && labelOf(lineOf(text)).key === key,
    );
    return start < 0 ? [] : body.slice(start, endOfValue(body, start));
  };
  const [copyLine] = linesOf(copy);
  // With no value of its own to show, as on a create, the copy spares us reading the source.
  if (copyLine === undefined || WITHHELD.test(copyLine.slice(labelOf(lineOf(copyLine)).valueAt))) return false;
  const sourceLines = linesOf(source);
  if (sourceLines.length === 0) return linesOf(copy).at(-1)?.includes(BECOMES_UNKNOWN) ?? false;
  return sourceLines.some((text) => SENSITIVE.test(text.slice(labelOf(lineOf(text)).valueAt)));
}

/** Whether the line prints the attribute `key` with a value. */
export function showsValueOf(key: string, text: string): boolean {
  const label = text.includes(key) ? labelOf(lineOf(text)) : null;
  return label?.key === key && !WITHHELD.test(text.slice(label.valueAt));
}

/** The one line that takes the place of a value's lines. It keeps what the first and last say about the change. */
export function maskedLine(first: Line, last: string, mask = MASK): string {
  const { valueAt, isBlock } = labelOf(first);
  if (WITHHELD.test(first.text.slice(valueAt))) return first.text;
  const forces = [first.text, last].some((text) => text.trimEnd().endsWith(FORCES));
  const unknown = last.trimEnd().replace(FORCES, "").endsWith(BECOMES_UNKNOWN);
  const label = first.text.slice(0, valueAt) + (isBlock ? "= " : "");
  return label + mask + (unknown ? BECOMES_UNKNOWN : "") + (forces ? FORCES : "");
}

/** Goes by columns alone, so that it also works on text that is cut short or that the parser can't read. */
function maskBody(body: string[], paths: string[][], masked: string[]): void {
  const scopes: Scope[] = [];
  let hiding: { first: Line; slot: number } | null = null;
  for (const text of body) {
    const line = lineOf(text);
    const isEmpty = line.indent === text.length;
    if (hiding && (isEmpty || line.indent > hiding.first.column)) continue;
    if (hiding && line.indent === hiding.first.column && isClosing(line)) {
      masked[hiding.slot] = maskedLine(hiding.first, text);
      // A change of type opens the new value on this line.
      if (!OPENS.test(text)) hiding = null;
      continue;
    }
    if (isEmpty || line.column < OUTSIDE_COLUMN) {
      masked.push(text);
      continue;
    }

    hiding = null;
    while ((scopes.at(-1)?.column ?? -1) >= line.column) scopes.pop();
    const outer = scopes.at(-1)?.paths ?? paths;
    const { key } = labelOf(line);
    const inner = key === null ? outer : pathsInside(outer, key);
    if (endsHere(inner)) hiding = { first: line, slot: masked.length };
    else if (text[line.column] !== "#") scopes.push({ column: line.column, paths: inner });
    masked.push(hiding ? maskedLine(line, text) : text);
  }
}

/** A line that stands this far right neither opens nor closes a resource. */
export function isDeep(line: string): boolean {
  return isIndented(line, 7);
}

/** The line that closes a resource. OpenTofu closes a forgotten one in column 0, and its attributes in column 4. */
export function closingLine(firstInside: string): string {
  return lineOf(firstInside).column === OUTSIDE_COLUMN ? "}" : "    }";
}

export function endOfResource(lines: string[], from: number): number {
  let end = from;
  const closing = closingLine(lines[from] ?? "");
  const ends = (line: string): boolean => !isDeep(line) && (line.trimEnd() === closing || RESOURCE_OPENING.test(line));
  while (end < lines.length && !ends(lines[end] ?? "")) end++;
  return end;
}

function displacedPaths(line: string, rules: MaskRules): string[][] {
  if (mayBeValue(line)) return [];
  return [...line.matchAll(DISPLACED_OPENING)].flatMap(([, type = ""]) => rules.get(type) ?? []);
}

/**
 * A resource behind a prefix that we couldn't take off has no columns to go by, so all of it is left out from the first
 * mention of a masked attribute. Returns the index of the line past it.
 */
function maskDisplaced(lines: string[], start: number, paths: string[][], masked: string[]): number {
  let hiding = false;
  for (let at = start; ; at++) {
    const line = lines[at];
    if (line === undefined || (at > start && PAST_DISPLACED.test(line))) return at;
    if (hiding) continue;
    const mentions = paths.map(([key = ""]) => line.indexOf(` ${key} `)).filter((index) => index >= 0);
    hiding = mentions.length > 0;
    masked.push(hiding ? `${line.slice(0, Math.min(...mentions))} ${LEFT_OUT}` : line);
  }
}

/** Replaces the values of the attributes that are known to repeat secrets. */
export function maskAttributeLines(lines: string[], rules: MaskRules): string[] {
  const masked: string[] = [];
  // Most plans have nothing to mask, so lines are copied only once something past them is.
  let copied = 0;
  const copyUpTo = (end: number): void => {
    for (; copied < end; copied++) masked.push(lines[copied] ?? "");
  };
  for (let at = 0; at < lines.length;) {
    const line = lines[at++] ?? "";
    if (isDeep(line)) continue;
    const type = RESOURCE_OPENING.exec(line)?.[2] ?? "";
    const displaced = type === "" ? displacedPaths(line, rules) : [];
    if (displaced.length > 0) {
      copyUpTo(at - 1);
      copied = at = maskDisplaced(lines, at - 1, displaced, masked);
      continue;
    }
    const pair = COPIES.get(type);
    if (!pair && !rules.has(type)) continue;

    const body = lines.slice(at, endOfResource(lines, at));
    const suspect = pair && copyIsSuspect(body, pair.source, pair.copy) ? [[pair.copy]] : [];
    const paths = [...(rules.get(type) ?? []), ...suspect];
    if (paths.length > 0) {
      copyUpTo(at);
      maskBody(body, paths, masked);
      copied += body.length;
    }
    at += body.length;
  }
  if (copied === 0) return lines;
  copyUpTo(lines.length);
  return masked;
}
