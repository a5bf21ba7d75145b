import { useMutation, type UseMutationResult, useQueryClient } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { act, UNANSWERED } from "@/components/ui/act";
import { apiError, type ApiError } from "@/components/ui/api";
import { LIVE } from "@/components/ui/live";
import { useRefresh } from "@/components/ui/use-refresh";
import type { Problem } from "@/lib/outcome";
import { PREVIEW } from "./use-preview";

interface Options<Answer> {
  onDone?(): void;
  /** What the page shows of such a request. Where an answer is lost, a new one tells that the request arrived. */
  trace?: string | null | undefined;
  /** For a route that answers 200 although it did nothing. */
  refusalIn?(answer: Answer): Problem | undefined;
}

/** A request that changes something. The page is brought up to date after a refusal too. */
export function useSend<Answer>(
  method: "POST" | "DELETE",
  path: string,
  { onDone, trace, refusalIn }: Options<Answer> = {},
): UseMutationResult<Answer, ApiError, object> {
  const queries = useQueryClient();
  const { refresh } = useRefresh();
  const [traceBefore, setTraceBefore] = useState(trace);
  const sending = useMutation<Answer, ApiError, object>({
    onMutate: () => setTraceBefore(trace),
    mutationFn: async (body) => {
      const answer = await act<Answer>(method, path, body);
      const refusal = refusalIn?.(answer);
      if (refusal) throw apiError(refusal);
      return answer;
    },
    onSuccess: () => onDone?.(),
    onSettled: async (_, error) => {
      refresh();
      const stale = error ? [LIVE, PREVIEW] : [LIVE];
      await Promise.all(stale.map((key) => queries.invalidateQueries({ queryKey: [key] })));
    },
  });
  const hasArrived = sending.error?.problem.reason === UNANSWERED && Boolean(trace) && trace !== traceBefore;
  const arrive = useEffectEvent(() => onDone?.());
  useEffect(() => {
    if (hasArrived) arrive();
  }, [hasArrived]);
  return sending;
}
