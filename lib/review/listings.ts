import pLimit from "p-limit";
import { PackedLines } from "@/lib/archive/packed-text";
import type { PlanFront } from "@/lib/plan/indexer";
import type { Diff, PlanHead } from "@/lib/plan/model";
import { type Comparison, compareEntries, diffRows, diffTexts } from "@/lib/plan/review/compare";
import type { Entry } from "@/lib/plan/review/entry";
import { printAttributes, printRows } from "@/lib/plan/review/print";
import type { Printout, Row } from "@/lib/plan/review/row";
import { type Hit, holds, search } from "@/lib/plan/review/search";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import { memo } from "./memo";

/** A list of entries whose lines can be printed: a plan, or how two plans differ. It loads only what is asked for. */
export interface PlanListing {
  /** Changes whenever the content does. */
  key: string;
  /** The anchors of the entries that are too long to print while a page waits. */
  heavy: string[];
  entries(): Promise<Entry[]>;
  find(anchor: string): Promise<Entry | undefined>;
  print(entry: Entry): Promise<Printout>;
  rows(entry: Entry): Promise<Row[]>;
  search(pattern: RegExp): Promise<Hit[]>;
}

export interface WholeListing extends PlanListing {
  front: PlanFront;
  /** Gives what finds an entry's `searchableText`. */
  texts(): Promise<(entry: Entry) => string>;
}

export interface ComparedListing extends PlanListing {
  same: number;
}

const MILLION = 1_000_000;
const MINUTE_MS = 60_000;
const NOT_COMPARED = "# It differs, but is too long to compare. These are the later plan's own lines.";

/** The lines of two such changes, and their diff, don't fit in memory together. */
const isTooLong = (text: string): boolean => text.length > 8 * MILLION;

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

const withAnchor = (entries: Entry[], anchor: string): Entry | undefined =>
  entries.find((entry) => entry.anchor === anchor);

/** Reads archived plans through their indexes, and keeps what is being read. It checks no access. */
export class PlanListings {
  private readonly lists = memo<Entry[]>({
    maxSize: 100_000,
    sizeOf: (entries) => entries.length + 100,
    idleMs: 2 * MINUTE_MS,
  });
  private readonly comparisons = memo<Comparison>({
    maxSize: 50_000,
    sizeOf: ({ entries }) => entries.length + 100,
    idleMs: 2 * MINUTE_MS,
  });
  private readonly outputs = memo<Pick<PlanHead, "outputs">>({ maxSize: 8, sizeOf: () => 1, idleMs: MINUTE_MS });
  private readonly printouts = memo<Printout>({
    maxSize: 32 * MILLION,
    sizeOf: ({ rows }) => sum(rows.map((row) => 100 + row.value.length + (row.was?.length ?? 0))),
    idleMs: 2 * MINUTE_MS,
  });
  private readonly searchTexts = memo<string[]>({
    maxSize: 32 * MILLION,
    sizeOf: (texts) => sum(texts.map((text) => text.length)),
    idleMs: 2 * MINUTE_MS,
  });
  private readonly lines = memo<PackedLines>({
    maxSize: 32 * 2 ** 20,
    sizeOf: ({ size }) => size,
    idleMs: 15 * MINUTE_MS,
  });

  /** For work that unpacks a heavy change, or all of a plan's lines, so that its readers' memory never adds up. */
  private readonly heavyTurn = pLimit(1);
  /** A comparison holds one side while it waits for the other's turn. */
  private readonly comparingTurn = pLimit(1);

  constructor(private readonly store: PlanStore) {}

