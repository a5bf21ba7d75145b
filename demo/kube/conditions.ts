export interface Condition {
  type: string;
  status: "True" | "False" | "Unknown";
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}

/** As in Flux's library, the time moves when anything in the condition does, not only its status. */
export function withCondition(conditions: Condition[] = [], next: Condition): Condition[] {
  const fields = ["type", "status", "reason", "message", "observedGeneration"] as const;
  if (conditions.some((condition) => fields.every((field) => condition[field] === next[field]))) return conditions;

  const rank = ({ type }: Condition): string => ({ Stalled: "0", Reconciling: "1", Ready: "2" })[type] ?? type;
  return [...withoutCondition(conditions, next.type), next].sort((a, b) => rank(a).localeCompare(rank(b)));
}

export function withoutCondition(conditions: Condition[] = [], type: string): Condition[] {
  return conditions.filter((condition) => condition.type !== type);
}

export function findCondition(conditions: Condition[] | undefined, type: string): Condition | undefined {
  return conditions?.find((condition) => condition.type === type);
}
