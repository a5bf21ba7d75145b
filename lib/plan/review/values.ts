import { diffLines } from "@/lib/syntax/align";
import type { Diff, GroupDiff, Scalar, TextDiff, ValueDiff } from "@/lib/plan/model";
import type { Op } from "@/lib/syntax/line";

export type KeyedDiff = ValueDiff | TextDiff | GroupDiff;
export type Side = "before" | "after";

/** One side of a diff. `partial` says that the text leaves some of a group's keys out. */
export type Value =
  { kind: "scalar"; scalar: Scalar } | { kind: "text"; lines: string[] } | { kind: "hidden" } | GroupValue;

interface GroupValue {
  kind: GroupDiff["kind"];
  members: { key: string | null; value: Value }[];
  partial: boolean;
}

/** Stands for the side of a value that the plan's text leaves out. Told by identity. */
export const NOT_SHOWN: Scalar = { type: "literal", text: "(not in the text)" };
/** Notes on an item that stands elsewhere than it did. Order can matter, so a page shows it though it is unchanged. */
export const MOVED = "moved in the list";
export const MOVED_WITH_ROW = "moved into or out of a collapsed row";
/** A note on a document of very many values. */
export const AS_TEXT = "too large to compare as a document, so it is broken into lines";
const HIDDEN: Value = { kind: "hidden" };
/** A side holds no more of a run of hidden items, whatever count the text gives. Positions past it are then wrong. */
export const MAX_HIDDEN_ITEMS = 100;

export function isKeyed(diff: Diff): diff is KeyedDiff {
  return diff.kind !== "hidden" && diff.kind !== "unparsed";
}

export function isShownAsText(diff: Diff): boolean {
  return diff.kind === "text" && diff.notes?.includes(AS_TEXT) === true;
}

export function isGroup(diff: Diff | undefined): diff is GroupDiff {
  return diff !== undefined && "children" in diff;
}

export function childOf(group: Diff | undefined, key: string | null): KeyedDiff | undefined {
  return isGroup(group) ? group.children.filter(isKeyed).find((child) => child.key === key) : undefined;
}

export function memberOf(value: Value | undefined, key: string): Value | undefined {
  return value && "members" in value ? value.members.find((member) => member.key === key)?.value : undefined;
}

export function stringOf(value: Value | undefined): string | undefined {
  if (value?.kind === "text") return value.lines.join("\n");
  return value?.kind === "scalar" && value.scalar.type === "string" ? value.scalar.text : undefined;
}

/** Every string in a value, at any depth. */
export function stringsIn(value: Value | undefined): string[] {
  if (value && "members" in value) return value.members.flatMap((member) => stringsIn(member.value));
  const text = stringOf(value);
  return text === undefined ? [] : [text];
}

export function someDiff(diff: Diff, matches: (diff: Diff) => boolean): boolean {
  return matches(diff) || (isGroup(diff) && diff.children.some((child) => someDiff(child, matches)));
}

export function forces(diff: Diff): boolean {
  return someDiff(diff, (part) => isKeyed(part) && part.forcesReplacement === true);
}

/** The tools leave the sign off some lines inside what is added or removed whole. This puts it on each. */
export function withInheritedOps(diff: Diff, inherited?: "add" | "remove"): Diff {
  if (!isKeyed(diff)) return diff;
  const op = diff.op === "same" && inherited ? inherited : diff.op;
  if (diff.kind === "value") {
    if (op === diff.op) return diff;
    return op === "remove" ? { ...diff, op, before: diff.after, after: undefined } : { ...diff, op };
  }
  const whole = op === "add" || op === "remove" ? op : diff.becomes && "remove";
  if (diff.kind !== "text") {
    return { ...diff, op, children: diff.children.map((child) => withInheritedOps(child, whole)) };
  }
  if (!whole) return diff;
  return { ...diff, op, lines: diff.lines.map((line) => (line.op === "same" ? { ...line, op: whole } : line)) };
}

function isOn(side: Side, op: Op): boolean {
  return op !== (side === "before" ? "add" : "remove");
}

export function sideOf(diff: KeyedDiff, side: Side): Value | undefined {
  if (!isOn(side, diff.op)) return undefined;
  if (diff.kind === "value") {
    const scalar = diff.op === "same" ? diff.after : diff[side];
    return scalar && { kind: "scalar", scalar };
  }
  if (side === "after" && diff.becomes) return { kind: "scalar", scalar: diff.becomes };
  if (diff.kind === "text") {
    return { kind: "text", lines: diff.lines.filter((line) => isOn(side, line.op)).map((line) => line.text) };
  }
  const group: GroupValue = { kind: diff.kind, members: [], partial: false };
  for (const child of diff.children) {
    if (isKeyed(child)) {
      const value = sideOf(child, side);
      if (value) group.members.push({ key: child.key, value });
    } else if (child.kind === "hidden" && diff.kind === "list") {
      for (let left = Math.min(child.count, MAX_HIDDEN_ITEMS); left > 0; left--)
        group.members.push({ key: null, value: HIDDEN });
    } else {
      group.partial = true;
    }
  }
  return group;
}

