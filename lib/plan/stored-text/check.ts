import { done, fail, type Failure, type Outcome } from "@/lib/outcome";
import { toUtf8 } from "../decode";
import type { Draft, DraftChange } from "../draft";
import { sidesOf, withUnknowns } from "@/lib/syntax/marks";
import { built, entries, field, items, type Lazy, openJson, textField } from "@/lib/syntax/json";
import { MAX_PLAN_PARTS, tooLarge } from "@/lib/syntax/limits";
import type { MaskOptions } from "@/lib/mask/rules";
import type { ChangeHead, Diff, PlanHead } from "../model";
import { readPlan } from "../read";
import { forces, isKeyed } from "@/lib/plan/review/values";
import type { LineRange } from "../text/attributes";
import { readTextPlan } from "../text/document";
import { RESOURCE_OPENING } from "@/lib/syntax/line";
import { PROGRESS } from "../text/prose";
import { splitLines } from "../text/split";
import { Comparison, type Replacement } from "./compare";

/** A plan as the guard received it, masked. */
interface Reviewed {
  head: PlanHead;
  json: string | Buffer;
}

/** Terraform's remark on a forgotten object, which its JSON has no code for. */
const NOT_DESTROYED = "destroy = false is set in the configuration";

/** It may name what the JSON shows, and never quotes the text, which is not masked and may be forged. */
function differs(where: string): Failure {
  return fail("refused", `The stored text doesn't say the same: ${where}.`);
}

function keyOf({ address, deposed }: { address?: string; deposed?: string }): string {
  return `${address} ${deposed ?? ""}`;
}

function changesByKey(list: Lazy | undefined): Map<string, Lazy | undefined> {
  const key = (one: Lazy): string => keyOf({ address: textField(one, "address"), deposed: textField(one, "deposed") });
  return new Map(items(list).map((one) => [key(one), field(one, "change")]));
}

function hasSameHeading(printed: DraftChange, head: ChangeHead): boolean {
  const facts = ({ action, movedFrom, replaceOrder, keepsOld, imported }: DraftChange | ChangeHead): string =>
    JSON.stringify([action, movedFrom, replaceOrder, keepsOld, Boolean(imported)]);
  const isForcing = (key: string | null): boolean =>
    head.forcedBy?.some((path) => `${path}.`.startsWith(`${key}.`)) ?? false;
  return (
    facts(printed) === facts(head) &&
    [null, head.imported?.id].includes(printed.imported?.id ?? null) &&
    printed.reasons.every(
      (reason) => head.reasons.includes(reason) || (head.action === "forget" && reason === NOT_DESTROYED),
    ) &&
    printed.attributes.filter(isKeyed).every((diff) => !forces(diff) || isForcing(diff.key))
  );
}

function compareResources(draft: Draft, head: PlanHead, plan: Lazy, comparison: Comparison): Failure | null {
  const printed = new Map(draft.changes.map((change) => [keyOf(change), change]));
  const changes = changesByKey(field(plan, "resource_changes"));
  for (const wanted of head.changes.filter(({ action }) => action !== "invoke")) {
    const change = printed.get(keyOf(wanted));
    if (!change) return differs(`it lacks ${wanted.address}`);
    const [before, after] = sidesOf(built(changes.get(keyOf(wanted))));
    // A forgotten object stays as it is.
    const agrees = comparison.members(change.attributes, before, wanted.action === "forget" ? before : after);
    if (!agrees || !hasSameHeading(change, wanted)) return differs(`${wanted.address} differs`);
  }
  return draft.changes.length === head.changes.length ? null : differs("it has other changes");
}

function compareActions(draft: Draft, head: PlanHead, plan: Lazy, comparison: Comparison): Failure | null {
  const isAction = ({ action }: DraftChange | ChangeHead): boolean => action === "invoke";
  const invocations = items(field(plan, "action_invocations"));
  const left = new Map(head.changes.filter(isAction).entries());
  for (const printed of draft.changes.filter(isAction)) {
    const [at = -1] =
      [...left].find(([, one]) => one.address === printed.address && hasSameHeading(printed, one)) ?? [];
    const invocation = built(invocations[at]);
    const config = withUnknowns(field(invocation, "config_values") ?? null, field(invocation, "config_unknown"));
    if (!left.delete(at) || !comparison.members(printed.attributes, undefined, config, "add"))
      return differs("its actions differ");
  }
  return null;
}

