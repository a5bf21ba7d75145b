import type { Problem } from "@/lib/outcome";

export type ApiError = Error & { problem: Problem };

function apiError(problem: Problem): ApiError {
  return Object.assign(new Error(problem.detail), { problem });
}

/** Calls our API from the browser. What it throws has a `problem` that can be shown. */
export async function api<T>(path: string, send?: { method: "POST" | "DELETE"; body?: unknown }): Promise<T> {
  const request = send && {
    method: send.method,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(send.body ?? {}),
  };
  const response = await fetch(`/api/v1${path}`, request).catch(() => null);
  const body: unknown = await response?.json().catch(() => undefined);
  if (!response || body === undefined) {
    throw apiError({ code: "unavailable", detail: "Countersign doesn't answer. Check your connection and try again." });
  }
  if (!response.ok) throw apiError(body as Problem);
  return body as T;
}
