import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { done, type Outcome } from "@/lib/outcome";
import type { JsonRange } from "@/lib/syntax/json";
import type { Coverage } from "./coverage";
import type { Section } from "./draft";
import { GzipWriter } from "./gzip-writer";
import { isEmpty } from "./head";
import { Indexer, type PlanIndex } from "./indexer";
import { holdsPlaceholder } from "@/lib/mask/rules";
import type { Diff, Plan } from "./model";
import { streamPlan } from "./read";
import { Shelf } from "./shelf";
import { assessRisk, type Risk } from "./review/risk";

export type { Section };

/** What lists show of a plan. */
export interface PlanFacts extends Pick<Plan, "digest" | "format" | "complete" | "summary" | "judgedBy"> {
  risk: Risk;
  unparsedLines: number;
  /** The attributes whose values the plan hides. */
  sensitiveNames: string[];
  /** Set if it has a numbered mask, which can stand in a string or a list, under no name. */
  hasPlaceholders?: true;
  /** Of the masked text. It can change under one id while the plan waits: warnings are no part of the id. */
  contentHash: string;
  /** Set if the plan came through the guard. */
  seal?: string;
  /** It came with numbers that are too large for the controller to pass on exactly. */
  hasRoundedNumbers?: boolean;
  /** What the guard saw beyond its changes, and what of that the seal misses. */
  coverage?: Coverage;
}

/** A plan parsed, masked and compressed: all the slow work, so that a worker thread can do it. */
export interface PackedPlan {
  facts: PlanFacts;
  isEmpty: boolean;
  head: Uint8Array;
  text: Uint8Array;
  attributes: Record<Section, Uint8Array[]>;
  /** A receipt that an earlier release stored has none. */
  index?: PlanIndex | undefined;
  /** Of a plan that the guard received. They are kept apart from the head, which policies and the API are given. */
  sealParts?: Uint8Array;
}

export interface PackOptions {
  /** In place of the limit on a plan. */
  maxBytes?: number;
  /** Asks for `whole`. */
  forPolicy?: boolean;
}

/** `whole` is the JSON with its secrets, and must never be stored. Large `bytes` are handed over, and empty afterwards. */
export type PackPlan = (
  bytes: Uint8Array,
  options?: PackOptions,
) => Promise<Outcome<PackedPlan & { whole?: Uint8Array | undefined }>>;

const LEVEL = 3;
// The copy drops zlib's spare room, which would otherwise cross to the main thread with every small result.
export const compress = (text: string): Uint8Array => new Uint8Array(gzipSync(text, { level: LEVEL }));

/** Notes what `PlanFacts` says of a plan's attributes. */
class Survey {
  unparsedLines = 0;
  readonly names = new Set<string>();

  add(diffs: Diff[], isOutput = false): void {
    for (const diff of diffs) {
      // The code is masked by these names. An id or an old output is not from the code, and would hide its changes.
      if ("children" in diff) this.add(diff.children, isOutput || (diff.key === "output" && !!diff.becomes));
      else if (diff.kind === "unparsed") this.unparsedLines += diff.lines.length;
      else if (diff.kind === "value" && diff.key !== null && diff.key !== "id" && !isOutput) {
        if (diff.before?.type === "sensitive" || diff.after?.type === "sensitive") this.names.add(diff.key);
      }
    }
  }
}

export function packPlan(
  input: Uint8Array | JsonRange,
  maskAttributes: string[],
  maxBytes?: number,
): Outcome<PackedPlan> {
  const [survey, hash, text] = [new Survey(), createHash("sha256"), new GzipWriter(LEVEL)];
  const [shelf, indexer] = [new Shelf(), new Indexer()];
  const placeholders: Pick<PlanFacts, "hasPlaceholders"> = {};
  const read = streamPlan(
    input,
    { maskAttributes, maxBytes },
    {
      change(change, section) {
        survey.add(change.attributes);
        indexer.add(change, section);
        return shelf.put(change, section);
      },
      text(pieces) {
        for (const piece of pieces) {
          if (holdsPlaceholder(piece)) placeholders.hasPlaceholders = true;
          text.writeText(piece, (bytes) => hash.update(bytes));
        }
      },
    },
  );
  if (!read.ok) return read;
  const plan = read.value;
  const { digest, format, complete, summary, judgedBy } = plan;
  survey.add(plan.outputs);
  return done({
    facts: {
      digest,
      format,
      complete,
      summary,
      risk: assessRisk(plan),
      judgedBy,
      contentHash: hash.digest("hex"),
      unparsedLines: plan.unparsed.reduce((sum, { lines }) => sum + lines.length, survey.unparsedLines),
      sensitiveNames: [...survey.names],
      ...placeholders,
    },
    isEmpty: isEmpty(plan),
    // The JSON of a shelved change is its head.
    head: compress(JSON.stringify(plan)),
    text: text.done(),
    attributes: shelf.packed,
    index: indexer.done(plan),
  });
}