function compareOutputs(draft: Draft, plan: Lazy, comparison: Comparison): Failure | null {
  const outputs = entries(built(field(plan, "output_changes"))).map(([name, change]) => ({
    name,
    sides: sidesOf(change),
  }));
  const [before, after] = ([0, 1] as const).map((at) => new Map(outputs.map(({ name, sides }) => [name, sides[at]])));
  return comparison.members(draft.outputs, before, after) ? null : differs("its outputs differ");
}

function compareOutside(draft: Draft, plan: Lazy, comparison: Comparison): Failure | null {
  const drift = changesByKey(field(plan, "resource_drift"));
  comparison.mayOmit = true;
  const agrees = draft.outside.every((printed) => {
    const change = built(drift.get(keyOf(printed)));
    const isDeleted = items(field(change, "actions")).includes("delete");
    const isSameAction = change !== undefined && isDeleted === (printed.action === "delete");
    return isSameAction && printed.reasons.length === 0 && comparison.members(printed.attributes, ...sidesOf(change));
  });
  return agrees ? null : differs("its changes made outside differ");
}

/** The parser passes over these, whatever words they hold. */
function hasStrayLine(lines: string[], { changes, outside, outputs }: Draft): boolean {
  const labels = new Set([...changes, ...outside].map(({ type, name }) => `"${type}" "${name}"`));
  const isStray = (line: string): boolean =>
    PROGRESS.some((form) => form.test(line)) ||
    (outputs.length > 0 && line.startsWith("No ")) ||
    (RESOURCE_OPENING.test(line) && !labels.has(/".*"/.exec(line)?.[0] ?? ""));
  return lines.some((line) => !line.startsWith("     ") && isStray(line));
}

function replaced(lines: string[], replacements: Replacement[]): string {
  const result: (string | null)[] = [...lines];
  for (const { start, end, line } of replacements) result.fill(null, start, end)[start] = line;
  return result.filter((line) => line !== null).join("\n");
}

/**
 * The text that the controller stored, masked, if it says what the reviewed plan says and nothing else. Whoever can
 * write ConfigMaps can forge it. Only the JSON tells where a secret is repeated, so what that masks is masked here too.
 */
export function checkStoredText(bytes: Uint8Array, { head, json }: Reviewed, options: MaskOptions): Outcome<string> {
  if (!head.complete) return fail("refused", "The stored text can't be compared with a plan that is not whole.");
  const compared = comparedText(bytes, head, json);
  if (!compared.ok) return compared;
  const read = readPlan(compared.value, options);
  return read.ok ? done(read.value.text) : read;
}

/** Apart, so that what the comparison built can go before the text is read again. */
function comparedText(bytes: Uint8Array, head: PlanHead, json: Reviewed["json"]): Outcome<Buffer> {
  const decoded = toUtf8(bytes);
  if (!decoded.ok) return decoded;
  const lines = splitLines(decoded.value.utf8, MAX_PLAN_PARTS);
  if (lines === null) return tooLarge(`${MAX_PLAN_PARTS.toLocaleString("en")} lines`);

  const ranges = new Map<Diff, LineRange>();
  const draft = readTextPlan(lines, ranges);
  if (decoded.value.damaged || draft.problems.length > 0)
    return fail("refused", "The stored text is not a whole plan.");
  if (draft.unparsed.length > 0 || draft.warnings.length > 0 || hasStrayLine(lines, draft))
    return differs("it has lines that are no part of the plan");

  const plan = openJson(json).value;
  const comparison = new Comparison(lines, ranges);
  const difference =
    compareResources(draft, head, plan, comparison) ??
    compareActions(draft, head, plan, comparison) ??
    compareOutputs(draft, plan, comparison) ??
    compareOutside(draft, plan, comparison);
  return difference ?? done(Buffer.from(replaced(lines, comparison.replacements)));
}
