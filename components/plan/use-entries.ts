import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api } from "@/components/ui/api";
import type { Entry } from "@/lib/plan/review/entry";
import { type EntryList, unpackEntries } from "@/lib/plan/review/entry-list";
import { type Source, sourcePath } from "./source";

export interface Entries {
  /** Null until the whole list is here. */
  all: Entry[] | null;
  error: Error | null;
  retry(): void;
}

/** A short list was `sent` with the page. A long one is fetched once it `isNeeded`, and not again on a refresh. */
export function useEntries(source: Source, sent: Entry[] | null, isNeeded: boolean): Entries {
  const { data, error, refetch } = useQuery({
    queryKey: ["plan-entries", source],
    queryFn: async () =>
      unpackEntries(await api<EntryList>(sourcePath(source, "entries", source.since ? { since: source.since } : {}))),
    enabled: sent === null && isNeeded,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    structuralSharing: false,
  });
  return { all: sent ?? data ?? null, error, retry: () => void refetch() };
}
