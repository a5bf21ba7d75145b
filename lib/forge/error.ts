import type { Pause } from "@/lib/net/retry-after";

interface Facts {
  /** The HTTP status, if the host answered. */
  status?: number;
  /** The host's own words. */
  said?: string;
  retryAfterMs?: number;
}

export type ForgeError = Error & { code: "forge" } & Facts;

export function forgeError(message: string, facts: Facts = {}): ForgeError {
  return Object.assign(new Error(message), { code: "forge" as const }, facts);
}

export function throwIfPaused(host: string, { current }: Pause): void {
  if (current) throw forgeError(`${host} ${current.words}`, { retryAfterMs: current.retryAfterMs });
}

/** What the host said, if it answered with one of these statuses. Any other error, and a rate limit, is thrown again. */
export function refusal(error: unknown, ...statuses: number[]): string {
  const { status, said, retryAfterMs } = error as Partial<ForgeError>;
  if (status === undefined || !statuses.includes(status) || retryAfterMs !== undefined) throw error;
  return said ?? "";
}

/** Null if there is no such thing, or it is not for this credential to see. `more` are other statuses that say so. */
export function ifShown<T>(answer: Promise<T>, ...more: number[]): Promise<T | null> {
  return answer.catch((error: unknown) => {
    refusal(error, 403, 404, ...more);
    return null;
  });
}
