import { useMutation, type UseMutationResult, useQueryClient } from "@tanstack/react-query";
import { act } from "@/components/ui/act";
import type { ApiError } from "@/components/ui/api";
import { discussionKey } from "./use-discussion";

interface Post {
  method?: "POST" | "DELETE";
  /** Below the plan's threads. */
  path: string;
  body?: object;
}

/** It counts as under way until the page shows what came of it. */
export function usePost(planId: string): UseMutationResult<unknown, ApiError, Post> {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: ({ method = "POST", path, body }) => act(method, `/plans/${planId}/threads${path}`, body),
    // Where the answer is lost, the discussion tells whether it arrived.
    onSettled: () => queries.invalidateQueries({ queryKey: discussionKey(planId) }),
  });
}
