import { groupBy } from "@/lib/group-by";
import { stepsOf } from "@/lib/syntax/address";
import { type Entry, isDestructive, KIND_WORDS } from "./entry";

/** One entry, or several that look alike and are shown by the first. */
export interface Card {
  entry: Entry;
  members: Entry[];
  /** How many more members it has, in a card that came ahead of its list. */
  more?: number;
  /** The outline's heading for it. */
  group: string;
  /** How many instances of the same resource are alike, if this change is not like theirs. */
  unlike?: number | undefined;
}

const SMALLEST_FOLD = 3;
/** A folded card names this many of its members, the first among them. */
export const NAMED_MEMBERS = 5;
const KINDS = Object.keys(KIND_WORDS);
const HARMLESS = KINDS.length + 1;

const DESTROYED = "Destroyed or replaced";
const NEEDS_CARE = "Needs care";
const REPLACED = "Replaced, losing nothing";
const ROOT = "Root module";
/** Stands for each module's own heading. */
const MODULES = "";
const READ = "Data sources, read during the apply";
const OUTPUTS = "Outputs";
const OUTSIDE = "Changed outside, not by this plan";
const GROUPS = [DESTROYED, NEEDS_CARE, REPLACED, ROOT, MODULES, READ, OUTPUTS, OUTSIDE];

function changeKey({ likeness, findings }: Entry): string {
  return findings ? likeness + JSON.stringify(findings) : likeness;
}

/** Changes fold only if they also stand alike to the last plan, and have the same findings. */
export function foldKey(entry: Entry): string {
  return `${entry.since} ${changeKey(entry)}`;
}

export function changesIn(cards: Card[]): number {
  return cards.reduce((sum, { members, more = 0 }) => sum + members.length + more, 0);
}

export function shortened(card: Card): Card {
  const more = card.members.length - NAMED_MEMBERS;
  return more > 0 ? { ...card, members: card.members.slice(0, NAMED_MEMBERS), more } : card;
}

/** The gravest first, under headings of their own. Then the root, each module, and what changes no resource. */
export function arrange(entries: Entry[], unfolded: ReadonlySet<string> = new Set()): Card[] {
  const alike = new Map<string, Entry[]>();
  const folds = entries.map((entry) => {
    const key = foldKey(entry);
    const members = alike.get(key) ?? [];
    if (!unfolded.has(key) && members.push(entry) === 1) alike.set(key, members);
    return members;
  });
  const odd = oddOnes(entries);
  const ranked: { card: Card; rank: number; gravity: number }[] = [];
  entries.forEach((entry, index) => {
    const fold = folds[index] ?? [];
    const members = fold.length >= SMALLEST_FOLD ? fold : [entry];
    if (members[0] !== entry) return;
    const card: Card = { entry, members, group: groupOf(entry, members) };
    if (odd.has(entry)) card.unlike = odd.get(entry);
    const rank = GROUPS.indexOf(GROUPS.includes(card.group) ? card.group : MODULES);
    ranked.push({ card, rank, gravity: gravityOf(entry) });
  });
  const cards = ranked.sort((a, b) => a.rank - b.rank || a.gravity - b.gravity).map(({ card }) => card);
  return [...groupBy(cards, (card) => card.group).values()].flat();
}

/** Lower is graver. What is destroyed comes before any finding. */
function gravityOf(entry: Entry): number {
  if (entry.section !== "changes" || entry.since === "gone") return HARMLESS;
  if (isDestructive(entry) && !entry.costsNothing)
    return (entry.losesData ? -4 : -2) + Number(entry.action === "replace");
  const [gravest] = entry.findings ?? [];
  if (gravest) return KINDS.indexOf(gravest.kind);
  return entry.changesAccess || entry.action === "forget" || entry.action === "invoke" ? KINDS.length : HARMLESS;
}

/** The address without the keys that `count` and `for_each` add, to it or to its modules. */
function blockOf({ address }: Entry): string {
  return stepsOf(address)
    .steps.map((step) => step.split("[", 1))
    .join(".");
}

/**
 * One instance that differs from many is the likeliest mistake in a long plan. This gives each such instance, and how
 * many of the others agree. They must outnumber the rest, or no change is the usual one.
 */
function oddOnes(entries: Entry[]): Map<Entry, number> {
  const odd = new Map<Entry, number>();
  const instances = entries.filter(({ address, since }) => address.includes("[") && since !== "gone");
  for (const siblings of groupBy(instances, (entry) => `${entry.section} ${entry.action} ${blockOf(entry)}`).values()) {
    const kinds = groupBy(siblings, changeKey);
    const [usual = [], ...others] = [...kinds.values()].sort((a, b) => b.length - a.length);
    if (usual.length * 2 <= siblings.length) continue;
    for (const entry of others.filter(({ length }) => length < SMALLEST_FOLD).flat()) odd.set(entry, usual.length);
  }
  return odd;
}

function groupOf(entry: Entry, members: Entry[]): string {
  if (entry.section === "outputs") return OUTPUTS;
  if (entry.section === "outside") return OUTSIDE;
  const gravity = gravityOf(entry);
  if (gravity < HARMLESS) return gravity < 0 ? DESTROYED : NEEDS_CARE;
  if (entry.costsNothing && entry.since !== "gone") return REPLACED;
  if (entry.action === "read") return READ;
  return members.every((member) => member.module === entry.module) ? entry.module || ROOT : "Several modules";
}

/** The address, without its module where the heading gives that. */
export function addressInGroup({ entry: { address, module }, group }: Card): string {
  return group === module && address.startsWith(`${module}.`) ? address.slice(module.length + 1) : address;
}
