import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api } from "@/components/ui/api";
import type { Hit } from "@/lib/plan/review/search";
import { type Source, sourcePath } from "./source";

export interface Search {
  /** By anchor; null while nothing is searched for, or the first answer has yet to come. */
  hits: ReadonlyMap<string, Hit> | null;
  busy: boolean;
  error: Error | null;
}

export function useSearch(source: Source, query: string): Search {
  const { data, isFetching, error } = useQuery({
    queryKey: ["plan-search", source, query],
    queryFn: () => api<{ hits: Hit[] }>(sourcePath(source, "search", { q: query })),
    enabled: query !== "",
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
  const found = query === "" ? undefined : data?.hits;
  const hits = useMemo(() => (found ? new Map(found.map((hit) => [hit.anchor, hit])) : null), [found]);
  return { hits, busy: isFetching, error };
}
