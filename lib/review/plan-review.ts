import { unpacking } from "@/lib/archive/packed-text";
import { streamOf } from "@/lib/streams";
import type { User } from "@/lib/user";
import { done, fail, type Outcome } from "@/lib/outcome";
import type { PlanFront } from "@/lib/plan/indexer";
import { arrange } from "@/lib/plan/review/cards";
import { clipped } from "@/lib/plan/review/clip";
import { markedSince } from "@/lib/plan/review/compare";
import { type Entry, TEXT_ANCHOR } from "@/lib/plan/review/entry";
import { type EntryList, packEntries } from "@/lib/plan/review/entry-list";
import { excerptOf } from "@/lib/plan/review/excerpt";
import { type Filters, isNarrowed, passes } from "@/lib/plan/review/filters";
import { type Excerpts, firstEntries, type Opening, openingOf, thatFit } from "@/lib/plan/review/opening";
import { planMarkdown } from "@/lib/plan/review/plan-markdown";
import type { Excerpt, Span } from "@/lib/plan/review/row";
import { type Hit, holds, LINES_IN_ALL } from "@/lib/plan/review/search";
import { patternFor } from "@/lib/plan/review/search-pattern";
import type { ListedPlan, Plans } from "./plans";
import { stackKey } from "@/lib/stack/ref";
import type { PlanState } from "@/lib/stack/plan-state";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import type { StoredTexts } from "@/lib/archive/text-store";
import type { PlanListing, PlanListings, WholeListing } from "./listings";
import { memo } from "./memo";
import { sealedEntries, withHiddenDifferences, withSealedMarks } from "./sealed-marks";

/** A plan, or with `against`, how it differs from that other plan. */
export interface Subject {
  id: string;
  against?: string;
}

export interface Listing {
  /** Changes whenever the entries or their lines do. */
  version: string;
  opening: Opening;
  /** Null for a long list, which the browser asks for once the reader needs more than its opening. */
  entries: Entry[] | null;
  /** The lines of the first cards, so that a page is readable as it arrives. */
  excerpts: Excerpts;
}

export interface PlanView extends Listing, ComparedPlan, Pick<PlanFront, "head" | "risk" | "verdict"> {
  standing: PlanState;
  /** The earlier plan of this stack that the user opened last, and how many of its entries are gone. */
  lastLook: { record: PlanRecord; gone: number } | null;
}

export interface ComparedPlan {
  record: PlanRecord;
  listed: ListedPlan;
  /** The plans of its stack, newest first. */
  history: ListedPlan[];
}

export interface ComparisonView extends Listing {
  earlier: ComparedPlan;
  later: ComparedPlan;
  same: number;
}

export interface TextPage {
  from: number;
  lines: string[];
  total: number;
  /** Set for a guarded plan. Without a `problem`, a text that is not attached has not been compared. */
  storedText: { isAttached: boolean; problem: string | null } | null;
}

interface RawText extends Pick<TextPage, "storedText">, Pick<PlanRecord, "format"> {
  /** Gives it packed. */
  load(): Promise<Uint8Array>;
}

export interface Download {
  name: string;
  text: ReadableStream<Uint8Array>;
}

/** A list of up to this many entries comes with its page. */
const SHORT_LIST = 250;

/** What the plan page and the comparison show, each after the access check. */
export class PlanReview {
  /** Those that depend on two plans, and so are in no index. */
  private readonly openings = memo<Opening>({ maxSize: 200, sizeOf: () => 1, idleMs: 15 * 60_000 });

  constructor(
    private readonly plans: Plans,
    private readonly store: PlanStore,
    private readonly listings: PlanListings,
    private readonly texts: StoredTexts,
  ) {}

