import type { Action, Finding } from "../model";
import { arrange, type Card, changesIn, shortened } from "./cards";
import { concernsAccess, type Entry, KIND_WORDS } from "./entry";

interface Group {
  title: string;
  holds(entry: Entry): boolean;
  /** The findings that are shown under it. Each has one place, however many groups name its change. */
  kinds: Finding["kind"][];
}

const byAction = (title: string, action: Action): Group => ({
  title,
  holds: (entry) => entry.action === action,
  kinds: [],
});

const byKind = (kind: Finding["kind"]): Group => ({
  title: KIND_WORDS[kind],
  holds: (entry) => entry.findings?.some((finding) => finding.kind === kind) ?? false,
  kinds: [kind],
});

const GROUPS: Group[] = [
  byAction("Destroyed", "delete"),
  byAction("Replaced", "replace"),
  byKind("data"),
  { title: "Access", holds: concernsAccess, kinds: ["exposure", "privilege"] },
  ...(["capacity", "protection", "audit", "unknown"] as const).map(byKind),
  byAction("Forgotten", "forget"),
  byAction("Invoked", "invoke"),
];

/** What the verdict names, the gravest first. */
export function verdictGroups(entries: Entry[]): { title: string; members: Entry[] }[] {
  const planned = entries.filter((entry) => entry.section !== "outside");
  return GROUPS.flatMap(({ title, holds, kinds }) => {
    const members = planned.filter(holds).map(({ findings, ...entry }): Entry => {
      const own = findings?.filter(({ kind }) => kinds.includes(kind));
      return own?.length ? { ...entry, findings: own } : entry;
    });
    return members.length > 0 ? { title, members } : [];
  });
}

export interface NamedGroup {
  title: string;
  count: number;
  named: Card[];
  /** How many changes are not among `named`, and how many of those hold data. */
  rest: number;
  restWithData: number;
}

export const FIRST_NAMED = 4;

function weight({ entry }: Card): number {
  return 2 * Number(entry.losesData ?? false) + Number(entry.findings !== undefined);
}

/** Each group with its gravest cards: `limit` of them, or one more if that is all. */
export function namedGroups(entries: Entry[], limit: number = FIRST_NAMED): NamedGroup[] {
  return verdictGroups(entries).map(({ title, members }) => {
    const cards = arrange(members).sort((a, b) => weight(b) - weight(a));
    const named = cards.length <= limit + 1 ? cards : cards.slice(0, limit);
    const rest = cards.slice(named.length);
    const restWithData = rest.flatMap((card) => card.members).filter((entry) => entry.losesData).length;
    return { title, count: members.length, named: named.map(shortened), rest: changesIn(rest), restWithData };
  });
}
