import { diffArrays } from "diff";

/** Positions in the old and the new list that hold the same item. */
export type Match = [before: number, after: number];

/** How many items the two share at their start, and of the rest at their end. */
export function commonEnds<Item>(before: ArrayLike<Item>, after: ArrayLike<Item>): { head: number; tail: number } {
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (head + tail < shortest && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  return { head, tail };
}

function shared<Item>(list: Item[], other: Item[], from: number, fromEnd: number): number[] {
  const others = new Set<Item>();
  for (let at = from; at < other.length - fromEnd; at++) others.add(other[at] as Item);
  const positions: number[] = [];
  for (let at = from; at < list.length - fromEnd; at++) if (others.has(list[at] as Item)) positions.push(at);
  return positions;
}

/**
 * Matches the items that two lists have in common, in order. The search costs the square of the edits, so they are
 * capped to keep it near linear; past the cap, the middle of the list reads as rewritten.
 */
function eachMatch<Item>(before: Item[], after: Item[], match: (...match: Match) => void): void {
  const { head, tail } = commonEnds(before, after);
  for (let at = 0; at < head; at++) match(at, at);

  const [olds, news] = [shared(before, after, head, tail), shared(after, before, head, tail)];
  const maxEditLength = Math.ceil(8 * Math.sqrt(olds.length + news.length));
  const comparator = (old: number, fresh: number): boolean => before[old] === after[fresh];
  let [oldAt, newAt] = [0, 0];
  for (const { added, removed, count } of (olds.length > 0 && diffArrays(olds, news, { comparator, maxEditLength })) ||
    []) {
    if (!added && !removed) for (let n = 0; n < count; n++) match(olds[oldAt + n] ?? 0, news[newAt + n] ?? 0);
    if (!added) oldAt += count;
    if (!removed) newAt += count;
  }

  for (let left = tail; left > 0; left--) match(before.length - left, after.length - left);
}

export function align<Item>(before: Item[], after: Item[]): Match[] {
  const matches: Match[] = [];
  eachMatch(before, after, (...match) => matches.push(match));
  return matches;
}

/** Calls `gap` for each stretch without a match, and `same` for each match, in order. */
export function walkAligned<Item>(
  before: Item[],
  after: Item[],
  gap: (removed: number[], added: number[]) => void,
  same: (after: number) => void,
): void {
  const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, n) => from + n);
  let [oldAt, newAt] = [0, 0];
  function reach(old: number, fresh: number): void {
    if (old > oldAt || fresh > newAt) gap(range(oldAt, old), range(newAt, fresh));
    if (fresh < after.length) same(fresh);
    [oldAt, newAt] = [old + 1, fresh + 1];
  }
  eachMatch(before, after, reach);
  reach(before.length, after.length);
}

export interface DiffLine {
  op: "add" | "remove" | "same";
  text: string;
}

export function eachDiffLine(
  before: string[],
  after: string[],
  visit: (op: DiffLine["op"], text: string) => void,
): void {
  const change = (removed: number[], added: number[]): void => {
    for (const at of removed) visit("remove", before[at] ?? "");
    for (const at of added) visit("add", after[at] ?? "");
  };
  walkAligned(before, after, change, (at) => visit("same", after[at] ?? ""));
}

export function diffLines(before: string[], after: string[]): DiffLine[] {
  const lines: DiffLine[] = [];
  eachDiffLine(before, after, (op, text) => lines.push({ op, text }));
  return lines;
}
