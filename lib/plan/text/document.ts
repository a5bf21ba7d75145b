import { namesChange } from "@/lib/syntax/heading";
import { emptyDraft, type Draft, type DraftChange, type Section } from "../draft";
import { LEFT_OUT } from "@/lib/mask/text/diagnostics";
import { readEntries, type Cursor } from "./attributes";
import { readChange, readInvokedAction, readTriggeredActions, remarksAt } from "./change";
import { countProblems, countsOf, type Counts } from "./counts";
import { isBlank, RESOURCE_OPENING } from "@/lib/syntax/line";
import { proseAt } from "./prose";

interface Reader extends Cursor {
  draft: Draft;
  add(change: DraftChange, section: Section): void;
  /** `changes` runs from the first planned change to the `Plan:` line. */
  section: "outside" | "changes" | null;
  counts: Counts | null;
  /** The different `Plan:` and "No changes" lines. A pull request's comment may repeat one. */
  verdicts: Set<string>;
  /** A sentence was met that ends a plan without resource changes. */
  ended: boolean;
  /** The sentence above the first change was met. */
  begun: boolean;
  /** The lines met so far that a plan has once at most. */
  openings: string[];
}

const OUTPUTS = "Changes to Outputs:";
const OUTPUT_COLUMN = 4;
const LONE_MARKER = /^ {2}[-+~]$/;
const NO_CHANGES = /^No (current )?changes\. [A-Z][a-z -]+\. *$/;
const FAILED = /^(Planning failed\.|(OpenTofu|Terraform) planned the following actions, but then encountered)/;
const DIAGNOSTIC = /^(│ )?(Warning|Error): (.*)$/s;
const STRAY_ATTRIBUTE = /^ {2,}[-+~] \S+ += /;
const OPENING = /used the selected providers|will perform the following actions|^Changes to Outputs:/;
/** A JSON plan's changes, or the object in which the controller stores a plan. */
const OTHER_FORM = /"resource_changes":|^ *"?tfplan"?: /;
const SEVERAL_PLANS = "The text holds more than one plan. Give one at a time.";
const TOOL = /^(?:Note: Objects have changed outside of )?(OpenTofu|Terraform)\b|to the (OpenTofu|Terraform)\b/;
const NO_BEGINNING = {
  title: "The text lacks the plan's first lines",
  detail: "Its changes add up to the Plan: line, but that line counts no reads or moves, and not always forgets.",
};

const isOtherPlan = (line: string): boolean => line.includes(LEFT_OUT) || OTHER_FORM.test(line);

function leaveUnparsed(reader: Reader, end: number): void {
  const { unparsed, evidence } = reader.draft;
  const last = unparsed.at(-1);
  const run = last && last.line + last.lines.length === reader.at + 1 ? last : { line: reader.at + 1, lines: [] };
  if (run !== last) unparsed.push(run);
  for (; reader.at < end; reader.at++) {
    const line = reader.lines[reader.at] ?? "";
    run.lines.push(line);
    if (reader.section === "changes") evidence.push(`${evidence.length} ${line}`);
  }
}

function takeChange(reader: Reader): boolean {
  const { draft, at: start } = reader;
  const invoked = readInvokedAction(reader);
  const printed = invoked ? ({ change: invoked, role: "planned" } as const) : readChange(reader);
  if (!printed) return false;

  const { change, role } = printed;
  if (role === "deferred") {
    const detail = reader.lines.slice(start, reader.at).join("\n");
    draft.warnings.push({ title: `${change.address} is deferred to a later plan`, detail });
  } else if (role === "outside" || (change.action === "move" && reader.section === "outside")) {
    reader.add(change, "outside");
  } else {
    reader.section = reader.counts ? null : "changes";
    for (const one of [change, ...readTriggeredActions(reader, change)]) reader.add(one, "changes");
  }
  if (reader.cut) draft.problems.push(`The text breaks off inside ${change.address}.`);
  return true;
}

/** Keeps what looks like a change, but can't be read as one, in view and out of the counts. */
function takeStrayChange(reader: Reader): boolean {
  const { lines, at } = reader;
  let { end } = remarksAt(lines, at);
  const opens = RESOURCE_OPENING.test(lines[end] ?? "");
  if (!opens && end === at) return false;
  if (opens) for (end++; /^( {4}|\})/.test(lines[end] ?? "");) end++;
  if (opens || reader.section === "changes" || namesChange(lines[at] ?? ""))
    reader.draft.problems.push(`The change on line ${at + 1} can't be read.`);
  leaveUnparsed(reader, end);
  return true;
}

function takeOutputs(reader: Reader): void {
  reader.at++;
  reader.section = null;
  const outputs = readEntries(reader, OUTPUT_COLUMN - 1);
  const last = outputs.at(-1);
  const next = reader.lines[reader.at] ?? "";
  const breaksOff = !last || last.kind === "unparsed" || LONE_MARKER.test(next);
  if (reader.cut || breaksOff) reader.draft.problems.push("The text breaks off inside the outputs.");
  for (const output of outputs) reader.draft.outputs.push(output);
}

