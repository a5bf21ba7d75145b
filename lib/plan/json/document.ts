import { done, fail, type Failure, type Outcome } from "@/lib/outcome";
import { sha256 } from "@/lib/sha256";
import { isUneventful } from "@/lib/syntax/json-resource";
import { causesOf } from "../causes/causes";
import { configurationOf, dependenciesOfState } from "../causes/from-json";
import { emptyDraft, type Draft, type DraftChange, type Section } from "../draft";
import { MAX_PLAN_PARTS, tooLarge } from "@/lib/syntax/limits";
import { MASK, type MaskRules } from "@/lib/mask/rules";
import type { Change, Diff } from "../model";
import { hide } from "@/lib/mask/secrets/spans";
import { exactValues, readInvocation, readOutput, readResource, type Entry } from "./change";
import type { Masking } from "@/lib/mask/json/change";
import { maskingFor } from "@/lib/mask/json/plan";
import { Printer, printItem } from "./printer";
import {
  built,
  entries,
  field,
  isList,
  isObject,
  items,
  JsonRange,
  objectOf,
  openJson,
  textField,
  type Json,
  type Lazy,
  type Parsed,
} from "@/lib/syntax/json";

/** Takes a plan's parts as they are read, so that no more than one change is ever built. */
export interface Sink {
  /** The plan keeps what this gives. */
  change(change: DraftChange, section: Section): Change;
  /** The next piece of the masked text. */
  write(piece: string): void;
}

const PLAN_FIELDS = ["planned_values", "resource_changes", "output_changes", "action_invocations"];
const LIST_FIELDS = ["resource_changes", "resource_drift", "action_invocations", "deferred_changes"];
export const MORE_AFTER_JSON = "more-after-json";
const SHOW_JSON = "Save a plan with `tofu plan -out=FILE`, and give the output of `tofu show -json FILE`.";

function notAPlan(cause: string): Failure {
  return fail("invalid", `${cause} ${SHOW_JSON}`, { reason: "not-a-plan" });
}

/** Never quotes the input: it isn't masked yet. */
function refusalOf({ value, fault, end }: Parsed<Lazy>, utf8: Buffer): Failure | null {
  const characters = (): number => utf8.toString("utf8", 0, end).length;
  const has = (key: string): boolean => field(value, key) !== undefined;
  if (fault === "too-many") return tooLarge(`${MAX_PLAN_PARTS.toLocaleString("en")} values`);
  if (has("@level")) return notAPlan("This is the event log of `plan -json`, which has no attributes.");
  if (has("lineage") || has("values")) return notAPlan("This is a state, not a plan.");
  if (fault === "syntax" || fault === "repeated-key") {
    return notAPlan(
      `The JSON ${fault === "syntax" ? "is not valid" : "repeats a key"} at character ${characters() + 1}.`,
    );
  }
  const version = textField(value, "format_version");
  const cutEarly = fault === "cut" && version !== undefined;
  if (!cutEarly && !PLAN_FIELDS.some(has)) return notAPlan("This JSON is not a plan.");
  if (version !== undefined && !/^[01]\./.test(version)) {
    return fail("invalid", "This JSON plan's format_version is newer than 1.x. Give the plan's text instead.", {
      reason: "unknown-format",
    });
  }
  const misshapen = LIST_FIELDS.find((key) => !isList(field(value, key) ?? []));
  if (misshapen) return notAPlan(`The JSON's ${misshapen} is not a list.`);
  if (!isObject(field(value, "output_changes") ?? new Map()))
    return notAPlan("The JSON's output_changes is not an object.");
  return fault ? null : refusalOfRest(utf8.toString("utf8", end), characters);
}

