import { identify } from "@/lib/syntax/address";
import { actionsOf, movedFromOf, typeOf } from "@/lib/syntax/json-resource";
import { MAX_HASHED_VALUES, MAX_SHOWN_VALUES } from "@/lib/syntax/limits";
import { hashesOf } from "../digest";
import type { DraftChange } from "../draft";
import type { Diff } from "../model";
import { DEPOSED, KEEPS_OLD, reasonOfCode, TAINTED, triggerReason } from "../reasons";
import { compareAttributes, compareOutput, type Path } from "./diff";
import { valuesInDocuments } from "./documents";
import { marksOf } from "@/lib/syntax/marks";
import { maskChange, type Masking, type Sides } from "@/lib/mask/json/change";
import { field, isLeaf, items, objectOf, printJson, textField, type Json, type JsonObject } from "@/lib/syntax/json";

/** One entry of a JSON plan: what we keep of it, masked, and what it means. `read` is null if we can't tell. */
export interface Entry<Meaning> {
  kept: JsonObject;
  read: Meaning | null;
}

const EFFECTS = new Map<string, Pick<DraftChange, "action" | "replaceOrder" | "keepsOld">>([
  ["create", { action: "create" }],
  ["update", { action: "update" }],
  ["delete", { action: "delete" }],
  ["read", { action: "read" }],
  ["forget", { action: "forget" }],
  ["delete,create", { action: "replace", replaceOrder: "destroy-first" }],
  ["create,delete", { action: "replace", replaceOrder: "create-first" }],
  ["forget,create", { action: "replace", keepsOld: true }],
  ["create,forget", { action: "replace", keepsOld: true }],
]);

function texts(source: Json | undefined, ...keys: string[]): Record<string, string | undefined> {
  return Object.fromEntries(keys.map((key) => [key, textField(source, key)]));
}

function keptSides({ before, after }: Sides): Record<string, Json> {
  const secrets = { before_sensitive: marksOf(before, "secret"), after_sensitive: marksOf(after, "secret") };
  return { before, after, after_unknown: marksOf(after, "unknown"), ...secrets };
}

/** A path ends at a secret: the keys inside one are part of it. */
function visiblePart(path: Json, { before, after }: Sides): Json[] {
  const steps: Json[] = [];
  let values: (Json | undefined)[] = [before, after];
  for (const step of items(path)) {
    if (values.some(isLeaf) || (typeof step !== "string" && !(isLeaf(step) && /^\d+$/.test(step.text)))) break;
    values = values.map((value) => (typeof step === "string" ? field(value, step) : items(value)[Number(step.text)]));
    steps.push(step);
  }
  return steps;
}

function describe(resource: Json | undefined, importId: string | null | undefined): DraftChange | null {
  const identity = identify(textField(resource, "address") ?? "");
  const actions = actionsOf(field(resource, "change")).join();
  const movedFrom = movedFromOf(resource);
  const effect = actions === "no-op" ? ({ action: movedFrom ? "move" : "import" } as const) : EFFECTS.get(actions);
  if (!identity || !effect) return null;

  const change: DraftChange = { ...identity, ...effect, reasons: [], attributes: [] };
  const code = textField(resource, "action_reason");
  const reason = code && reasonOfCode(code);
  const deposed = textField(resource, "deposed");
  if (reason) change.reasons.push(reason);
  if (reason === TAINTED) change.tainted = true;
  if (change.keepsOld) change.reasons.push(KEEPS_OLD);
  if (deposed) change.reasons.push(DEPOSED);
  if (deposed) change.deposed = deposed;
  if (movedFrom) change.movedFrom = movedFrom;
  if (importId !== undefined) change.imported = { id: importId };
  return change;
}

export function readResource(resource: Json | undefined, masking: Masking): Entry<DraftChange> {
  const change = field(resource, "change");
  const sides = maskChange(change, { type: typeOf(resource) }, masking);
  const importing = field(change, "importing");
  const plainId = textField(importing, "id");
  const id = plainId && sides.maskText(plainId);
  const paths = items(field(change, "replace_paths")).map((path) => visiblePart(path, sides));

  const read = describe(resource, importing ? id || null : undefined);
  if (read) {
    const forcing = paths.map((path): Path => path.map((step) => (isLeaf(step) ? step.text : String(step))));
    // A forgotten object stays as it is.
    const [before, after] = [sides.before, read.action === "forget" ? sides.before : sides.after];
    const values = valuesInDocuments(before, after);
    const asText = values > MAX_SHOWN_VALUES;
    // How a change is shown must not alter its plan's digest.
    if (asText && values <= MAX_HASHED_VALUES) read.hashes = hashesOf(compareAttributes(before, after, forcing));
    read.attributes = compareAttributes(before, after, forcing, asText);
  }
  const kept = objectOf({
    ...texts(resource, "address", "previous_address", "module_address", "mode", "type", "name", "deposed"),
    ...texts(resource, "provider_name", "action_reason"),
    change: objectOf({
      actions: actionsOf(change),
      ...keptSides(sides),
      replace_paths: paths.length > 0 ? paths : undefined,
      importing: importing ? objectOf({ id }) : undefined,
    }),
  });
  return { kept, read };
}

export function readInvocation(invocation: Json, masking: Masking): Entry<DraftChange> {
  const identity = identify(textField(invocation, "address") ?? "");
  const config = objectOf({
    after: field(invocation, "config_values"),
    after_sensitive: field(invocation, "config_sensitive"),
    after_unknown: field(invocation, "config_unknown"),
  });
  const { after } = maskChange(config, { type: identity?.type ?? "" }, masking);
  const cause = field(invocation, "lifecycle_action_trigger");
  const trigger = texts(cause, "triggering_resource_address", "action_trigger_event", "on_failure");
  const { triggering_resource_address: resource, action_trigger_event: event = "" } = trigger;
  const reason = resource ? triggerReason(/^before/i.test(event) ? "before" : "after", resource) : "as requested";
  return {
    kept: objectOf({
      ...texts(invocation, "address", "type", "name", "provider_name"),
      config_values: after,
      config_sensitive: marksOf(after, "secret"),
      config_unknown: marksOf(after, "unknown"),
      lifecycle_action_trigger: resource ? objectOf(trigger) : undefined,
    }),
    read: identity && { ...identity, action: "invoke", reasons: [reason], attributes: compareAttributes(after, after) },
  };
}

/** Null for an output that stays as it is. */
export function readOutput(name: string, change: Json, masking: Masking): Entry<Diff[]> | null {
  const actions = actionsOf(change);
  if (actions.join() === "no-op") return null;
  const sides = maskChange(change, { output: name }, masking);
  const before = actions.join() === "create" ? undefined : sides.before;
  const read = compareOutput(name, before, actions.join() === "delete" ? undefined : sides.after);
  return { kept: objectOf({ actions, ...keptSides(sides) }), read };
}

/** All that a change sets, to the byte: its diffs leave out such things as the spacing of a document. */
export function exactValues(kept: JsonObject): string {
  const change = field(kept, "change") ?? kept;
  return printJson([field(kept, "address") ?? null, field(change, "after") ?? field(kept, "config_values") ?? null]);
}
