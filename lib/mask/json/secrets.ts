import { PLACEHOLDER } from "../rules";
import { marksAt, marksWhole, type Marks } from "@/lib/syntax/marks";
import { built, entries, field, isLeaf, items, type Json, JsonRange, type Lazy } from "@/lib/syntax/json";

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

/** Most of a state has no mark, and is then never built. */
function collectMarked(holder: Lazy | undefined, valueKey: string, marksKey: string, found: Set<string>): void {
  const marks = field(holder, marksKey);
  if (!marks || (marks instanceof JsonRange && !marks.bytes.includes("true"))) return;
  collectSecrets(built(field(holder, valueKey)), built(marks), found);
}

/** An output that exports a whole resource must be sensitive for one attribute's sake. That makes no secrets of the rest. */
function collectFromOutput(output: Lazy, valueKey: string, marksKey: string, found: Set<string>): void {
  if (typeof field(output, valueKey) === "string") collectMarked(output, valueKey, marksKey, found);
}

function collectFromModule(module: Lazy | undefined, found: Set<string>): void {
  for (const resource of items(field(module, "resources")))
    collectMarked(resource, "values", "sensitive_values", found);
  for (const child of items(field(module, "child_modules"))) collectFromModule(child, found);
}

/** The entries that hold a resource's change, made or not. */
export function resourcesOf(plan: Lazy): (Lazy | undefined)[] {
  return [
    ...items(field(plan, "resource_changes")),
    ...items(field(plan, "resource_drift")),
    ...items(field(plan, "deferred_changes")).map((deferred) => field(deferred, "resource_change")),
  ];
}

/** Every value that the plan calls sensitive anywhere. */
export function secretsOf(plan: Lazy, whole: boolean): Set<string> {
  const found = new Set<string>();
  for (const resource of resourcesOf(plan)) {
    const change = field(resource, "change");
    collectMarked(change, "before", "before_sensitive", found);
    collectMarked(change, "after", "after_sensitive", found);
  }
  for (const [, change] of entries(field(plan, "output_changes"))) {
    collectFromOutput(change, "before", "before_sensitive", found);
    collectFromOutput(change, "after", "after_sensitive", found);
  }
  for (const action of items(field(plan, "action_invocations"))) {
    collectMarked(action, "config_values", "config_sensitive", found);
  }
  for (const values of [field(plan, "planned_values"), field(field(plan, "prior_state"), "values")]) {
    collectFromModule(field(values, "root_module"), found);
    for (const [, output] of entries(field(values, "outputs"))) collectFromOutput(output, "value", "sensitive", found);
  }
  const declared = new Map(entries(field(field(field(plan, "configuration"), "root_module"), "variables")));
  for (const [name, variable] of entries(field(plan, "variables"))) {
    // The declarations come last. Where they are cut off, any variable may be a sensitive one.
    const marks = !whole || built(field(declared.get(name), "sensitive"));
    if (marks) collectSecrets(built(field(variable, "value")), marks, found);
  }
  return found;
}
