import { cached } from "@/lib/cached";
import { MASK } from "@/lib/mask/rules";
import { MAX_DEPTH, MAX_HASHED_VALUES } from "@/lib/syntax/limits";
import type { Scalar, TextDiff, TextLine } from "../model";
import { sources } from "../pairing/halves";
import { AS_TEXT, forces, type KeyedDiff } from "@/lib/plan/review/values";
import { walkAligned } from "@/lib/syntax/align";
import { diffRuns, linesIn, runsOf } from "@/lib/syntax/runs";
import { inLines, isLongDocument, valuesInDocuments } from "./documents";
import { documentIn, entries, isLeaf, printJson, type Json, type JsonObject } from "@/lib/syntax/json";

/** Steps into a value. List positions are written as digits. */
export type Path = string[];

/** The paths inside a value that force a replacement, as a tree. */
interface Forcing {
  ends: boolean;
  inside: Map<string, Forcing>;
}

interface Place {
  key: string | null;
  depth: number;
  forcing: Forcing | undefined;
  /** Equal values have equal numbers. */
  numberOf: (value: Json) => number;
  /** Long documents are compared line by line. */
  asText: boolean;
}

/** Numbers each value once, so that comparing deep values doesn't walk them again at every level. */
function numbering(): (value: Json) => number {
  const byForm = new Map<string, number>();
  /** Holds strings too: the form of one would be a copy of it. */
  const byValue = new Map<Json, number>();
  let count = 0;
  function formOf(value: Json): string {
    if (Array.isArray(value)) return `[${value.map(numberOf).join()}`;
    if (!(value instanceof Map))
      return isLeaf(value) ? `${value.leaf} ${value.unmarked} ${value.text}` : `${typeof value} ${value}`;
    return `{${[...value]
      .map(([key, item]) => `${numberOf(key)}:${numberOf(item)}`)
      .sort()
      .join()}`;
  }
  function numberOf(value: Json): number {
    const isKept = typeof value === "string" || Array.isArray(value) || value instanceof Map;
    const known = isKept ? byValue.get(value) : undefined;
    if (known !== undefined) return known;
    const number = typeof value === "string" ? count++ : cached(byForm, formOf(value), () => count++);
    if (isKept) byValue.set(value, number);
    return number;
  }
  return numberOf;
}

function inside(place: Place, key: string | null, step = key ?? ""): Place {
  const { depth, forcing, numberOf, asText } = place;
  return { key, depth: depth + 1, forcing: forcing?.inside.get(step), numberOf, asText };
}

function isTooLarge(value: string, { asText }: Place): boolean {
  return asText && isLongDocument(value);
}

function documentAt(value: Json, { depth }: Place): Json | undefined {
  return documentIn(value, MAX_DEPTH - depth);
}

function scalarOf(value: Json): Scalar {
  if (typeof value === "string") return { type: "string", text: value };
  if (isLeaf(value) && value.leaf !== "literal") return { type: value.leaf === "secret" ? "sensitive" : "unknown" };
  return { type: "literal", text: printJson(value) };
}

function withoutLineEnd(text: string): string {
  return text.endsWith("\n") ? text.slice(0, -1) : text;
}

/** Documents and secrets can read the same and differ, so pairing needs to know what they were made from. */
function withSources(diff: KeyedDiff, before: Json, after: Json): KeyedDiff {
  const sourceOf = (side: Json): string | undefined => {
    if (isLeaf(side)) return side.leaf === "secret" ? side.text : undefined;
    return typeof side === "string" && (diff.kind !== "value" || side.includes(MASK)) ? side : undefined;
  };
  const known = { before: sourceOf(before), after: sourceOf(after) };
  if (known.before !== undefined || known.after !== undefined) sources.set(diff, known);
  return diff;
}

/** A value that comes, goes or stays as a whole. */
function whole(value: Json, op: TextLine["op"], place: Place): KeyedDiff {
  const { key } = place;
  if (value instanceof Map) {
    const children = Array<KeyedDiff>(value.size);
    let at = 0;
    value.forEach((item, name) => (children[at++] = whole(item, op, inside(place, name))));
    return { kind: "object", key, op, children };
  }
  if (Array.isArray(value)) {
    return { kind: "list", key, op, children: value.map((item) => whole(item, op, inside(place, null))) };
  }
  return withSources(wholeLeaf(value, op, place), value, value);
}

function wholeLeaf(value: Json, op: TextLine["op"], place: Place): KeyedDiff {
  const { key } = place;
  if (typeof value === "string" && isTooLarge(value, place)) {
    return { kind: "text", key, op, lines: runsOf(withoutLineEnd(inLines(value)), op), notes: [AS_TEXT] };
  }
  const document = documentAt(value, place);
  if (document !== undefined) return { kind: "json", key, op, children: [whole(document, op, inside(place, null))] };
  if (typeof value === "string" && value.includes("\n")) {
    return { kind: "text", key, op, lines: runsOf(withoutLineEnd(value), op) };
  }
  return op === "remove"
    ? { kind: "value", key, op, before: scalarOf(value) }
    : { kind: "value", key, op, after: scalarOf(value) };
}

