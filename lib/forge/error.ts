export interface ForgeError extends Error {
  code: "forge";
  /** The HTTP status, if the host answered. */
  status?: number;
  /** The host's own words. */
  said?: string;
  retryAfterMs?: number;
}

export function forgeError(
  message: string,
  facts: Pick<ForgeError, "status" | "said" | "retryAfterMs"> = {},
): ForgeError {
  return Object.assign(new Error(message), { code: "forge" as const }, facts);
}

/** What the host said, if it answered with one of these statuses. Any other error, and a rate limit, is thrown again. */
export function refusal(error: unknown, ...statuses: number[]): string {
  const { status, said, retryAfterMs } = error as Partial<ForgeError>;
  if (status === undefined || !statuses.includes(status) || retryAfterMs !== undefined) throw error;
  return said ?? "";
}
