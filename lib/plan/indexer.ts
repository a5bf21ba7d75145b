import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { RULES_VERSION } from "./findings/judge";
import { GzipWriter } from "./gzip-writer";
import type { Change, Diff, Plan, PlanHead } from "./model";
import { clipped } from "./review/clip";
import { entriesOf } from "./review/entries";
import type { Entry, Section } from "./review/entry";
import { packEntries } from "./review/entry-list";
import { excerptOf } from "./review/excerpt";
import { type Excerpts, firstEntries, type Opening, openingOf, thatFit } from "./review/opening";
import { printAttributes, printRows } from "./review/print";
import { assessRisk, type Risk } from "./review/risk";
import { searchableText } from "./review/search";
import { type NamedGroup, namedGroups } from "./review/verdict-groups";

/** Raise the first number when entries, cards or printed lines change. Older indexes are then made again. */
export const INDEX_VERSION = `1.${RULES_VERSION}`;

/** All that a plan's first page shows of it. */
export interface PlanFront {
  /** Changes whenever the entries or their lines do. */
  key: string;
  /** Its outputs are there without their values. */
  head: Omit<PlanHead, "changes" | "outside">;
  risk: Risk;
  verdict: NamedGroup[];
  opening: Opening;
  excerpts: Excerpts;
  /** The anchors of the entries that are too long to print while a page waits. */
  heavy: string[];
}

/** What a plan's page, search and comparison read in place of the plan. Each part is gzip. */
export interface PlanIndex {
  version: string;
  /** A `PlanFront`. */
  front: Uint8Array;
  /** An `EntryList`. */
  entries: Uint8Array;
  /** Each entry's `searchableText`, ended by `ENTRY_END`. */
  lines: Uint8Array;
}

export const ENTRY_END = "\f";

const HEAVY_LENGTH = 50_000;
const ROWS_AT_ONCE = 200;
const LEVEL = 1;

const pack = (text: string): Uint8Array => new Uint8Array(gzipSync(text, { level: LEVEL }));

/** One section's lines, compressed as they come. */
class Lines {
  readonly lengths: number[] = [];
  readonly writer = new GzipWriter(LEVEL);

  add(attributes: Diff[]): void {
    const rows = printRows(attributes);
    let length = 0;
    // Some at a time: the text of a large change would be one more copy of it.
    for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
      const text = searchableText(rows.slice(at, at + ROWS_AT_ONCE));
      if (at > 0) this.writer.writeText("\n");
      this.writer.writeText(text);
      length += text.length + Number(at > 0);
    }
    this.lengths.push(length);
    this.writer.writeText(ENTRY_END);
  }
}

function headOfFront({ changes, outside, outputs, causes, ...head }: Plan): PlanFront["head"] {
  return {
    ...head,
    outputs: outputs.flatMap((diff): Diff[] => ("op" in diff ? [{ kind: "value", key: diff.key, op: diff.op }] : [])),
    causes: causes && { ...causes, causes: causes.causes.map((cause) => ({ ...cause, changes: [] })) },
  };
}

/** Takes a plan's changes one by one, each section in its order, and keeps none of their attributes. */
export class Indexer {
  private readonly lines: Record<Section, Lines> = { changes: new Lines(), outputs: new Lines(), outside: new Lines() };

  add({ attributes }: Change, section: "changes" | "outside"): void {
    this.lines[section].add(attributes);
  }

  done(plan: Plan): PlanIndex {
    const { changes, outputs, outside } = this.lines;
    if (plan.outputs.length > 0) outputs.add(plan.outputs);
    // Gzip reads members that follow each other as one text.
    const lines = new Uint8Array(Buffer.concat([changes, outputs, outside].map(({ writer }) => writer.done())));
    const all = entriesOf(plan);
    const entries = pack(JSON.stringify(packEntries(all)));
    const opening = openingOf(all);
    const excerpt = ({ anchor, section, position, action }: Entry): Excerpts[number] => {
      const attributes = section === "outputs" ? plan.outputs : (plan[section][position]?.attributes ?? []);
      return [anchor, clipped(excerptOf({ ...printAttributes(attributes), isRead: action === "read" }))];
    };
    const isHeavy = ({ section, position }: Entry): boolean =>
      (this.lines[section].lengths[position] ?? 0) > HEAVY_LENGTH;
    const front: PlanFront = {
      key: createHash("sha256").update(entries).update(lines).digest("base64url").slice(0, 22),
      head: headOfFront(plan),
      risk: assessRisk(plan),
      verdict: namedGroups(all),
      opening,
      excerpts: thatFit(firstEntries(opening.cards).map(excerpt)),
      heavy: all.filter(isHeavy).map(({ anchor }) => anchor),
    };
    return { version: INDEX_VERSION, front: pack(JSON.stringify(front)), entries, lines };
  }
}
