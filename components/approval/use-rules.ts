import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api, type ApiError } from "@/components/ui/api";
import { LIVE } from "@/components/ui/live";
import type { RulesView } from "@/lib/approval/rules-view";

/** A freeze begins, a vote expires and a policy is edited with no event for the stack. */
const RECHECK_MS = 20_000;

/** One request serves the whole page. Only the reader that `polls` ever repeats it. */
export function useRules(planId: string, { polls = false } = {}): UseQueryResult<RulesView, ApiError> {
  return useQuery<RulesView, ApiError>({
    queryKey: [LIVE, "rules", planId],
    queryFn: () => api(`/plans/${planId}/approval/rules`),
    refetchOnMount: polls,
    retryOnMount: polls,
    refetchInterval: ({ state }) => polls && (state.error !== null || state.data?.click !== null) && RECHECK_MS,
  });
}
