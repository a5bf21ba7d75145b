import { namesChange } from "@/lib/syntax/heading";
import { COPIES, type MaskRules } from "../rules";
import { KEY_END, KEY_START } from "../secrets/private-key";
import { mayHoldSecret } from "../secrets/document";
import { SecretFinder } from "../secrets/finder";
import { HASH_HINT } from "../secrets/hashes";
import { assignedSpans, shapeSpans } from "../secrets/shapes";
import { hide, joined, numbering } from "../secrets/spans";
import { markedCopies, unseenCopies } from "./copied";
import { Hider, type Edits, type Findings } from "./hide";
import { isBlank, lineOf, RESOURCE_OPENING } from "@/lib/syntax/line";
import { endOfResource, isDeep, maskAttributeLines, OUTSIDE_COLUMN, showsValueOf } from "./attributes";
import { readPrinted, sideOf, type Printed, type PrintedField, type Side } from "./printed";

/** The lines inside a resource or an action, or, with no type, the outputs. */
interface Body {
  type: string | null;
  from: number;
  to: number;
}

const SIDES: Side[] = ["before", "after"];
const ACTION_OPENING = /^ {4}action "([^"]+)" "[^"]+" \{/;
const DATA = /\bdata"? += \{|\b(?:secure|masked|sensitive)/i;
const SHORT_STRING = /(?<=")[^"\s]{1,7}(?=")/g;
const KEY_LINE = /[A-Za-z\d+/=]{16,}(?=\s*$)/;
const LINES_AT_ONCE = 1000;
/** As in the rest of a message. */
const HIDDEN = "***";

const isOutside = (line: string): boolean => !isBlank(line) && lineOf(line).column < OUTSIDE_COLUMN;

function bodiesOf(lines: string[]): Body[] {
  const bodies: Body[] = [];
  for (let at = 0; at < lines.length;) {
    const line = lines[at++] ?? "";
    if (isDeep(line)) continue;
    const from = at;
    const type = RESOURCE_OPENING.exec(line)?.[2] ?? ACTION_OPENING.exec(line)?.[1] ?? null;
    if (type !== null) at = endOfResource(lines, from);
    else if (line.trimEnd() === "Changes to Outputs:") while (at < lines.length && !isOutside(lines[at] ?? "")) at++;
    if (at > from) bodies.push({ type, from, to: at });
  }
  return bodies;
}

/**
 * Says whether the lines of a body pass `test`, which gets many at a time. A large plan is mostly the same few lines, and
 * those that have just failed are left out.
 */
function anyLines(test: (lines: string[]) => boolean): (lines: string[], body: Body) => boolean {
  const failed = new Set<string>();
  return (lines, { from, to }) => {
    for (let at = from; at < to; at += LINES_AT_ONCE) {
      if (failed.size > LINES_AT_ONCE * 2) failed.clear();
      const fresh = lines
        .slice(at, Math.min(to, at + LINES_AT_ONCE))
        .filter((line) => !failed.has(line) && failed.add(line));
      if (!test(fresh)) continue;
      for (const line of fresh) failed.delete(line);
      return true;
    }
    return false;
  };
}

function hintsAtSecret(lines: string[]): boolean {
  // Indentation is most of a plan. One space stays, since a hint may start with one.
  const text = ["", ...lines.map((line) => line.trimStart())].join("\n ");
  return mayHoldSecret(text) || HASH_HINT.test(text) || DATA.test(text);
}

/** A resource that is being created has no copy of its input yet. */
function showsCopy(lines: string[], { type, from, to }: Body): boolean {
  const copy = COPIES.get(type ?? "")?.copy;
  return copy !== undefined && lines.slice(from, to).some((line) => showsValueOf(copy, line));
}

/** Each output stands alone, as in a JSON plan. */
function rootsOf(printed: Printed, side: Side): PrintedField[] {
  const root = sideOf(printed, side);
  return printed.key === null
    ? (root.fields ?? []).map((output) => ({ key: null, printed, fields: [output] }))
    : [root];
}

function findIn(printed: Printed, finder: SecretFinder): Findings {
  const findings: Findings = new Map();
  for (const side of SIDES) {
    for (const [field, finding] of rootsOf(printed, side).flatMap((root) => [...finder.find(root)])) {
      const value = (field as PrintedField).printed;
      findings.set(value, { ...findings.get(value), [side]: finding });
    }
  }
  for (const value of unseenCopies(printed)) findings.set(value, { before: "whole", after: "whole" });
  return findings;
}

/** Lines that are part of no resource: a log's, a warning's, or those of a resource behind an unknown prefix. */
function hideLoose(lines: string[], bodies: Body[], finder: SecretFinder, edits: Edits): void {
  let isInKey = false;
  let at = 0;
  for (const { from, to } of [...bodies, { from: lines.length, to: lines.length }]) {
    for (; at < to; at++) {
      const line = lines[at] ?? "";
      if (at >= from && (isDeep(line) || !isOutside(line))) continue;
      // An address is never masked: it says what changes.
      if (namesChange(line) || RESOURCE_OPENING.test(line)) continue;
      const own = mayHoldSecret(line) ? [...shapeSpans(line), ...assignedSpans(line)] : [];
      let masked = hide(line, joined([...own, ...finder.copiesIn(line)]), () => HIDDEN);
      if (isInKey) masked = masked.replace(KEY_LINE, HIDDEN);
      isInKey = (isInKey || KEY_START.test(line)) && !KEY_END.test(line);
      if (masked !== line) edits.set(at, [masked]);
    }
  }
}

/** Masks the attributes that `rules` name, and the secrets that the tool did not know for such. */
export function maskPlanLines(given: string[], rules: MaskRules): string[] {
  const finder = new SecretFinder();
  const hasHint = anyLines(hintsAtSecret);
  const isSuspect = (text: string[], body: Body): boolean =>
    showsCopy(text, body) || mayHoldSecret(body.type ?? "") || hasHint(text, body);

  const givenBodies = bodiesOf(given);
  const suspects = new Set(givenBodies.filter((body) => isSuspect(given, body)));
  for (const { type, from, to } of suspects) {
    const printed = readPrinted(given, from, to, type);
    for (const secret of markedCopies(printed)) finder.learnMarked(secret);
    for (const root of SIDES.flatMap((side) => rootsOf(printed, side))) finder.learn(root);
  }

  const lines = maskAttributeLines(given, rules);
  const bodies = lines === given ? givenBodies : bodiesOf(lines);
  const hasCopy = anyLines((some) =>
    some.some(
      (line) =>
        finder.copiesIn(line).length > 0 ||
        (line.match(SHORT_STRING) ?? []).some((short) => finder.copiesIn(short).length > 0),
    ),
  );
  const edits: Edits = new Map();
  for (const body of bodies) {
    const isWorthReading = lines === given ? suspects.has(body) : isSuspect(lines, body);
    if (!isWorthReading && !(finder.knowsSecrets && hasCopy(lines, body))) continue;
    const printed = readPrinted(lines, body.from, body.to, body.type);
    const findings = findIn(printed, finder);
    if (findings.size > 0)
      new Hider(lines, edits, findings, numbering(lines.slice(body.from, body.to))).hideIn(printed);
  }
  hideLoose(lines, bodies, finder, edits);
  return edits.size === 0 ? lines : lines.flatMap((line, index) => edits.get(index) ?? line);
}