export function isPartial(value: Value): boolean {
  if (value.kind === "hidden") return true;
  return "members" in value && (value.partial || value.members.some((member) => isPartial(member.value)));
}

/** The diff of two values. Where one side is hidden, it says so and claims no change. */
export function diffValues(key: string | null, before: Value | undefined, after: Value | undefined): KeyedDiff[] {
  if (!before) return after ? [whole(key, after, "add")] : [];
  if (!after) return [whole(key, before, "remove")];
  if (before.kind === "hidden") return after.kind === "hidden" ? [] : [oneSided(key, after, "after")];
  if (after.kind === "hidden") return [oneSided(key, before, "before")];

  if (before.kind === "scalar" && after.kind === "scalar") {
    return JSON.stringify(before) === JSON.stringify(after)
      ? [{ kind: "value", key, op: "same", after: after.scalar }]
      : [{ kind: "value", key, op: "change", before: before.scalar, after: after.scalar }];
  }
  if (before.kind === "text" && after.kind === "text") {
    const lines = diffLines(before.lines, after.lines);
    return [{ kind: "text", key, op: opOf(lines), lines }];
  }
  if ("members" in before && "members" in after && before.kind === after.kind) {
    const children = before.kind === "list" ? diffItems(before, after) : diffMembers(before, after);
    return [{ kind: before.kind, key, op: opOf(children), children }];
  }
  return [whole(key, before, "remove"), whole(key, after, "add")];
}

function opOf(parts: { op: Op }[]): Op {
  return parts.every((part) => part.op === "same") ? "same" : "change";
}

function diffMembers(before: GroupValue, after: GroupValue): KeyedDiff[] {
  const [old, next] = [before, after].map((group) => new Map(group.members.map(({ key, value }) => [key, value])));
  const keys = new Set([...after.members, ...before.members].map((member) => member.key));
  const absent = (group: GroupValue): Value | undefined => (group.partial ? HIDDEN : undefined);
  return [...keys].flatMap((key) => diffValues(key, old?.get(key) ?? absent(before), next?.get(key) ?? absent(after)));
}

function diffItems(before: GroupValue, after: GroupValue): KeyedDiff[] {
  const length = Math.max(before.members.length, after.members.length);
  return Array.from({ length }, (_, index) =>
    diffValues(null, before.members[index]?.value, after.members[index]?.value),
  ).flat();
}

function whole(key: string | null, value: Value, op: "add" | "remove"): KeyedDiff {
  if (value.kind === "text") return { kind: "text", key, op, lines: value.lines.map((text) => ({ op, text })) };
  if ("members" in value) {
    return { kind: value.kind, key, op, children: value.members.map((member) => whole(member.key, member.value, op)) };
  }
  const scalar = value.kind === "scalar" ? value.scalar : NOT_SHOWN;
  return op === "add" ? { kind: "value", key, op, after: scalar } : { kind: "value", key, op, before: scalar };
}

function oneSided(key: string | null, value: Value, side: Side): KeyedDiff {
  if ("members" in value) {
    const shown = value.members.filter((member) => member.value.kind !== "hidden");
    const children = shown.map((member) => oneSided(member.key, member.value, side));
    return { kind: value.kind, key, op: "change", children };
  }
  const scalar: Scalar = value.kind === "scalar" ? value.scalar : { type: "string", text: stringOf(value) ?? "" };
  return { kind: "value", key, op: "change", before: NOT_SHOWN, after: NOT_SHOWN, [side]: scalar };
}

export function isUnsure(diff: Diff): boolean {
  return diff.kind === "value" && diff.op === "change" && (diff.before === NOT_SHOWN || diff.after === NOT_SHOWN);
}

/** The paths of what certainly changes, down to the values that change or the groups added or removed whole. */
export function changedPaths(diff: Diff, path: string = ""): string[] {
  if (!isKeyed(diff) || diff.op === "same" || isUnsure(diff)) return [];
  if (!isGroup(diff) || diff.op !== "change" || diff.becomes) return [path];
  const paths = diff.children.filter(isKeyed).flatMap((child) => changedPaths(child, joinPath(path, child.key)));
  return [...new Set(paths)];
}

export function joinPath(path: string, key: string | null): string {
  return key === null ? path : path === "" ? key : `${path}.${key}`;
}
