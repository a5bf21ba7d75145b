import type { Action } from "@/lib/plan/model";
import { concernsAccess, type Entry } from "./entry";
import { ACTIONS } from "./wording";

const TRAITS = ["data", "access", "unviewed", "since"] as const;
export type Trait = (typeof TRAITS)[number];

export const MAX_QUERY_LENGTH = 200;

export interface Filters {
  /** Any of these. */
  actions: Action[];
  type: string;
  /** All of these. */
  only: Trait[];
  query: string;
}

export const NO_FILTERS: Filters = { actions: [], type: "", only: [], query: "" };

export function readFilters(params: URLSearchParams): Filters {
  const among = <T extends string>(name: string, known: readonly T[]): T[] =>
    known.filter((value) => params.get(name)?.split(",").includes(value));
  return {
    actions: among("action", ACTIONS),
    type: params.get("type") ?? "",
    only: among("only", TRAITS),
    query: (params.get("q") ?? "").slice(0, MAX_QUERY_LENGTH),
  };
}

/** The query aside. */
export function isNarrowed({ actions, type, only }: Filters): boolean {
  return actions.length + type.length + only.length > 0;
}

export function filterParams({ actions, type, only, query }: Filters): Record<string, string> {
  return { action: actions.join(","), type, only: only.join(","), q: query };
}

export function hasTrait(entry: Entry, trait: Trait, viewed: ReadonlySet<string>): boolean {
  switch (trait) {
    case "data":
      return entry.losesData ?? false;
    case "access":
      return concernsAccess(entry);
    case "unviewed":
      return !viewed.has(entry.mark);
    case "since":
      return entry.since !== undefined;
  }
}

/** The query is not applied here: only the server has the text to search. */
export function passes(entry: Entry, { actions, type, only }: Filters, viewed: ReadonlySet<string>): boolean {
  return (
    (actions.length === 0 || (entry.section === "changes" && actions.includes(entry.action))) &&
    (type === "" || entry.type === type) &&
    only.every((trait) => hasTrait(entry, trait, viewed))
  );
}
