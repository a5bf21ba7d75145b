import type { Action } from "@/lib/plan/model";
import { arrange, type Card, changesIn, shortened } from "./cards";
import { type Entry, isDestructive, type Since } from "./entry";
import { hasTrait, type Trait } from "./filters";
import type { Excerpt } from "./row";

/** More than the outline shows on a tall screen. */
const OPENING_CARDS = 80;
/** A page comes with the lines of this many cards, as far as they fit. The browser asks for the rest. */
const FIRST_CARDS = 25;
const FIRST_LINES = 3000;
const FIRST_BYTES = 64_000;

/** Of the whole list, whatever is filtered. */
export interface Counts {
  all: number;
  destructive: number;
  actions: Partial<Record<Action, number>>;
  traits: Partial<Record<Trait, number>>;
  since: Partial<Record<Since, number>>;
  types: [type: string, count: number][];
}

/** The top of a list of changes, and its counts. Its size doesn't grow with the list's. */
export interface Opening {
  counts: Counts;
  cards: Card[];
  /** The cards that follow, their changes, and how many of those are under the last card's heading. */
  rest: { cards: number; changes: number; inLastGroup: number };
}

/** By anchor. */
export type Excerpts = [anchor: string, excerpt: Excerpt][];

const NOTHING: ReadonlySet<string> = new Set();

function countsOf(entries: Entry[]): Counts {
  const counts: Omit<Counts, "types"> = { all: entries.length, destructive: 0, actions: {}, traits: {}, since: {} };
  const types = new Map<string, number>();
  for (const entry of entries) {
    const { section, action, since, type } = entry;
    if (isDestructive(entry)) counts.destructive++;
    if (section === "changes") counts.actions[action] = (counts.actions[action] ?? 0) + 1;
    if (since) counts.since[since] = (counts.since[since] ?? 0) + 1;
    if (type !== "") types.set(type, (types.get(type) ?? 0) + 1);
  }
  for (const trait of ["data", "access", "since"] as const)
    counts.traits[trait] = entries.filter((entry) => hasTrait(entry, trait, NOTHING)).length;
  return { ...counts, types: [...types] };
}

export function openingOf(entries: Entry[]): Opening {
  const all = arrange(entries);
  const [cards, rest] = [all.slice(0, OPENING_CARDS), all.slice(OPENING_CARDS)];
  const inLastGroup = changesIn(rest.filter(({ group }) => group === cards.at(-1)?.group));
  return {
    counts: countsOf(entries),
    cards: cards.map(shortened),
    rest: { cards: rest.length, changes: changesIn(rest), inLastGroup },
  };
}

/** Those whose lines may come with the page. */
export function firstEntries(cards: Card[]): Entry[] {
  let room = FIRST_LINES;
  return cards.slice(0, FIRST_CARDS).flatMap(({ entry }) => ((room -= entry.size) < 0 ? [] : entry));
}

export function thatFit(excerpts: Excerpts): Excerpts {
  let room = FIRST_BYTES;
  return excerpts.filter((excerpt) => (room -= JSON.stringify(excerpt).length) >= 0);
}
