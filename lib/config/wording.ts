import { diffChars } from "diff";
import type { z } from "zod";
import { configJsonSchema, settingsOf } from "./json-schema";
import type { Fault, Path } from "./source";

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list, as in [a, b]",
  object: "keys with values",
  record: "keys with values",
};

function wrongKind(expected: string, given: unknown): string {
  const wanted = `give ${KINDS[expected] ?? expected}`;
  if (given === null) return `it is empty: ${wanted}`;
  if (expected === "string" && typeof given !== "object") return `${wanted}: put it in quotes`;
  const isQuoted = typeof given === "string" && (expected === "boolean" ? /^(true|false)$/ : /^\d+$/).test(given);
  return isQuoted && ["number", "int", "boolean"].includes(expected) ? `${wanted}, with no quotes` : wanted;
}

/** For faults that the schema has no words of its own for. None repeats the value. */
export const plainWords: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case "invalid_type":
      return wrongKind(issue.expected, issue.input);
    case "invalid_value":
      return `use one of: ${issue.values.join(", ")}`;
    case "invalid_format":
      return issue.format === "url" ? "give an address that starts with https:// or http://" : undefined;
    case "too_small":
      if (issue.origin === "string") return "it is empty";
      if (issue.origin === "array") return `list at least ${issue.minimum}`;
      return `give ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `give ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}`;
    default:
      return undefined;
  }
};

const bare = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, "");

function closest(key: string, known: string[]): string | undefined {
  const distanceTo = (other: string): number =>
    diffChars(bare(key).slice(0, 64), bare(other)).reduce(
      (sum, part) => sum + (part.added || part.removed ? part.count : 0),
      0,
    );
  const [best] = known.map((other) => ({ other, distance: distanceTo(other) })).sort((a, b) => a.distance - b.distance);
  if (best && best.distance <= Math.max(2, key.length / 3)) return best.other;
  return known.find((other) => bare(key).length >= 4 && bare(other).startsWith(bare(key)));
}

function adviceOn(key: string, parent: Path, all: string[][]): string {
  if (key.includes(":")) return "Put a space after the colon";
  const here = parent.map((step) => (typeof step === "number" ? "[]" : String(step))).join(".");
  const parentOf = (path: string[]): string => path.slice(0, -1).join(".");
  const siblings = [...new Set(all.filter((path) => parentOf(path) === here).flatMap((path) => path.slice(-1)))];
  if (siblings.includes(key)) return "It is for another type or engine";
  const meant = closest(key, siblings);
  if (meant) return `Did you mean ${meant}?`;
  const isNear = (home: string): boolean => here.startsWith(home) || home.startsWith(here);
  const homes = all.filter((path) => path.at(-1) === key).map(parentOf);
  const near = [...new Set(homes.filter(isNear))].map((home) =>
    home ? `under ${home.replaceAll(".[]", "[]")}` : "at the top",
  );
  if (near.length > 0 && near.length <= 2) return `It belongs ${near.join(" or ")}: check the indentation`;
  return `Here there are: ${siblings.filter((sibling) => sibling !== "$schema").join(", ")}`;
}

function valueAt(settings: unknown, path: Path): unknown {
  return path.reduce((value, step) => (value as Record<PropertyKey, unknown> | null | undefined)?.[step], settings);
}

export function faultsOf(issues: z.core.$ZodIssue[], settings: unknown): Fault[] {
  const all = settingsOf(configJsonSchema()).map(({ path }) => path);
  return issues.flatMap((issue) => {
    const { code, path, message } = issue;
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => ({
        path: [...path, key],
        message: `there is no such setting. ${adviceOn(key, path, all)}`,
      }));
    }
    const isMissing = code !== "custom" && valueAt(settings, path) === undefined;
    return [{ path, message: isMissing ? "this setting is required" : message }];
  });
}
