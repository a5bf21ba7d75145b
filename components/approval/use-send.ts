import { useMutation, type UseMutationResult, useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { api, type ApiError } from "@/components/ui/api";
import { LIVE } from "@/components/ui/live";

/** A request that changes something. The page is brought up to date whatever the answer. */
export function useSend<Answer>(
  method: "POST" | "DELETE",
  path: string,
  onDone?: () => void,
): UseMutationResult<Answer, ApiError, object> {
  const queries = useQueryClient();
  const router = useRouter();
  return useMutation({
    mutationFn: (body) => api<Answer>(path, { method, body }),
    onSuccess: onDone,
    onSettled: async () => {
      router.refresh();
      await queries.invalidateQueries({ queryKey: [LIVE] });
    },
  });
}
