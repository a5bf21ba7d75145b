import { groupBy } from "@/lib/group-by";
import { align } from "@/lib/syntax/align";
import { diffRuns, linesIn } from "@/lib/syntax/runs";
import type { Diff, GroupDiff, Scalar, TextDiff, TextLine, ValueDiff } from "../model";
import {
  childOf,
  forces,
  isGroup,
  isKeyed,
  type KeyedDiff,
  MOVED,
  MOVED_WITH_ROW,
  type Side,
  someDiff,
} from "@/lib/plan/review/values";
import {
  canSplit,
  type Half,
  halfOf,
  holdsMask,
  isBlank,
  isOpaque,
  partsOf,
  scalarIn,
  sourceOf,
  sources,
} from "./halves";
import { isName, type Item, matchItems } from "./match";

const LINE_ENDS_ONLY = "only the line ends differ";
const LINE_ENDS_TOO = "the line ends differ too";
const SPACING = "whitespace changes";
const MAY_DIFFER = "the plan doesn't show whether it changes";

/** Inside a JSON document, null, "" and {} are different values. */
interface Place {
  inJson: boolean;
}

const isSame = (diff: Diff): boolean => diff.kind === "hidden" || (isKeyed(diff) && diff.op === "same");
const hasMoved = (diff: Diff): boolean => isKeyed(diff) && diff.notes?.includes(MOVED) === true;
const noted = <One extends KeyedDiff>(diff: One, note: string): One => ({
  ...diff,
  notes: [...(diff.notes ?? []), note],
});
/** Documents that a provider passes on as they are. To Kubernetes, a selector of {} is everything, and none is not. */
const PASSED_ON = /^(?:manifest|object|body|input|output)$/;
const within = ({ kind, key }: GroupDiff, place: Place): Place =>
  kind === "json" || (kind === "object" && PASSED_ON.test(key ?? "")) ? { inJson: true } : place;

function itemsOn(side: Side, wholes: KeyedDiff[]): Item[] {
  return wholes.flatMap((whole) => {
    const half = halfOf(whole, side);
    return half ? [{ whole, half }] : [];
  });
}

/** Lines are compared without their carriage returns, which would make each of them a change. */
function withLineEnds(diff: TextDiff): TextDiff {
  const [old = [], next = []] = (["add", "remove"] as const).map((other) =>
    diff.lines.filter(({ op }) => op !== other),
  );
  const endsInReturn = ({ text }: TextLine): boolean => text.endsWith("\r") || text.includes("\r\n");
  const [wasCrlf, isCrlf] = [old.some(endsInReturn), next.some(endsInReturn)];
  if (wasCrlf === isCrlf || diff.lines.some(({ text }) => holdsMask(text))) return diff;
  const bare = (runs: TextLine[]): string[] => linesIn(runs).map((line) => line.replace(/\r$/, ""));
  const lines = diffRuns(bare(old), bare(next));
  const what = lines.every(({ op }) => op === "same") ? LINE_ENDS_ONLY : LINE_ENDS_TOO;
  return noted({ ...diff, lines }, `${what}: ${wasCrlf ? "CRLF → LF" : "LF → CRLF"}`);
}

function joinTexts(old: TextDiff, next: TextDiff): TextDiff {
  const isKnown = sourceOf(old) !== undefined;
  // The text masks all secrets alike, so a masked line never counts as unchanged.
  const [before = [], after = []] = [old, next].map(({ lines }, side) =>
    isKnown ? linesIn(lines) : linesIn(lines).map((text) => (holdsMask(text) ? `${text}\0${side}` : text)),
  );
  const lines = diffRuns(before, after, (text) => (!isKnown && holdsMask(text) ? text.slice(0, -2) : text));
  return withLineEnds({ ...next, op: lines.every(({ op }) => op === "same") ? "same" : "change", lines });
}

function joinValues(old: Half, next: Half): ValueDiff {
  const [before, after] = [scalarIn(old), scalarIn(next)];
  const isEqual = after?.type !== "unknown" && JSON.stringify(before) === JSON.stringify(after);
  const { key } = next;
  return isEqual ? { kind: "value", key, op: "same", after } : { kind: "value", key, op: "change", before, after };
}

function joinMembers(old: GroupDiff, next: GroupDiff, place: Place): Diff[] {
  const members = groupBy([...partsOf(next), ...partsOf(old)], ({ key }) => key);
  const keys = next.kind === "block" ? [...members.keys()] : [...members.keys()].sort();
  return keys.flatMap((key) => {
    const all = members.get(key) ?? [];
    const [after, before] = ["add", "remove"].map((op) => all.find((half) => half.op === op));
    if (all.some(({ kind }) => kind === "block")) return pairItems(all.toSorted(removedFirst), place);
    if (!place.inJson && isBlank(before) && isBlank(after)) return blank(before, after);
    return before && after ? join(before, after, place) : all;
  });
}

