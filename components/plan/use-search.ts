import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api } from "@/components/ui/api";
import type { Hit } from "@/lib/plan/review/search";
import { type Source, sourcePath } from "./source";

export interface Search {
  /** By anchor; null while nothing is searched for, or the first answer has yet to come. */
  hits: ReadonlyMap<string, Hit> | null;
  busy: boolean;
  /** What to say while it is busy. */
  progress: string;
  error: Error | null;
}

/** Searches the changes, or with `within` the raw text. */
export function useSearch(source: Source, query: string, within?: "text"): Search {
  const { data, isFetching, isPaused, error } = useQuery({
    queryKey: ["plan-search", source, query, within],
    queryFn: () => api<{ hits: Hit[] }>(sourcePath(source, "search", { q: query, ...(within && { in: within }) })),
    enabled: query.trim() !== "",
    placeholderData: keepPreviousData,
    // A guarded plan's raw text is its JSON until the controller's text has come.
    staleTime: within ? 0 : Infinity,
    structuralSharing: false,
  });
  const found = query.trim() === "" ? undefined : data?.hits;
  const hits = useMemo(() => (found ? new Map(found.map((hit) => [hit.anchor, hit])) : null), [found]);
  return { hits, busy: isFetching || isPaused, progress: isPaused ? "No connection" : "Searching…", error };
}
