import { redirect } from "next/navigation";
import type { z } from "zod";
import { type Filters, readFilters } from "@/lib/plan/review/filters";

export interface QueryProps {
  searchParams: Promise<Record<string, string | string[] | undefined>>;
}

export interface PageQuery<Query> {
  query: Query;
  isFiltered: boolean;
  /** This page with some parameters changed. Null takes one out. */
  hrefWith(changes: Record<string, string | null>): string;
}

/** A query that makes no sense leads to the page without one. */
export async function readPageQuery<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
  { searchParams }: QueryProps,
): Promise<PageQuery<z.output<Schema>>> {
  const filled = (all: object): [string, string][] =>
    Object.entries(all).flatMap(([key, value]): [string, string][] => (value ? [[key, String(value)]] : []));
  const given = Object.fromEntries(filled(await searchParams));
  return {
    query: schema.safeParse(given).data ?? redirect(path),
    isFiltered: Object.keys(given).length > 0,
    hrefWith: (changes) => `${path}?${new URLSearchParams(filled({ ...given, ...changes }))}`.replace(/\?$/, ""),
  };
}

/** A plan's filters are read as the browser reads them, which passes over what it doesn't know. */
export async function readPlanFilters({ searchParams }: QueryProps): Promise<Filters> {
  const firsts = Object.entries(await searchParams).map(([name, value]) => [name, [value].flat()[0] ?? ""]);
  return readFilters(new URLSearchParams(firsts));
}