const removedFirst = (a: Half, b: Half): number => Number(a.op === "add") - Number(b.op === "add");

function blankText(half: Half | undefined): string {
  const scalar = scalarIn(half);
  if (!half || scalar) return scalar?.type === "string" ? '""' : "null";
  return half.kind === "list" ? "[]" : "{}";
}

/** From one way of being unset to another. It is no change, and the note keeps what it was. */
function blank(before: Half | undefined, after: Half | undefined): KeyedDiff[] {
  const [was, now] = [blankText(before), blankText(after)];
  const scalar = now === '""' ? ({ type: "string", text: "" } as const) : ({ type: "literal", text: now } as const);
  const same: ValueDiff = { kind: "value", key: (after ?? before)?.key ?? null, op: "same", after: scalar };
  if (before?.forcesReplacement || after?.forcesReplacement) same.forcesReplacement = true;
  return [was === now ? same : noted(same, `was ${was}`)];
}

/** The diff of an old half and a new one. It calls nothing unchanged that it can't see to be so. */
function join(old: Half, next: Half, place: Place): KeyedDiff[] {
  let diff: KeyedDiff;
  if (old.kind === "value" && next.kind === "value") diff = joinValues(old, next);
  else if (old.kind === "text" && next.kind === "text") diff = joinTexts(old, next);
  else if (old.kind !== "value" && next.kind === "value") diff = { ...old, op: "change", becomes: next.after };
  else if (isGroup(old) && isGroup(next) && old.kind === next.kind) {
    const children =
      next.kind === "list"
        ? pairItems([...partsOf(old), ...partsOf(next)], place)
        : joinMembers(old, next, within(next, place));
    diff = { ...next, op: children.every(isSame) && !children.some(hasMoved) ? "same" : "change", children };
  } else return [old, next];

  if (diff.op === "same" && isOpaque(next) && (sourceOf(old) ?? 0) !== sourceOf(next)) {
    const isKnown = sourceOf(old) !== undefined && sourceOf(next) !== undefined;
    const note = !isKnown ? MAY_DIFFER : diff.kind !== "value" && SPACING;
    diff = diff.kind === "value" ? { ...diff, op: "change", before: diff.after } : { ...diff, op: "change" };
    if (note) diff = noted(diff, note);
  } else if (diff.op === "same" && diff.notes) diff.op = "change";
  if (old.forcesReplacement || next.forcesReplacement) diff.forcesReplacement = true;
  return [diff];
}

/** The old items that are still in order: each stays between the same fixed items, and in the longest shared run. */
function inOrder(items: Diff[], loose: Set<Diff>, pairs: Map<Item, Item>): Set<Item> {
  let fixed = 0;
  const places = new Map(items.map((item, at) => [item, { at, stretch: loose.has(item) ? fixed : fixed++ }]));
  const at = ({ whole }: Item): number => places.get(whole)?.at ?? 0;
  const after = [...pairs]
    .filter(([next, old]) => places.get(next.whole)?.stretch === places.get(old.whole)?.stretch)
    .sort(([a], [b]) => at(a) - at(b))
    .map(([, old]) => old);
  const before = after.toSorted((a, b) => at(a) - at(b));
  return new Set(align(before, after).flatMap(([index]) => before[index] ?? []));
}

/** Whether the side of a value is one that can't be told from others by how it reads. */
const isVague = (scalar: Scalar | undefined): boolean =>
  scalar !== undefined && !("text" in scalar && !holdsMask(scalar.text) && !/^(?:|null)$/.test(scalar.text));

/** Most lists are already paired as well as they can be, and taking their items apart costs more than reading them. */
function isPairedWell(items: Diff[]): boolean {
  const changed = items.filter((item) => !isSame(item));
  if (changed.every((item) => item.kind === "value")) {
    const olds = new Set(changed.map(({ before }) => before && "text" in before && before.text));
    return !changed.some(
      ({ before, after }) => isVague(before) || isVague(after) || (after && "text" in after && olds.has(after.text)),
    );
  }
  const [only] = changed;
  const mayMislead = (diff: Diff): boolean =>
    isKeyed(diff) &&
    diff.op !== "same" &&
    (isName(diff.key) ||
      (diff.kind === "value" ? isVague(diff.before) || isVague(diff.after) : isGroup(diff) && isBlank(diff)));
  return changed.length === 1 && isGroup(only) && only.op === "change" && !someDiff(only, mayMislead);
}

