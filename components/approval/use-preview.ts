import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useRef } from "react";
import type { ApiError } from "@/components/ui/api";

/** Queries whose key starts with this are fetched again after a click that is refused. */
export const PREVIEW = "preview";

/** Git changes with no event. */
export const FOLLOW_MS = 3000;
/** A preview for a whole fleet takes seconds, and must leave the server time for others. */
const PAUSE_FACTOR = 10;

/** What an open dialog's click would do, kept up to date. */
export function usePreview<T>(key: unknown, fetchIt: () => Promise<T>, isOpen: boolean): UseQueryResult<T, ApiError> {
  const tookMs = useRef(0);
  return useQuery<T, ApiError>({
    queryKey: [PREVIEW, isOpen && key],
    queryFn: () => {
      const startedAt = performance.now();
      return fetchIt().finally(() => (tookMs.current = performance.now() - startedAt));
    },
    enabled: isOpen,
    gcTime: 0,
    refetchInterval: () => Math.max(FOLLOW_MS, tookMs.current * PAUSE_FACTOR),
  });
}
