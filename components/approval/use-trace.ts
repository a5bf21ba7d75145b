import { useReader } from "@/components/ui/drafts";
import type { PlanEvent } from "@/lib/approval/records";
import type { PlanStatus } from "@/lib/review/plan-status";

/** When the reader last did one of these to the plan. */
export function useTrace({ timeline }: PlanStatus, kinds: PlanEvent["kind"][]): string | null {
  const { name } = useReader();
  return timeline.findLast(({ kind, by }) => by === name && kinds.includes(kind))?.at ?? null;
}