/** The items of a list, or the blocks of one name, with each new one against the old one that it was. */
function pairItems(given: Diff[], place: Place): Diff[] {
  const asGiven = (): Diff[] => given.map((item) => paired(item, place));
  const isOneWay = (op: string): boolean => given.every((item) => isSame(item) || (isKeyed(item) && item.op === op));
  if (isOneWay("add") || isOneWay("remove") || isPairedWell(given)) return asGiven();
  // The text's reader gives equal items as one object.
  const items = given.map((item) => (item.kind === "hidden" || sources.has(item) ? item : { ...item }));
  const loose = items.filter(canSplit);
  const [olds, news] = [itemsOn("before", loose), itemsOn("after", loose)];
  const pairs = matchItems(olds, news);
  const [oldIn, newIn] = [olds, news].map((all) => new Map<Diff, Item>(all.map((item) => [item.whole, item])));
  const [kept, unmoved] = [new Set(pairs.values()), inOrder(items, new Set(loose), pairs)];

  return items.flatMap((item): Diff[] => {
    const [own, next] = [oldIn?.get(item), newIn?.get(item)];
    if (!own && !next) return [paired(item, place)];
    const gone = own && !kept.has(own) ? [own.half] : [];
    const old = next && pairs.get(next);
    if (!next || !old) return next ? [...gone, next.half] : gone;
    const diffs = join(old.half, next.half, place);
    // The text doesn't tell where a block stands.
    const isInPlace = item.kind === "block" || unmoved.has(old);
    return [...gone, ...(isInPlace ? diffs : diffs.map((diff) => noted(diff, MOVED)))];
  });
}

/** By their first item. The text's reader gives what alike instances repeat as the same objects. */
const pairedBefore = new WeakMap<Diff, Place & { items: Diff[]; result: Diff[] }>();

/** What changes must show something that does, even if it is only from "" to null. */
function pairChanged(items: Diff[], place: Place): Diff[] {
  const [first] = items;
  if (!first) return items;
  const known = pairedBefore.get(first);
  if (known?.inJson === place.inJson && known.items.length === items.length) {
    if (known.items.every((item, at) => item === items[at])) return known.result;
  }
  const all = pairItems(items, place);
  const result = all.every((item) => isSame(item) && !hasMoved(item) && !forces(item)) ? items : all;
  pairedBefore.set(first, { items, inJson: place.inJson, result });
  return result;
}

/** Grafana keeps a collapsed row's panels inside the row, and an open row's after it. */
function withRowsPanels(panels: Diff[], place: Place): Diff[] {
  const inner = (row: Diff): Diff[] => {
    const list = isKeyed(row) && row.op === "change" ? childOf(row, "panels") : undefined;
    return list?.kind === "list" && !list.becomes ? list.children : [];
  };
  const nested = panels.flatMap(inner);
  if (nested.length === 0) return panels;
  const loose = [...panels, ...nested].filter(canSplit).filter(({ op }) => op !== "change");
  const moved = new Map<Diff, Diff[]>();
  for (const [next, old] of matchItems(itemsOn("before", loose), itemsOn("after", loose), true)) {
    const diffs = join(old.half, next.half, place).map((diff) => noted(diff, MOVED_WITH_ROW));
    moved.set(old.whole, []).set(next.whole, diffs);
  }
  const inRow = (child: Diff): Diff => {
    if (child.kind !== "list" || child.key !== "panels" || !child.children.some((one) => moved.has(one))) return child;
    return { ...child, op: "change", children: child.children.flatMap((one) => moved.get(one) ?? one) };
  };
  return panels.flatMap(
    (one) => moved.get(one) ?? (isGroup(one) ? { ...one, children: one.children.map(inRow) } : one),
  );
}

function paired(diff: Diff, place: Place): Diff {
  if (!isKeyed(diff) || diff.op !== "change" || diff.kind === "value" || diff.becomes) return diff;
  if (diff.kind === "text") return withLineEnds(diff);
  if (diff.kind !== "list") return { ...diff, children: pairMembers(diff.children, within(diff, place)) };
  const children = pairChanged(diff.children, place);
  return { ...diff, children: diff.key === "panels" && place.inJson ? withRowsPanels(children, place) : children };
}

function pairMembers(diffs: Diff[], place: Place): Diff[] {
  if (!diffs.some((diff) => diff.kind === "block" && diff.op !== "same"))
    return diffs.map((diff) => paired(diff, place));
  const blocks = groupBy(
    diffs.filter((diff): diff is GroupDiff => diff.kind === "block"),
    ({ key }) => key,
  );
  return diffs.flatMap((diff) => {
    if (diff.kind !== "block") return paired(diff, place);
    // All blocks of a name take the place of the first.
    const all = blocks.get(diff.key) ?? [];
    blocks.delete(diff.key);
    return pairChanged(all, place);
  });
}

/**
 * The tools pair a list's items by position, or not at all. This pairs them by what they are, for reading. Digests
 * are made before it, so it can get better without changing any plan's id.
 */
export function withItemsPaired(diffs: Diff[]): Diff[] {
  return pairMembers(diffs, { inJson: false });
}
