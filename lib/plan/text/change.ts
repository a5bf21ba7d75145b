import { identify } from "@/lib/syntax/address";
import { HEADING, splitHeading } from "@/lib/syntax/heading";
import type { DraftChange } from "../draft";
import type { Action, Diff } from "../model";
import { DEPOSED, KEEPS_OLD, reasonOfText, TAINTED, triggerReason } from "../reasons";
import { readEntries, type Cursor } from "./attributes";
import { isBlank, RESOURCE_OPENING } from "@/lib/syntax/line";

interface PrintedChange {
  change: DraftChange;
  /** Only `planned` changes are made by this plan. */
  role: "planned" | "outside" | "deferred";
}

type Effect = Pick<DraftChange, "action" | "replaceOrder" | "keepsOld">;

const EFFECTS: Record<string, Effect> = {
  "+": { action: "create" },
  "~": { action: "update" },
  "-": { action: "delete" },
  "<=": { action: "read" },
  ".": { action: "forget" },
  "-/+": { action: "replace", replaceOrder: "destroy-first" },
  "+/-": { action: "replace", replaceOrder: "create-first" },
  "./+": { action: "replace", keepsOld: true },
  "+/.": { action: "replace", keepsOld: true },
};

const VERBS: [RegExp, Action][] = [
  [/^will be created$/, "create"],
  [/^(will be updated in-place|has changed|has been changed)$/, "update"],
  [/^(will be destroyed|has been deleted)$/, "delete"],
  [/^will be read during apply$/, "read"],
  [/^(is tainted, so (it )?)?must be replaced$/, "replace"],
  [/^will be replaced(, as requested| due to changes in replace_triggered_by)$/, "replace"],
  [/^will (be removed from|no longer be managed by) [\w ]{1,30},? but will not be destroyed$/, "forget"],
  [/^will be imported$/, "import"],
  [/^has moved to /, "move"],
];
const BARE_REMARK = /^ (\(because .*)$/;
const BY_IDENTITY = "imported using resource identity";
const KEEPS_OLD_SUFFIX =
  /( - older instance will not be destroyed \(lifecycle\.destroy = false\)|, but the existing object will not be destroyed)$/;
const OUTSIDE = /^has (changed|been changed|been deleted)$/;
const TRIGGERED = /^ {4}# Actions to be invoked (before|after) this change in order: *$/;
const ACTION_ADDRESS = /^ {4}# (\S.*)$/s;
const ACTION_OPENING = /^ {4}action "([^"]+)" "([^"]+)" \{ *$/;

/** OpenTofu prints a forgotten resource's attributes in column 4; nothing else inside a change stands further left. */
const RESOURCE_COLUMN = 3;

function readBody(cursor: Cursor, opening: string): Diff[] {
  cursor.at++;
  const rest = opening
    .slice(opening.indexOf("{") + 1)
    .replace(" # forces replacement", "")
    .trim();
  if (rest === "}") return [];
  const attributes = readEntries(cursor, RESOURCE_COLUMN);
  if (rest !== "") attributes.unshift({ kind: "unparsed", lines: [opening] });
  if (/^ {0,4}\} *$/.test(cursor.lines[cursor.at] ?? "")) cursor.at++;
  else cursor.cut = true;
  return attributes;
}

function applyRemark(change: DraftChange, remark: string): void {
  const text = remark.startsWith("(") && remark.endsWith(")") ? remark.slice(1, -1) : remark;
  if (text.startsWith("moved from ")) change.movedFrom = text.slice("moved from ".length);
  else if (text.startsWith('imported from "')) change.imported = { id: text.slice('imported from "'.length, -1) };
  else if (text === "will be imported first") change.imported ??= { id: null };
  else if (text.startsWith(DEPOSED)) change.reasons.push(DEPOSED);
  else if (text.startsWith(BY_IDENTITY)) change.imported = { id: null, identity: text.replace(/^[^{"]*/, "") };
  else if (text !== "Warning: this will destroy the imported resource") change.reasons.push(reasonOfText(text) ?? text);
}

/** OpenTofu prints an import's identity as JSON, over several lines of remarks. */
function withIdentityJoined(remarks: string[]): string[] {
  const start = remarks.findIndex((remark) => remark.startsWith(BY_IDENTITY) && remark.endsWith("{"));
  const end = remarks.lastIndexOf("}") + 1;
  return start < 0 || end <= start
    ? remarks
    : remarks.toSpliced(start, end - start, remarks.slice(start, end).join(" "));
}

function describe(heading: string, symbol: string): PrintedChange | null {
  const { address, deposed, verb } = splitHeading(heading);
  const said = VERBS.find(([pattern]) => pattern.test(verb.replace(KEEPS_OLD_SUFFIX, "")))?.[1];
  const drawn = symbol === "" && (said === "import" || said === "move") ? { action: said } : EFFECTS[symbol];
  const identity = identify(said === "move" ? verb.slice("has moved to ".length) : address);
  // The words and the symbol must agree: we don't pick the one to believe.
  if (!identity || !drawn || (said && said !== drawn.action)) return null;

  const change: DraftChange = { ...identity, ...drawn, reasons: [], attributes: [] };
  const reason = said ? reasonOfText(verb) : verb;
  if (reason) change.reasons.push(reason);
  if (reason === TAINTED) change.tainted = true;
  if (change.keepsOld) change.reasons.push(KEEPS_OLD);
  if (deposed) change.deposed = deposed;
  if (said === "move") change.movedFrom = address;
  if (said === "import") change.imported = { id: null };
  return { change, role: verb === "was deferred" ? "deferred" : OUTSIDE.test(verb) ? "outside" : "planned" };
}

/** The remarks below a heading, and the index of the line past them. */
export function remarksAt(lines: string[], from: number): { remarks: string[]; end: number } {
  const remarks: string[] = [];
  for (let end = from; ; end++) {
    const remark = (HEADING.exec(lines[end] ?? "") ?? BARE_REMARK.exec(lines[end] ?? ""))?.[1];
    if (remark === undefined) return { remarks, end };
    remarks.push(remark.trim());
  }
}

/** Reads the change whose heading is at the cursor. Null, with the cursor unmoved, if there is none. */
export function readChange(cursor: Cursor): PrintedChange | null {
  const { remarks, end } = remarksAt(cursor.lines, cursor.at);
  const opening = cursor.lines[end] ?? "";
  const [, symbol, type] = RESOURCE_OPENING.exec(opening) ?? [];
  const heading = remarks.shift();
  const printed = heading === undefined || symbol === undefined ? null : describe(heading, symbol.trim());
  if (!printed || printed.change.type !== type) return null;

  for (const remark of withIdentityJoined(remarks)) applyRemark(printed.change, remark);
  cursor.at = end;
  printed.change.attributes = readBody(cursor, opening);
  return printed;
}

function readAction(cursor: Cursor, from: number, known: { address?: string; module: string }): DraftChange | null {
  const named = ACTION_ADDRESS.exec(cursor.lines[from] ?? "")?.[1]?.trimEnd();
  const at = named === undefined ? from : from + 1;
  const opening = ACTION_OPENING.exec(cursor.lines[at] ?? "");
  if (!opening) return null;
  // Terraform 1.15 prints no address for a triggered action, which is in the module of its resource.
  const inModule = `${known.module && `${known.module}.`}action.${opening[1]}.${opening[2]}`;
  const identity = identify(named ?? known.address ?? inModule);
  if (!identity) return null;

  cursor.at = at;
  const body = readBody(cursor, opening[0]);
  const config = body.length === 1 && body[0]?.kind === "block" && body[0].key === "config" ? body[0] : undefined;
  return { ...identity, action: "invoke", reasons: [], attributes: config?.children ?? body };
}

/** Reads the actions that Terraform prints below the change that triggers them. */
export function readTriggeredActions(cursor: Cursor, trigger: DraftChange): DraftChange[] {
  const actions: DraftChange[] = [];
  let when: string | undefined;
  for (let at = cursor.at; at < cursor.lines.length; at++) {
    const line = cursor.lines[at] ?? "";
    if (isBlank(line)) continue;
    const announced = TRIGGERED.exec(line)?.[1];
    when = announced ?? when;
    const action = when && readAction(cursor, announced ? at + 1 : at, { module: trigger.module });
    if (!when || !action) break;
    actions.push({ ...action, reasons: [triggerReason(when, trigger.address)] });
    at = cursor.at - 1;
  }
  return actions;
}

/** Reads an action asked for with `-invoke`, whose heading is at the cursor. */
export function readInvokedAction(cursor: Cursor): DraftChange | null {
  const { address, verb } = splitHeading(HEADING.exec(cursor.lines[cursor.at] ?? "")?.[1] ?? "");
  const asked = /^will be invoked(?: \((called from .*)\))? *$/s.exec(verb);
  const action = asked && readAction(cursor, cursor.at + 1, { address, module: "" });
  return action && { ...action, reasons: [asked?.[1] ?? "as requested"] };
}
