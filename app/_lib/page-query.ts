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

/** A value that makes no sense leads to the page with that value in lower case, or else without it. */
export async function readPageQuery<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
  { searchParams }: QueryProps,
): Promise<PageQuery<z.output<Schema>>> {
  const filled = (all: object): [string, string][] =>
    Object.entries(all).flatMap(([key, value]): [string, string][] =>
      value ? [[key, String([value].flat()[0])]] : [],
    );
  const given = Object.fromEntries(filled(await searchParams));
  const hrefWith: PageQuery<unknown>["hrefWith"] = (changes) =>
    `${path}?${new URLSearchParams(filled({ ...given, ...changes }))}`.replace(/\?$/, "");
  const parsed = schema.safeParse(given);
  if (parsed.success) return { query: parsed.data, isFiltered: Object.keys(given).length > 0, hrefWith };

  const wrong = Object.entries(given).filter(([key]) => parsed.error.issues.some((issue) => issue.path[0] === key));
  const mended = wrong.map(([key, value]) => [key, value === value.toLowerCase() ? null : value.toLowerCase()]);
  redirect(wrong.length > 0 ? hrefWith(Object.fromEntries(mended)) : path);
}

/** A plan's filters are read as the browser reads them, which passes over what it doesn't know. */
export async function readPlanFilters({ searchParams }: QueryProps): Promise<Filters> {
  const firsts = Object.entries(await searchParams).map(([name, value]) => [name, [value].flat()[0] ?? ""]);
  return readFilters(new URLSearchParams(firsts));
}
