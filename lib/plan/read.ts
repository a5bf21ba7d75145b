import { done, fail, type Failure, type Outcome } from "@/lib/outcome";
import { toUtf8 } from "./decode";
import { finishChange, planOf, type Draft, type Section } from "./draft";
import { judging, RULES_VERSION } from "./findings/judge";
import { MORE_AFTER_JSON, readJsonPlan, type Sink } from "./json/document";
import { MAX_PLAN_PARTS, tooLarge } from "@/lib/syntax/limits";
import { maskDiagnostics } from "@/lib/mask/text/diagnostics";
import { maskRules, type MaskOptions, type MaskRules } from "@/lib/mask/rules";
import type { Change, Plan } from "./model";
import { JsonRange } from "@/lib/syntax/json";
import { cleanLines, hasPaddedHeredoc, holdsPlan, withoutPrefix } from "@/lib/syntax/clean";
import { streamTextPlan } from "./text/document";
import { maskPlanLines } from "@/lib/mask/text/plan";
import { splitLines } from "./text/split";
import { withMarkersInPlace } from "./text/moved-markers";

export interface ReadPlan {
  plan: Plan;
  /** The plan as it came, but masked, and without colours or a log's prefixes. */
  text: string;
}

export interface ReadOptions extends MaskOptions {
  maxBytes?: number | undefined;
}

/** Is handed a plan's parts as they are read. What it doesn't keep takes no memory. */
export interface Keeper {
  /** The plan holds what this gives, in place of the change. */
  change(change: Change, section: Section): Change;
  /** The next pieces of the masked text. They may be made only when they are asked for. */
  text(pieces: Iterable<string>): void;
}

const LINES_IN_A_PIECE = 2000;

const JSON_OBJECT = /^\s*\{\s*"/;
const JSON_START_BYTES = 65_536;
const GIVE_A_PLAN = "Give the output of `tofu show -no-color` or `tofu show -json` for a saved plan.";
const NOT_TEXT = "The input has NUL bytes: it is no text, or UTF-16 with no byte order mark. Save the plan as UTF-8.";
const MARKERS_GUESSED =
  "The markers were moved to the first column, so a heredoc's changes can't be told from its list items. Give the plan as it was printed.";

const PADDED = {
  title: "The text's lines end in spaces",
  detail:
    "They are kept in strings of several lines, so those values and the digest may differ from the plan's own. Save the plan with `tofu show -no-color plan.out > plan.txt`.",
};

function noPlan(lines: string[]): Failure {
  const error = lines.map((line) => /^(?:│ )?Error: (.{1,300})/.exec(line)?.[1]).find(Boolean);
  if (error || lines.some((line) => line.startsWith("Planning failed."))) {
    const cause = error ? `: ${maskDiagnostics([error]).join("")}` : "";
    return fail("invalid", `This is the output of a run that failed${cause}. Fix the error and plan again.`, {
      reason: "plan-failed",
    });
  }
  if (lines.some((line) => line.includes("\0"))) return fail("invalid", NOT_TEXT, { reason: "not-a-plan" });
  const cause = lines.some((line) => line.trim()) ? "No plan was found in the input." : "The input is empty.";
  return fail("invalid", `${cause} ${GIVE_A_PLAN}`, { reason: "not-a-plan" });
}

/** JSON with something above it or before its lines: a fence, the echoed command, timestamps. */
function wrappedJson(lines: string[]): string | null {
  const key = lines.findIndex((line) => line.includes('"format_version"'));
  const above = lines.slice(0, key + 1);
  const bare = above.findLastIndex((line) => /^\{\s*("|$)/.test(line));
  const start = bare >= 0 ? bare : above.findLastIndex((line) => line.includes("{"));
  // Changes above the start would go unread.
  if (lines.slice(0, start).some((line) => line.includes('"resource_changes"'))) return null;
  const first = lines[start];
  if (first === undefined) return null;
  const json = withoutPrefix(lines.slice(start), first.slice(0, first.indexOf("{"))).join("\n");
  return JSON_OBJECT.test(json) ? json : null;
}

function* piecesOf(lines: string[]): Iterable<string> {
  for (let at = 0; at < lines.length; at += LINES_IN_A_PIECE) {
    yield (at > 0 ? "\n" : "") + lines.slice(at, at + LINES_IN_A_PIECE).join("\n");
  }
}

function sinkFor(keeper: Keeper): Sink {
  const judge = judging();
  return {
    change: (change, section) => keeper.change(judge(finishChange(change), section), section),
    write: (piece) => keeper.text([piece]),
  };
}

function readAnyForm(utf8: Buffer, rules: MaskRules, keeper: Keeper): Outcome<Draft<Change>> {
  const sink = sinkFor(keeper);
  const isJson = JSON_OBJECT.test(utf8.toString("utf8", 0, JSON_START_BYTES));
  const asJson = isJson ? readJsonPlan(utf8, rules, sink) : null;
  if (asJson && (asJson.ok || asJson.problem.code === "too-large" || asJson.problem.reason === MORE_AFTER_JSON))
    return asJson;
  const given = splitLines(utf8, MAX_PLAN_PARTS);
  if (given === null) return tooLarge(`${MAX_PLAN_PARTS.toLocaleString("en")} lines`);

  const { lines, guessed } = withMarkersInPlace(cleanLines(given));
  if (holdsPlan(lines)) {
    const masked = maskDiagnostics(maskPlanLines(lines, rules), { sparePlan: true });
    const draft = streamTextPlan(masked, sink.change);
    if (guessed) draft.problems.push(MARKERS_GUESSED);
    if (hasPaddedHeredoc(lines)) draft.warnings.push(PADDED);
    keeper.text(piecesOf(masked));
    return done(draft);
  }
  if (asJson) return asJson;
  const json = wrappedJson(lines);
  return json === null ? noPlan(lines) : readJsonPlan(Buffer.from(json), rules, sink);
}

function readBytes(bytes: Uint8Array, options: ReadOptions, keeper: Keeper): Outcome<Draft<Change>> {
  const decoded = toUtf8(bytes, options.maxBytes);
  if (!decoded.ok) return decoded;
  const read = readAnyForm(decoded.value.utf8, maskRules(options), keeper);
  if (read.ok && decoded.value.damaged) {
    read.value.problems.push(
      "Some bytes are neither UTF-8 nor UTF-16, and are shown as \uFFFD. Save the plan as UTF-8.",
    );
  }
  return read;
}

/** Reads a plan's text or JSON, packed or not, as the controller stores it or sends it, or as people save it. */
export function streamPlan(input: Uint8Array | JsonRange, options: ReadOptions, keeper: Keeper): Outcome<Plan> {
  const read =
    input instanceof JsonRange
      ? readJsonPlan(input, maskRules(options), sinkFor(keeper))
      : readBytes(input, options, keeper);
  return read.ok ? done({ ...planOf(read.value), judgedBy: RULES_VERSION }) : read;
}

/** Keeps all of the plan in memory. */
export function readPlan(bytes: Uint8Array, options: ReadOptions = {}): Outcome<ReadPlan> {
  const all: Iterable<string>[] = [];
  const plan = streamPlan(bytes, options, { change: (change) => change, text: (pieces) => all.push(pieces) });
  if (!plan.ok) return plan;
  let text: string | undefined;
  return done({
    plan: plan.value,
    // Few need the text in one piece, and joining it takes twice the plan's size in memory.
    get text() {
      return (text ??= all.flatMap((pieces) => [...pieces]).join(""));
    },
  });
}