/** A brace too many ends the JSON early, and the changes after it would go unread. */
function refusalOfRest(rest: string, characters: () => number): Failure | null {
  if (/^(?:`{3,}|~{3,})?$/.test(rest.trim())) return null;
  const cause = rest.includes('"format_version"')
    ? "The input holds more than one JSON plan."
    : `The JSON ends at character ${characters()}, and more text follows it, which may be part of the plan.`;
  return fail("invalid", `${cause} ${SHOW_JSON}`, { reason: MORE_AFTER_JSON });
}

/** Providers turn null into "", [] or {} when they refresh. That is not a change made outside. */
function isRealChange(diff: Diff): boolean {
  if (!("op" in diff) || diff.op === "same") return false;
  if ("children" in diff) return diff.becomes !== undefined || diff.children.some(isRealChange);
  if (diff.kind === "text") return true;
  const isEmpty = (side: typeof diff.before): boolean =>
    !side || (side.type === "string" && side.text === "") || (side.type === "literal" && side.text === "null");
  return !isEmpty(diff.before) || !isEmpty(diff.after);
}

function readChecks(plan: Lazy, { finder }: Masking, draft: Draft): Json[] {
  const failed = items(field(plan, "checks"))
    .flatMap((check) => items(field(check, "instances")))
    .filter((instance) => ["fail", "error"].includes(textField(instance, "status") ?? ""));
  return failed.map((instance) => {
    const name = textField(field(instance, "address"), "to_display") ?? "A check";
    const messages = items(field(instance, "problems")).map((problem) => {
      const message = textField(problem, "message") ?? "";
      return hide(message, finder.spansIn(message), () => MASK);
    });
    draft.warnings.push({ title: `${name} fails its check`, detail: messages.join("\n") });
    const problems = messages.map((message) => objectOf({ message }));
    return objectOf({ instances: [objectOf({ address: objectOf({ to_display: name }), status: "fail", problems })] });
  });
}

function readDeferred(deferred: Json, masking: Masking, draft: Draft): Json {
  const { kept } = readResource(field(deferred, "resource_change"), masking);
  const reason = textField(deferred, "reason");
  const title = `${textField(kept, "address") ?? "A change"} is deferred to a later plan`;
  draft.warnings.push({ title, detail: reason?.replaceAll("_", " ") ?? "" });
  return objectOf({ reason, resource_change: kept });
}

function toolOf(plan: Lazy): Draft["tool"] {
  if (field(plan, "applyable") !== undefined) return "Terraform";
  const isOfOpenTofu = (resource: Lazy): boolean | undefined =>
    textField(resource, "provider_name")?.startsWith("registry.opentofu.org/");
  return items(field(plan, "resource_changes")).some(isOfOpenTofu) ? "OpenTofu" : null;
}

/** Shows an entry that we can't read as it stands in the masked text. */
function leaveUnparsed(kept: Json, printed: string, line: number, draft: Draft): void {
  draft.unparsed.push({ line, lines: `    ${printed}`.split("\n") });
  draft.problems.push(`The change to ${textField(kept, "address") ?? "an object without an address"} can't be read.`);
  draft.evidence.push(sha256(printed));
}

/**
 * Reads what `show -json` prints: its bytes, or its place in a larger document that is whole. The text is built anew
 * from the parts that we show, so whatever else holds secrets (variables, configuration, prior state, fields yet to be
 * invented) never gets into it. Nothing reaches `sink` of a plan that is refused.
 */
export function readJsonPlan(input: Buffer | JsonRange, rules: MaskRules, sink: Sink): Outcome<Draft<Change>> {
  const utf8 = input instanceof JsonRange ? input.bytes : input;
  const parsed = input instanceof JsonRange ? { value: input, fault: null, end: utf8.length } : openJson(input);
  const refusal = refusalOf(parsed, utf8);
  if (refusal) return refusal;

  const { value: plan, fault } = parsed;
  const masking = maskingFor(plan, rules, !fault);
  const draft: Draft<Change> = { ...emptyDraft<Change>("json"), tool: toolOf(plan) };
  const printer = new Printer(sink.write);
  // An entry's marks come after its values, so one that is cut short can't be masked.
  const isWhole = (entry: Lazy): boolean => entry !== null && !(entry instanceof JsonRange && entry.isOpen);
  const listed = (key: string): Lazy[] => items(field(plan, key)).filter((entry) => !fault || isWhole(entry));
  const flag = (key: string): boolean | undefined => [true, false].find((state) => field(plan, key) === state);

  /** Apart, so that the entry as it came, and its text, can go before its change is worked on. */
  function printed(entry: Lazy, reader: typeof readInvocation, add: (text: string) => number): Entry<DraftChange> {
    const { kept, read } = reader(built(entry), masking);
    const text = printItem(kept);
    const line = add(text);
    if (!read) leaveUnparsed(kept, text, line, draft);
    return { kept, read };
  }

  function planned({ kept, read }: Entry<DraftChange>): void {
    if (read) draft.changes.push(sink.change(read, "changes"));
    draft.evidence.push(sha256(exactValues(kept)));
  }

  for (const key of ["format_version", "terraform_version"]) printer.field(key, textField(plan, key));
  printer.list(
    "resource_changes",
    (add) => {
      for (const resource of listed("resource_changes")) {
        if (!isUneventful(resource)) planned(printed(resource, readResource, add));
      }
    },
    [],
  );
  printer.list("action_invocations", (add) => {
    for (const action of listed("action_invocations")) planned(printed(action, readInvocation, add));
  });
  const outputs = entries(field(plan, "output_changes"))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([name, change]): [string, Json][] => {
      const output = isWhole(change) ? readOutput(name, built(change), masking) : null;
      if (!output) return [];
      draft.outputs.push(...(output.read ?? []));
      draft.evidence.push(sha256(JSON.stringify(name) + exactValues(output.kept)));
      return [[name, output.kept]];
    });
  printer.field("output_changes", new Map(outputs));
  printer.list("resource_drift", (add) => {
    for (const resource of listed("resource_drift")) {
      const { kept, read } = readResource(built(resource), masking);
      if (read && (read.action === "delete" || read.attributes.some(isRealChange)))
        draft.outside.push(sink.change({ ...read, reasons: [] }, "outside"));
      if (!isUneventful(resource)) add(printItem(kept));
    }
  });
  printer.list("deferred_changes", (add) => {
    for (const deferred of listed("deferred_changes")) add(printItem(readDeferred(built(deferred), masking, draft)));
  });
  printer.list("checks", (add) => readChecks(plan, masking, draft).map(printItem).forEach(add));
  printer.field("timestamp", textField(plan, "timestamp"));
  for (const key of ["applyable", "complete", "errored"]) printer.field(key, flag(key));
  printer.end(!fault);

  const code = field(field(plan, "configuration"), "root_module");
  const state = field(field(field(plan, "prior_state"), "values"), "root_module");
  if (code && !fault)
    draft.trace = (changes) =>
      causesOf(
        changes,
        () => configurationOf(code),
        () => dependenciesOfState(state),
      );

  if (fault) draft.problems.push("The JSON ends early, so it is cut short.");
  if (flag("errored")) draft.problems.push("Planning failed, so this is not all that would change.");
  else if (flag("complete") === false) {
    const detail = "It targets some resources, or defers some changes. Another plan must follow it.";
    draft.warnings.push({ title: "This plan covers only part of the configuration", detail });
  }
  return done(draft);
}
