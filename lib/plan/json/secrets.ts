import { marksAt, marksWhole, type Marks } from "./marks";
import { entries, field, isLeaf, items, type Json } from "./syntax";

/** Shorter secrets, such as "true" or "admin", would match text that has nothing to do with them. */
const SHORTEST_SEARCHED = 8;
const FILTER_SIZE = 1 << 20;
export const PLACEHOLDER = /^\(sensitive value \d+\)$/;

/** Replaces each secret inside a text with what `placeholder` gives for it. */
export type Scrubber = (text: string, placeholder: (secret: string) => string) => string;

/** Adds the strings and numbers of `value` that `marks` calls sensitive. */
export function collectSecrets(value: Json | undefined, marks: Marks, found: Set<string>): void {
  if (value === undefined || value === null || !marks) return;
  const inner = marksWhole(marks, value) || marks;
  if (value instanceof Map) for (const [key, item] of value) collectSecrets(item, marksAt(inner, key), found);
  else if (Array.isArray(value)) value.forEach((item, index) => collectSecrets(item, marksAt(inner, index), found));
  else if (inner === true && typeof value !== "boolean") {
    const text = isLeaf(value) ? value.text : value;
    if (!PLACEHOLDER.test(text)) found.add(text);
  }
}

/** An output that exports a whole resource must be sensitive for one attribute's sake. That makes no secrets of the rest. */
function collectFromOutput(value: Json | undefined, marks: Marks, found: Set<string>): void {
  if (typeof value === "string") collectSecrets(value, marks, found);
}

function collectFromModule(module: Json | undefined, found: Set<string>): void {
  for (const resource of items(field(module, "resources"))) {
    collectSecrets(field(resource, "values"), field(resource, "sensitive_values"), found);
  }
  for (const child of items(field(module, "child_modules"))) collectFromModule(child, found);
}

/** Every value that the plan calls sensitive anywhere. */
function secretsOf(plan: Json, whole: boolean): Set<string> {
  const found = new Set<string>();
  const resources = [
    ...items(field(plan, "resource_changes")),
    ...items(field(plan, "resource_drift")),
    ...items(field(plan, "deferred_changes")).map((deferred) => field(deferred, "resource_change")),
  ];
  for (const change of resources.map((resource) => field(resource, "change"))) {
    collectSecrets(field(change, "before"), field(change, "before_sensitive"), found);
    collectSecrets(field(change, "after"), field(change, "after_sensitive"), found);
  }
  for (const [, change] of entries(field(plan, "output_changes"))) {
    collectFromOutput(field(change, "before"), field(change, "before_sensitive"), found);
    collectFromOutput(field(change, "after"), field(change, "after_sensitive"), found);
  }
  for (const action of items(field(plan, "action_invocations"))) {
    collectSecrets(field(action, "config_values"), field(action, "config_sensitive"), found);
  }
  for (const values of [field(plan, "planned_values"), field(field(plan, "prior_state"), "values")]) {
    collectFromModule(field(values, "root_module"), found);
    for (const [, output] of entries(field(values, "outputs"))) {
      collectFromOutput(field(output, "value"), field(output, "sensitive"), found);
    }
  }
  const declared = field(field(field(plan, "configuration"), "root_module"), "variables");
  for (const [name, variable] of entries(field(plan, "variables"))) {
    // The declarations come last. Where they are cut off, any variable may be a sensitive one.
    collectSecrets(field(variable, "value"), !whole || field(field(declared, name), "sensitive"), found);
  }
  return found;
}

/** A secret as it is, and as `jsonencode`, `urlencode` and `base64encode` write it. */
function spellings(secret: string): string[] {
  const escaped = JSON.stringify(secret).slice(1, -1);
  const bytes = Buffer.from(secret);
  return [
    secret,
    escaped,
    escaped.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`),
    encodeURIComponent(bytes.toString()),
    bytes.toString("base64"),
  ];
}

function hashAt(text: string, start: number): number {
  let hash = 0;
  for (let at = start; at < start + SHORTEST_SEARCHED; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash & (FILTER_SIZE - 1);
}

function lastUpTo(sorted: string[], text: string): string | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? "") <= text) low = middle + 1;
    else high = middle;
  }
  return sorted[low - 1];
}

/** A secret that starts the text sorts before it, and also starts every secret that sorts between the two. */
function longestPrefix(sorted: string[], text: string): string | undefined {
  for (let rest = text; rest.length >= SHORTEST_SEARCHED;) {
    const nearest = lastUpTo(sorted, rest);
    if (nearest === undefined || rest.startsWith(nearest)) return nearest;
    let common = 0;
    while (nearest[common] === rest[common]) common++;
    rest = rest.slice(0, common);
  }
  return undefined;
}

/** Finds the plan's secrets where they are repeated without a mark, in one pass over a text however many they are. */
export function scrubberFor(plan: Json, whole: boolean): Scrubber {
  const searched = [...secretsOf(plan, whole)].filter((secret) => secret.trim().length >= SHORTEST_SEARCHED);
  const secrets = [...new Set(searched.flatMap(spellings))].sort();
  if (secrets.length === 0) return (text) => text;
  const filter = new Uint8Array(FILTER_SIZE);
  for (const secret of secrets) filter[hashAt(secret, 0)] = 1;

  return (text, placeholder) => {
    let scrubbed = "";
    let from = 0;
    for (let at = 0; at + SHORTEST_SEARCHED <= text.length; at++) {
      const secret = filter[hashAt(text, at)] ? longestPrefix(secrets, text.slice(at)) : undefined;
      if (secret === undefined) continue;
      scrubbed += text.slice(from, at) + placeholder(secret);
      from = at + secret.length;
      at = from - 1;
    }
    return scrubbed + text.slice(from);
  };
}