function compareText(before: string, after: string, key: string | null): TextDiff {
  // When only one side ends in a newline, that shows as an empty last line.
  const isAlike = before.endsWith("\n") === after.endsWith("\n");
  const split = (text: string): string[] => linesIn(runsOf(isAlike ? withoutLineEnd(text) : text, "same"));
  return { kind: "text", key, op: "change", lines: diffRuns(split(before), split(after)) };
}

function compareLists(before: Json[], after: Json[], place: Place): KeyedDiff[] {
  const children: KeyedDiff[] = [];
  const add = (old: Json | undefined, fresh: Json | undefined, at: number): void => {
    children.push(...compare(old, fresh, inside(place, null, String(at))));
  };
  walkAligned(
    before.map(place.numberOf),
    after.map(place.numberOf),
    (removed, added) => {
      // Objects that take each other's place are compared, as the tools do. Other items go and come.
      let paired = 0;
      for (; before[removed[paired] ?? -1] instanceof Map && after[added[paired] ?? -1] instanceof Map; paired++) {
        add(before[removed[paired] ?? -1], after[added[paired] ?? -1], added[paired] ?? -1);
      }
      for (const at of removed.slice(paired)) add(before[at], undefined, at);
      for (const at of added.slice(paired)) add(undefined, after[at], at);
    },
    (at) => add(after[at], after[at], at),
  );
  return children;
}

function compareObjects(before: JsonObject, after: JsonObject, place: Place): KeyedDiff[] {
  const keys = [...new Set([...before.keys(), ...after.keys()])].sort();
  return keys.flatMap((key) => compare(before.get(key), after.get(key), inside(place, key)));
}

function compareUnequal(before: Json, after: Json, place: Place): KeyedDiff[] {
  const { key } = place;
  const op = "change";
  if (before instanceof Map && after instanceof Map) {
    return [{ kind: "object", key, op, children: compareObjects(before, after, place) }];
  }
  if (Array.isArray(before) && Array.isArray(after)) {
    return [{ kind: "list", key, op, children: compareLists(before, after, place) }];
  }
  if (typeof before === "string" && typeof after === "string") {
    if (isTooLarge(before, place) || isTooLarge(after, place)) {
      return [{ ...compareText(inLines(before), inLines(after), key), notes: [AS_TEXT] }];
    }
    const [old, fresh] = [documentAt(before, place), documentAt(after, place)];
    if (old !== undefined && fresh !== undefined) {
      const respaced = place.numberOf(old) === place.numberOf(fresh);
      const children = compare(old, fresh, inside(place, null));
      return [{ kind: "json", key, op, children, ...(respaced && { notes: ["whitespace changes"] }) }];
    }
    if (before.includes("\n") || after.includes("\n")) return [compareText(before, after, key)];
  }
  if (isLeaf(before) && isLeaf(after) && before.leaf === "secret" && before.text === after.text) {
    const notes = [
      `this value will ${after.unmarked ? "no longer " : ""}be marked as sensitive. The value is unchanged.`,
    ];
    return [{ kind: "value", key, op, before: scalarOf(before), after: scalarOf(after), notes }];
  }
  const [old, fresh] = [whole(before, "remove", place), whole(after, "add", place)];
  if (fresh.kind !== "value") return [old, fresh];
  return [old.kind === "value" ? { ...old, op, after: fresh.after } : { ...old, op, becomes: fresh.after }];
}

/** `undefined` is a side that lacks the value. A change of type gives two diffs: the old value, and the new. */
function compare(before: Json | undefined, after: Json | undefined, place: Place): KeyedDiff[] {
  let diffs: KeyedDiff[];
  if (before === undefined) diffs = after === undefined ? [] : [whole(after, "add", place)];
  else if (after === undefined) diffs = [whole(before, "remove", place)];
  else if (place.numberOf(before) === place.numberOf(after)) diffs = [whole(after, "same", place)];
  else diffs = compareUnequal(before, after, place).map((diff) => withSources(diff, before, after));

  if (place.forcing && (place.forcing.ends || !diffs.some(forces))) {
    for (const diff of diffs) diff.forcesReplacement = true;
  }
  return diffs;
}

function forcingTree(paths: Path[]): Forcing {
  const root: Forcing = { ends: false, inside: new Map() };
  for (const path of paths) {
    let node = root;
    for (const step of path) {
      const next = node.inside.get(step) ?? { ends: false, inside: new Map() };
      node.inside.set(step, next);
      node = next;
    }
    node.ends = true;
  }
  return root;
}

/** At this level, null means that an attribute is not set. */
export function compareAttributes(before: Json, after: Json, forcing: Path[] = [], asText = false): KeyedDiff[] {
  const place: Place = {
    key: null,
    depth: 0,
    forcing: forcing.length > 0 ? forcingTree(forcing) : undefined,
    numberOf: numbering(),
    asText,
  };
  const isObject = (side: Json): boolean => side === null || side instanceof Map;
  if (!isObject(before) || !isObject(after)) return compare(before ?? undefined, after ?? undefined, place);
  const set = (side: Json): JsonObject => new Map(entries(side).filter(([, value]) => value !== null));
  return compareObjects(set(before), set(after), place);
}

export function compareOutput(name: string, before: Json | undefined, after: Json | undefined): KeyedDiff[] {
  const asText = valuesInDocuments(before, after) > MAX_HASHED_VALUES;
  return compare(before, after, { key: name, depth: 0, forcing: undefined, numberOf: numbering(), asText });
}
