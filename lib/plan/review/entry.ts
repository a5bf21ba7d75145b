import type { Action, Diff, Finding, Judgement } from "@/lib/plan/model";
import { isKeyed, isShownAsText, someDiff } from "./values";
import { ACTION_WORDS } from "./wording";

export type Section = "changes" | "outputs" | "outside";

/** How a change stands to an earlier plan. */
export type Since = "new" | "differs" | "gone";

export const SINCE_WORDS: Record<Since, string> = { new: "New", differs: "Differs", gone: "No longer planned" };

/** From the gravest down. */
export const KIND_WORDS: Record<Finding["kind"], string> = {
  data: "Data",
  exposure: "Exposure",
  privilege: "Privilege",
  capacity: "Capacity",
  protection: "Protection",
  audit: "Auditing",
  unknown: "Not known",
};
const KINDS = Object.keys(KIND_WORDS);

/** It goes with `losesData`, which has a mark of its own wherever a change is listed. */
export const DESTROYS_DATA: Finding = { kind: "data", text: "Destroys the data that it holds" };

export function byGravity(a: Finding, b: Finding): number {
  return KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind);
}

/** What a finding says in our own words, without what it quotes of the plan. */
export function titleOf({ text }: Finding): string {
  return text.split(": ", 1).join();
}

export function findingsBesideData({ findings = [] }: Judgement): Finding[] {
  return findings.filter(({ text }) => text !== DESTROYS_DATA.text);
}

export function unparsedIn(attributes: Diff[]): Finding[] {
  const has = (matches: (diff: Diff) => boolean): boolean => attributes.some((one) => someDiff(one, matches));
  const isUnparsed = (diff: Diff): boolean => diff.kind === "unparsed";
  const isUnjudged = (diff: Diff): boolean => isShownAsText(diff) && isKeyed(diff) && diff.op !== "same";
  if (!has((diff) => isUnparsed(diff) || isUnjudged(diff))) return [];
  return [
    ...(has(isUnparsed) ? ["Has lines that were not understood"] : []),
    ...(has(isUnjudged) ? ["Has a document that is too large to judge"] : []),
  ].map((text) => ({ kind: "unknown", text }));
}

/** One thing to review: a change, a change made outside, or the outputs. It is all that the browser needs to list it. */
export interface Entry extends Judgement {
  /** Unique in the plan. It is the address, for all but deposed objects, outputs and changes made outside. */
  anchor: string;
  section: Section;
  /** In its section of the plan. */
  position: number;
  address: string;
  action: Action;
  module: string;
  type: string;
  notes: string[];
  size: number;
  /** Differs whenever the address, or what is done to it, does. */
  mark: string;
  /** Equal for changes that can fold into one. */
  likeness: string;
  since?: Since;
}

export function isDestructive({ section, action }: Entry): boolean {
  return section === "changes" && (action === "delete" || action === "replace");
}

export function concernsAccess(entry: Entry): boolean {
  return (
    entry.changesAccess ?? entry.findings?.some(({ kind }) => kind === "exposure" || kind === "privilege") ?? false
  );
}

export function needsCare(entry: Entry): boolean {
  return isDestructive(entry) || concernsAccess(entry) || entry.findings !== undefined;
}

/** The plan doesn't make the changes made outside, so they never get its verbs. */
export function verbOf({ section, action }: Pick<Entry, "section" | "action">): string {
  if (section !== "outside") return ACTION_WORDS[action].verb;
  return action === "delete" ? "Deleted outside" : action === "move" ? "Moved outside" : "Changed outside";
}

export interface Target {
  anchor: string;
  line?: number;
}

/** The anchor of the raw text, whose lines can be linked to like a change's. */
export const TEXT_ANCHOR = "text";

export function hashOf({ anchor, line }: Target): string {
  const escaped = encodeURIComponent(anchor.replace(/\p{Surrogate}/gu, "\uFFFD"));
  const readable = escaped.replace(/%(?:5B|5D|3A|2F)/g, decodeURIComponent);
  return `#${readable}${line === undefined ? "" : `:L${line}`}`;
}

/** The ways to read a fragment, since a link that was typed may hold a `%` that is no escape. */
export function targetsIn(hash: string): Target[] {
  const [, anchor = "", line] = /^#?(.*?)(?::L([1-9]\d{0,8}))?$/s.exec(hash) ?? [];
  const decoded = anchor.replace(/(?:%[0-9a-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
  const anchors = new Set([decoded, anchor.replaceAll("%22", '"').replaceAll("%20", " ")]);
  return anchor === "" ? [] : [...anchors].map((name) => ({ anchor: name, ...(line && { line: Number(line) }) }));
}