  /** Also notes that the user has looked at this plan. */
  async view(user: User, id: string, filters: Filters): Promise<Outcome<PlanView>> {
    const found = await this.plans.find(user, id);
    if (!found.ok) return found;
    const record = found.value;
    const listing = await this.listings.open(record);
    const looked = await this.store.lastLook(user.username, record);
    await this.store.noteLook(user.username, record);

    // After an apply everything is new, and between text and JSON everything would seem to differ.
    const since = looked?.format === record.format && !looked.apply?.succeeded ? looked : null;
    const { head, risk, verdict, opening: own } = listing.front;
    const earlier = since && (await this.listings.open(since));
    const opening = earlier
      ? await this.openings(`${listing.key} since ${earlier.key}`, async () =>
          openingOf(await this.marked(record, listing, since)),
        )
      : own;
    const kept = opening.counts.all - (opening.counts.since.new ?? 0);
    const entries = (): Promise<Entry[]> => this.marked(record, listing, since, user);
    return done({
      ...{ head, risk, verdict },
      ...(await this.compared(user, record)),
      standing: this.plans.standing(record),
      lastLook: since && earlier && { record: since, gone: earlier.front.opening.counts.all - kept },
      ...(await this.firstScreen({ ...listing, entries }, opening, filters, listing.front)),
    });
  }

  async compare(user: User, earlierId: string, laterId: string, filters: Filters): Promise<Outcome<ComparisonView>> {
    const [earlier, later] = [await this.plans.find(user, earlierId), await this.plans.find(user, laterId)];
    if (!earlier.ok) return earlier;
    if (!later.ok) return later;
    const [old, next] = [await this.listings.open(earlier.value), await this.listings.open(later.value)];
    const listing = await this.listings.comparison(old, next);
    const opening = await this.openings(listing.key, async () => openingOf(await listing.entries()));
    return done({
      earlier: await this.compared(user, earlier.value),
      later: await this.compared(user, later.value),
      same: listing.same,
      ...(await this.firstScreen(listing, opening, filters)),
    });
  }

  /** The whole list. With `sinceId`, a plan's entries say how they stand to that plan. */
  async entries(user: User, subject: Subject, sinceId?: string): Promise<Outcome<EntryList>> {
    if (subject.against !== undefined) {
      const listing = await this.listing(user, subject);
      return listing.ok ? done(packEntries(await listing.value.entries())) : listing;
    }
    const plan = await this.plans.find(user, subject.id);
    if (!plan.ok) return plan;
    const since = sinceId === undefined ? done(null) : await this.plans.find(user, sinceId);
    if (!since.ok) return since;
    return done(packEntries(await this.marked(plan.value, await this.listings.open(plan.value), since.value, user)));
  }

  async lines(user: User, subject: Subject, anchor: string, unfold: Span[]): Promise<Outcome<Excerpt>> {
    const listing = await this.listing(user, subject);
    if (!listing.ok) return listing;
    const entry = await listing.value.find(anchor);
    if (!entry) return fail("not-found", "The plan has no such change. Reload the page.");
    return done(await this.excerpt(listing.value, entry, unfold));
  }

  async search(user: User, subject: Subject, query: string): Promise<Outcome<{ hits: Hit[] }>> {
    const listing = await this.listing(user, subject);
    const pattern = patternFor(query);
    return listing.ok ? done({ hits: pattern ? await listing.value.search(pattern) : [] }) : listing;
  }

  /** Searches the masked text, which is one hit at most. */
  async searchText(user: User, id: string, query: string): Promise<Outcome<{ hits: Hit[] }>> {
    const found = await this.plans.find(user, id);
    if (!found.ok) return found;
    const pattern = patternFor(query);
    const { format, load } = await this.rawText(found.value);
    const all: number[] = [];
    (await this.listings.textLines(found.value, format, load)).forEach((line, index) => {
      if (pattern && holds(line, pattern)) all.push(index + 1);
    });
    const hit = { anchor: TEXT_ANCHOR, count: all.length, lines: all.slice(0, LINES_IN_ALL) };
    return done({ hits: all.length > 0 ? [hit] : [] });
  }

  /** `count` lines of the masked text, from line `from`. */
  async text(user: User, id: string, from: number, count: number): Promise<Outcome<TextPage>> {
    const found = await this.plans.find(user, id);
    if (!found.ok) return found;
    const { format, load, storedText } = await this.rawText(found.value);
    const lines = await this.listings.textLines(found.value, format, load);
    return done({ from, lines: lines.slice(from - 1, from - 1 + count), total: lines.length, storedText });
  }

  /** With `reviewed`, a guarded plan gives its JSON even if it has a text. */
  async download(user: User, id: string, reviewed: boolean = false): Promise<Outcome<Download>> {
    const found = await this.plans.find(user, id);
    if (!found.ok) return found;
    const { stack, name } = found.value;
    const { format, load } = await this.rawText(found.value, reviewed);
    const base = `${stack.name}-${name}`.replace(/[^\w.-]+/g, "-");
    return done({ name: `${base}.${format === "json" ? "json" : "txt"}`, text: streamOf(unpacking(await load())) });
  }