  async open({ id }: Pick<PlanRecord, "id">): Promise<WholeListing> {
    const { store } = this;
    const front = await store.indexes.front(id);
    const key = `${id}@${front.key}`;
    const entries = (): Promise<Entry[]> => this.lists(key, () => store.indexes.entries(id));
    const attributes = async ({ section, position }: Entry): Promise<Diff[]> =>
      section === "outputs"
        ? (await this.outputs(key, async () => ({ outputs: (await store.head(id)).outputs }))).outputs
        : (await store.attributes(id, section, [position])).flat();
    const printed = <T>(entry: Entry, print: (diffs: Diff[]) => T): Promise<T> => {
      const work = async (): Promise<T> => print(await attributes(entry));
      return front.heavy.includes(entry.anchor) ? this.heavyTurn(work) : work();
    };
    const texts: WholeListing["texts"] = async () => {
      const all = await entries();
      const lines = await this.searchTexts(key, () => this.heavyTurn(() => store.indexes.texts(id)));
      const startOf = (section: Entry["section"]): number => all.findIndex((entry) => entry.section === section);
      const starts = { changes: 0, outputs: startOf("outputs"), outside: startOf("outside") };
      return ({ section, position }) => lines[starts[section] + position] ?? "";
    };
    const leads = front.opening.cards.map(({ entry }) => entry);
    return {
      ...{ key, front, heavy: front.heavy, entries, texts },
      find: async (anchor) => withAnchor(leads, anchor) ?? withAnchor(await entries(), anchor),
      print: async (entry) => ({ ...(await printed(entry, printAttributes)), isRead: entry.action === "read" }),
      rows: (entry) => printed(entry, printRows),
      search: async (pattern) => search(await entries(), await texts(), pattern),
    };
  }

  /** For those who need all of its entries. */
  async plan(record: PlanRecord): Promise<{ entries: Entry[] }> {
    return { entries: await (await this.open(record)).entries() };
  }

  async comparison(old: WholeListing, next: WholeListing): Promise<ComparedListing> {
    const key = `${old.key} ${next.key}`;
    const { entries, same, pairs } = await this.comparisons(key, async () =>
      compareEntries(await old.entries(), await next.entries()),
    );
    const only = ({ since }: Entry): WholeListing => (since === "gone" ? old : next);
    const rows = async (entry: Entry): Promise<Row[]> => {
      const [before, after] = pairs.get(entry.anchor) ?? [];
      if (!before || !after) return only(entry).rows(entry);
      const isHeavy = old.heavy.includes(before.anchor) || next.heavy.includes(after.anchor);
      if (isHeavy && (isTooLong((await next.texts())(after)) || isTooLong((await old.texts())(before))))
        return [{ op: "change", depth: 0, label: "", value: NOT_COMPARED }, ...(await next.rows(after))];
      const compare = async (): Promise<Row[]> =>
        diffRows({ entry: before, rows: await old.rows(before) }, { entry: after, rows: await next.rows(after) });
      return isHeavy ? this.comparingTurn(compare) : compare();
    };
    const print = async (entry: Entry): Promise<Printout> =>
      entry.since === "differs" ? { rows: await rows(entry), gists: [] } : only(entry).print(entry);
    const searchBoth = async (pattern: RegExp): Promise<Hit[]> => {
      const [oldText, nextText] = [await old.texts(), await next.texts()];
      const textOf = (entry: Entry): string => {
        const [before, after] = pairs.get(entry.anchor) ?? [];
        if (!before || !after) return (entry.since === "gone" ? oldText : nextText)(entry);
        const sides = [
          { entry: before, text: oldText(before) },
          { entry: after, text: nextText(after) },
        ] as const;
        if (sides.some(({ text }) => isTooLong(text))) return `${NOT_COMPARED}\n${sides[1].text}`;
        return diffTexts(...sides, (text) => holds(text, pattern));
      };
      return search(entries, textOf, pattern);
    };
    return {
      ...{ key, same, heavy: [...old.heavy, ...next.heavy], rows, print, search: searchBoth },
      entries: async () => entries,
      find: async (anchor) => withAnchor(entries, anchor),
    };
  }

  printout(listing: PlanListing, entry: Entry): Promise<Printout> {
    return this.printouts(`${listing.key}#${entry.anchor}`, () => listing.print(entry));
  }

  async textLines(
    record: PlanRecord,
    format: PlanRecord["format"],
    load: () => Promise<Uint8Array>,
  ): Promise<PackedLines> {
    // Masking again keeps the record's hash, and changes the index's.
    const key = `${(await this.open(record)).key} ${record.contentHash}.${format}`;
    return this.lines(key, () => this.heavyTurn(async () => PackedLines.of(await load())));
  }
}
