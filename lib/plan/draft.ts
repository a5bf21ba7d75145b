import { createHash } from "node:crypto";
import { countLines } from "@/lib/syntax/runs";
import { hashesOf } from "./digest";
import type { Change, Diff, Plan, Summary } from "./model";
import { withItemsPaired } from "./pairing/pair";

/** A change as a reader finds it, before what follows from its attributes is worked out. */
export interface DraftChange extends Omit<Change, "fingerprint" | "shape" | "size" | "forcedBy"> {
  /** Set if they are not those of `attributes`, which then show its documents as text. */
  hashes?: Pick<Change, "fingerprint" | "shape">;
}

export type Section = "changes" | "outside";

export interface Draft<Of extends DraftChange = DraftChange> extends Omit<
  Plan,
  "complete" | "digest" | "summary" | "causes" | "changes" | "outside"
> {
  changes: Of[];
  outside: Of[];
  /** Whatever else tells this plan from another, for the digest. Its order doesn't count. */
  evidence: string[];
  /** Set where the plan says what refers to what. */
  trace?: (changes: Change[]) => Plan["causes"];
}

const HASHED_AT_ONCE = 1000;

export function emptyDraft<Of extends DraftChange = DraftChange>(format: Plan["format"]): Draft<Of> {
  const lists = { problems: [], changes: [], outputs: [], outside: [], warnings: [], unparsed: [], evidence: [] };
  return { format, tool: null, ...lists };
}

export function summarize(changes: DraftChange[]): Summary {
  const summary = { add: 0, change: 0, destroy: 0, import: 0, forget: 0 };
  for (const { action, imported, keepsOld } of changes) {
    if (action === "create" || action === "replace") summary.add++;
    if (action === "update") summary.change++;
    if (action === "forget" || keepsOld) summary.forget++;
    else if (action === "delete" || action === "replace") summary.destroy++;
    if (imported) summary.import++;
  }
  return summary;
}

export function sizeOf(diffs: Diff[]): number {
  let size = 0;
  for (const diff of diffs) {
    if (diff.kind === "unparsed") size += diff.lines.length;
    else if (diff.kind === "text") size += diff.lines.reduce((sum, { text }) => sum + countLines(text), 2);
    else size += "children" in diff ? sizeOf(diff.children) + 2 : 1;
  }
  return size;
}

/** Paths name keys only: the text hides list items, so it can't give their positions. */
function forcingPaths(diffs: Diff[], parent: string, found: Set<string>): Set<string> {
  for (const diff of diffs) {
    if (diff.kind === "hidden" || diff.kind === "unparsed") continue;
    const path = parent && diff.key !== null ? `${parent}.${diff.key}` : (diff.key ?? parent);
    if (diff.forcesReplacement) found.add(path);
    else if ("children" in diff) forcingPaths(diff.children, path, found);
  }
  return found;
}

export function finishChange(draft: DraftChange): Change {
  const { attributes, hashes = hashesOf(attributes), ...head } = draft;
  const paired = draft.action === "create" || draft.action === "delete" ? attributes : withItemsPaired(attributes);
  return {
    ...head,
    ...(draft.action === "replace" && { forcedBy: [...forcingPaths(attributes, "", new Set())] }),
    ...hashes,
    size: sizeOf(paired),
    attributes: paired,
  };
}

/** The SHA-256 of its JSON, which for a large plan would be a string as long as the plan. */
function hashOfList(parts: (string | boolean | string[])[]): string {
  const hash = createHash("sha256");
  for (const [index, part] of parts.entries()) {
    hash.update(index === 0 ? "[" : ",");
    if (!Array.isArray(part)) hash.update(JSON.stringify(part));
    else {
      hash.update("[");
      for (let at = 0; at < part.length; at += HASHED_AT_ONCE) {
        hash.update((at > 0 ? "," : "") + JSON.stringify(part.slice(at, at + HASHED_AT_ONCE)).slice(1, -1));
      }
      hash.update("]");
    }
  }
  return hash.update("]").digest("hex");
}

function digestOf(draft: Draft, changes: Change[]): string {
  const resources: string[] = [];
  const invoked: string[] = [];
  for (const change of changes) {
    const { address, action, deposed, movedFrom, imported, replaceOrder, keepsOld, reasons, fingerprint } = change;
    const form = [address, action, deposed, movedFrom, imported, replaceOrder, keepsOld, reasons, fingerprint];
    (action === "invoke" ? invoked : resources).push(JSON.stringify(form));
  }
  // Actions run in the order given; resources don't.
  const whole = draft.problems.length === 0;
  const outputs = hashesOf(draft.outputs).fingerprint;
  return hashOfList([draft.format, whole, resources.sort(), invoked, outputs, draft.evidence.toSorted()]);
}

export function planOf(draft: Draft<Change>): Plan {
  const { changes } = draft;
  const causes = draft.trace?.(changes);
  return {
    format: draft.format,
    tool: draft.tool,
    complete: draft.problems.length === 0,
    problems: [...new Set(draft.problems)],
    digest: digestOf(draft, changes),
    summary: summarize(changes),
    ...(causes && { causes }),
    changes,
    outputs: withItemsPaired(draft.outputs),
    outside: draft.outside,
    warnings: draft.warnings,
    unparsed: draft.unparsed,
  };
}