  async markdown(user: User, id: string, publicUrl: string): Promise<Outcome<{ markdown: string }>> {
    const found = await this.plans.find(user, id);
    if (!found.ok) return found;
    const listing = await this.listings.open(found.value);
    const markdown = await planMarkdown({
      head: listing.front.head,
      risk: listing.front.risk,
      stack: stackKey(found.value.stack),
      url: new URL(`/plans/${id}`, publicUrl).href,
      cards: arrange(await listing.entries()),
      unparsedLines: found.value.unparsedLines,
      excerpt: async ({ entry }) => excerptOf({ rows: await listing.rows(entry), gists: [] }),
    });
    return done({ markdown });
  }

  /**
   * The plan's entries as they stand to `since`, with the marks that `reader` views them by. Masking makes two secrets
   * look the same. The guard has seen both, and can tell.
   */
  private async marked(
    plan: PlanRecord,
    listing: WholeListing,
    since: PlanRecord | null,
    reader?: User,
  ): Promise<Entry[]> {
    const own = await listing.entries();
    const entries = since ? markedSince(await (await this.listings.open(since)).entries(), own) : own;
    const now = plan.seal && (await this.store.sealParts(plan.id));
    if (!plan.seal || !now) return entries;
    const sealed = sealedEntries(entries, now.parts);
    const marked = reader ? withSealedMarks(entries, sealed, plan.seal, reader.username) : entries;
    // Another key, or another object of the same name, seals everything differently.
    const earlier = since?.uid === plan.uid && (await this.store.sealParts(since.id));
    if (!earlier || earlier.keyId !== now.keyId) return marked;
    return withHiddenDifferences(marked, sealedEntries(entries, earlier.parts), sealed);
  }

  private async rawText({ id, seal, format }: PlanRecord, reviewed: boolean = false): Promise<RawText> {
    const storedText = seal === undefined || reviewed ? null : await this.texts.state(id);
    return storedText?.isAttached
      ? { storedText, format: "text", load: () => this.texts.packed(id) }
      : { storedText, format, load: () => this.store.packedText(id) };
  }

  private async compared(user: User, record: PlanRecord): Promise<ComparedPlan> {
    const history = await Promise.all(
      (await this.plans.history(user, record.stack)).map((one) => this.plans.listed(one)),
    );
    return { record, history, listed: history.find(({ id }) => id === record.id) ?? (await this.plans.listed(record)) };
  }

  private async listing(user: User, { id, against }: Subject): Promise<Outcome<PlanListing>> {
    const plan = await this.plans.find(user, id);
    if (!plan.ok) return plan;
    if (against === undefined) return done(await this.listings.open(plan.value));
    const other = await this.plans.find(user, against);
    if (!other.ok) return other;
    const [old, next] = [await this.listings.open(other.value), await this.listings.open(plan.value)];
    return done(await this.listings.comparison(old, next));
  }

  private async excerpt(listing: PlanListing, entry: Entry, unfold: Span[] = []): Promise<Excerpt> {
    return clipped(excerptOf(await this.listings.printout(listing, entry), unfold), unfold);
  }

  private async firstScreen(
    listing: PlanListing,
    opening: Opening,
    filters: Filters,
    front?: PlanFront,
  ): Promise<Listing> {
    const entries = opening.counts.all <= SHORT_LIST ? await listing.entries() : null;
    const cards = isNarrowed(filters)
      ? arrange(entries?.filter((entry) => passes(entry, filters, new Set())) ?? [])
      : opening.cards;
    const known = new Map(front?.excerpts);
    // What the index lacks of its own first cards did not fit.
    const isIndexed = cards === front?.opening.cards;
    const excerpts: Excerpts = [];
    for (const entry of firstEntries(cards)) {
      const { anchor } = entry;
      const excerpt =
        known.get(anchor) ?? (isIndexed || listing.heavy.includes(anchor) ? null : await this.excerpt(listing, entry));
      if (excerpt) excerpts.push([anchor, excerpt]);
    }
    const version = listing.key;
    return { version, entries, excerpts: thatFit(excerpts), opening: entries ? { ...opening, cards: [] } : opening };
  }
}
