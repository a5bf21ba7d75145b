import type { ServerResponse } from "node:http";

const reasons = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  410: "Expired",
} as const;

type Code = keyof typeof reasons;

export function failure(code: Code, message: string): object {
  return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", message, reason: reasons[code], code };
}

export function reply(response: ServerResponse, code: number, body: object): void {
  response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
}

export function fail(response: ServerResponse, code: Code, message: string): void {
  reply(response, code, failure(code, message));
}
