export interface Condition {
  type: string;
  status: "True" | "False" | "Unknown";
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}

/** As in Flux's library, the time moves with the status, the reason or the message, but not with the generation. */
export function withCondition(conditions: Condition[] = [], next: Condition): Condition[] {
  const old = findCondition(conditions, next.type);
  const isSame = old?.status === next.status && old.reason === next.reason && old.message === next.message;
  const condition = isSame ? { ...next, lastTransitionTime: old.lastTransitionTime } : next;

  const rank = ({ type }: Condition): string => ({ Stalled: "0", Reconciling: "1", Ready: "2" })[type] ?? type;
  return [...withoutCondition(conditions, next.type), condition].sort((a, b) => rank(a).localeCompare(rank(b)));
}

export function withoutCondition(conditions: Condition[] = [], type: string): Condition[] {
  return conditions.filter((condition) => condition.type !== type);
}

export function findCondition(conditions: Condition[] | undefined, type: string): Condition | undefined {
  return conditions?.find((condition) => condition.type === type);
}
