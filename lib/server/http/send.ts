import type { ServerResponse } from "node:http";
import type { Problem } from "@/lib/outcome";
import { problemDocument } from "./problem";

/** A browser that opens a page gets the sentence alone. */
export function sendProblem(response: ServerResponse, problem: Problem, otherStatus?: number): void {
  const { status, headers, body } = problemDocument(problem, otherStatus);
  if (response.req.headers["sec-fetch-dest"] !== "document") response.writeHead(status, headers).end(body);
  else response.writeHead(status, { ...headers, "content-type": "text/plain; charset=utf-8" }).end(problem.detail);
}

export function sendText(response: ServerResponse, status: number, text: string, type = "text/plain"): void {
  response.writeHead(status, { "content-type": type, "cache-control": "no-store" }).end(text);
}

export function redirect(response: ServerResponse, location: string): void {
  response.writeHead(303, { location, "cache-control": "no-store" }).end();
}