function startsSection({ lines }: Reader, at: number): boolean {
  const line = lines[at] ?? "";
  if (line.startsWith(OUTPUTS) || line.startsWith("Plan: ") || isOtherPlan(line)) return true;
  // A warning can hold an example, with comments and `resource` blocks, but without addresses and symbols.
  if (namesChange(line) || RESOURCE_OPENING.exec(line)?.[1]?.trim()) return true;
  return [DIAGNOSTIC, NO_CHANGES, FAILED].some((start) => start.test(line)) || !!proseAt(lines, at);
}

/** With colours a diagnostic stands in a box. Without, nothing marks its end but the start of something else. */
function takeDiagnostic(reader: Reader, [, boxed, severity, title = ""]: RegExpExecArray): void {
  const { lines, draft, at } = reader;
  let end = at + 1;
  while (end < lines.length && (boxed ? lines[end]?.startsWith("│") : !startsSection(reader, end))) end++;
  if (severity === "Error") {
    draft.problems.push(`The run failed: ${title.trim()}`);
    leaveUnparsed(reader, end);
    return;
  }
  const detail = lines.slice(at + 1, end).map((line) => (boxed ? line.slice(2) : line));
  draft.warnings.push({ title: title.trim(), detail: detail.join("\n").replace(/^\n+/, "").trimEnd() });
  reader.at = end;
}

function takeVerdict(reader: Reader, line: string): boolean {
  const counts = countsOf(line);
  if (!counts && !NO_CHANGES.test(line)) return false;
  reader.counts ??= counts;
  reader.verdicts.add(line.trimEnd());
  reader.section = null;
  reader.at++;
  return true;
}

function takeProse(reader: Reader, line: string): boolean {
  const prose = proseAt(reader.lines, reader.at);
  if (!prose) return false;
  const tool = TOOL.exec(reader.lines.slice(reader.at, prose.end).join(" "));
  reader.draft.tool ??= (tool?.[1] ?? tool?.[2] ?? null) as Draft["tool"];
  reader.ended ||= prose.endsPlan;
  if (line.startsWith("Note: Objects have changed")) reader.section = "outside";
  if (line.includes("will perform the following actions")) reader.section = "changes";
  reader.begun ||= line.includes(" the following action");
  reader.at = prose.end;
  return true;
}

function takeOther(reader: Reader, line: string): void {
  const { problems } = reader.draft;
  if (FAILED.test(line)) problems.push("Planning failed, so this is not all that would change.");
  if (isOtherPlan(line)) problems.push(SEVERAL_PLANS);
  if (STRAY_ATTRIBUTE.test(line))
    problems.push("Some attributes stand outside any change: lines are missing or out of place.");
  leaveUnparsed(reader, reader.at + 1);
}

function takeNext(reader: Reader): void {
  const line = reader.lines[reader.at] ?? "";
  const diagnostic = DIAGNOSTIC.exec(line);
  reader.cut = false;
  reader.openings.push(...(OPENING.exec(line) ?? []));
  if (isBlank(line)) reader.at++;
  else if (diagnostic) takeDiagnostic(reader, diagnostic);
  else if (line.trimEnd() === OUTPUTS) takeOutputs(reader);
  else if (!takeChange(reader) && !takeStrayChange(reader) && !takeVerdict(reader, line) && !takeProse(reader, line)) {
    takeOther(reader, line);
  }
}

function endProblems({ lines, draft, counts, verdicts, ended, section, openings }: Reader): string[] {
  const deniesOutputs = !counts && verdicts.size > 0 && draft.outputs.length > 0;
  if (verdicts.size > 1 || new Set(openings).size < openings.length || deniesOutputs) return [SEVERAL_PLANS];
  if (!counts && (draft.changes.length > 0 || section === "changes" || (verdicts.size === 0 && !ended))) {
    return ["The text ends before its Plan: line, so it is cut short."];
  }
  const last = lines.at(-1) ?? "";
  if (last !== "" && last !== OUTPUTS && OUTPUTS.startsWith(last)) return ["The text breaks off before the outputs."];
  return counts ? countProblems(counts, draft.changes) : [];
}

/** Reads the lines that `show -no-color` prints. They are already clean and masked. */
export function streamTextPlan<Kept extends DraftChange>(
  lines: string[],
  keep: (change: DraftChange, section: Section) => Kept,
  ranges?: Cursor["ranges"],
): Draft<Kept> {
  const draft = emptyDraft<Kept>("text");
  const add: Reader["add"] = (change, section) => draft[section].push(keep(change, section));
  const cursor = { lines, at: 0, cut: false, known: new Map(), ranges };
  const met = { counts: null, verdicts: new Set<string>(), ended: false, begun: false, openings: [] };
  const reader: Reader = { ...cursor, ...met, draft, add, section: null };
  while (reader.at < lines.length) takeNext(reader);
  draft.problems.push(...endProblems(reader));
  if (reader.counts && !reader.begun && draft.problems.length === 0) draft.warnings.push(NO_BEGINNING);
  return draft;
}

/** Keeps each change as it was read. */
export function readTextPlan(lines: string[], ranges?: Cursor["ranges"]): Draft {
  return streamTextPlan(lines, (change) => change, ranges);
}
