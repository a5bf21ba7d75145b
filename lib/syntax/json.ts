import { type Json, type JsonObject, JsonRange, type Lazy, type Leaf, rootOf } from "./json-range";
import { type Fault, scan, sourceOf } from "./json-scan";
import { MAX_DEPTH } from "./limits";

export { type Json, type JsonObject, JsonRange, type Lazy, type Leaf };

export interface Parsed<Value extends Lazy = Json> {
  /** As much as was read. */
  value: Value;
  /** Where reading stopped, in the input's own units. */
  end: number;
  fault: Fault | null;
}

export function isLeaf(value: Lazy | undefined): value is Leaf {
  return typeof value === "object" && value !== null && "leaf" in value;
}

export function isObject(value: Lazy | undefined): boolean {
  return value instanceof Map || (value instanceof JsonRange && !value.isList);
}

export function isList(value: Lazy | undefined): boolean {
  return Array.isArray(value) || (value instanceof JsonRange && value.isList);
}

export function field(value: Json | undefined, key: string): Json | undefined;
export function field(value: Lazy | undefined, key: string): Lazy | undefined;
export function field(value: Lazy | undefined, key: string): Lazy | undefined {
  return value instanceof Map ? value.get(key) : value instanceof JsonRange ? value.field(key) : undefined;
}

export function textField(value: Lazy | undefined, key: string): string | undefined {
  const found = field(value, key);
  return typeof found === "string" ? found : undefined;
}

export function items(value: Json | undefined): Json[];
export function items(value: Lazy | undefined): Lazy[];
export function items(value: Lazy | undefined): Lazy[] {
  return Array.isArray(value) ? value : value instanceof JsonRange ? value.items() : [];
}

export function entries(value: Json | undefined): [string, Json][];
export function entries(value: Lazy | undefined): [string, Lazy][];
export function entries(value: Lazy | undefined): [string, Lazy][] {
  return value instanceof Map ? [...value] : value instanceof JsonRange ? value.entries() : [];
}

export function built(value: Lazy): Json;
export function built(value: Lazy | undefined): Json | undefined;
export function built(value: Lazy | undefined): Json | undefined {
  return value instanceof JsonRange ? value.build() : value;
}

/** An object, built but for some of its fields. */
export function builtWithout(value: Lazy | undefined, ...keys: string[]): JsonObject {
  return new Map(entries(value).flatMap(([key, item]) => (keys.includes(key) ? [] : [[key, built(item)]])));
}

/** Tells an object or a list from the others of its document. Each look at a range gives a new object. */
export function identityOf(value: Lazy): Json | number {
  return value instanceof JsonRange ? value.start : value;
}

/** An object of the fields that have a value. */
export function objectOf(fields: Record<string, Json | undefined>): JsonObject {
  return new Map(Object.entries(fields).filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

/** Checks all of the JSON, and builds only what is then asked for. Bytes are UTF-8. */
export function openJson(input: string | Buffer, depthLeft = MAX_DEPTH): Parsed<Lazy> {
  const scanned = scan(sourceOf(input), depthLeft);
  return { value: rootOf(scanned), end: scanned.end, fault: scanned.fault };
}

export function parseJson(input: string | Buffer, depthLeft = MAX_DEPTH): Parsed {
  const opened = openJson(input, depthLeft);
  return { ...opened, value: built(opened.value) };
}

export function mayBeDocument(value: Json): value is string {
  return typeof value === "string" && (value[0] === "{" || value[0] === "[");
}

/** 0 if the text is no JSON. */
export function valuesIn(text: string): number {
  const { fault, parts } = scan(sourceOf(text), MAX_DEPTH);
  return fault ? 0 : parts;
}

/** The JSON object or list that a string holds. */
export function documentIn(value: Json, depthLeft: number): Json | undefined {
  if (depthLeft <= 0 || !mayBeDocument(value)) return undefined;
  const parsed = openJson(value, depthLeft);
  return parsed.fault || value.slice(parsed.end).trim() ? undefined : built(parsed.value);
}

/** Indents the first `levels` levels. Past them it stays on one line, or deep values would swell the text. */
export function printJson(value: Json, levels = 0, indent = ""): string {
  if (isLeaf(value)) return value.leaf === "literal" ? value.text : JSON.stringify(value.text);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);

  const inner = levels > 0 ? `${indent}  ` : "";
  const colon = levels > 0 ? ": " : ":";
  const parts = Array.isArray(value)
    ? value.map((item) => printJson(item, levels - 1, inner))
    : [...value].map(([key, item]) => JSON.stringify(key) + colon + printJson(item, levels - 1, inner));
  const body = levels > 0 && parts.length > 0 ? `\n${inner}${parts.join(`,\n${inner}`)}\n${indent}` : parts.join(",");
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}
