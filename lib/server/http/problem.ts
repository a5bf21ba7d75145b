import { STATUS_CODES } from "node:http";
import type { Problem, ProblemCode } from "@/lib/outcome";

const STATUS: Record<ProblemCode, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  stale: 409,
  "too-large": 413,
  refused: 422,
  internal: 500,
  unavailable: 503,
};

export interface ProblemDocument {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** RFC 9457. */
export function problemDocument(problem: Problem): ProblemDocument {
  const status = STATUS[problem.code];
  return {
    status,
    headers: {
      "content-type": "application/problem+json",
      "cache-control": "no-store",
      ...(status === 401 && { "www-authenticate": "Bearer" }),
    },
    body: JSON.stringify({ type: "about:blank", title: STATUS_CODES[status], status, ...problem }),
  };
}
