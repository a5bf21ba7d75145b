import type { IncomingMessage } from "node:http";
import { expect, test } from "vitest";
import { pinOrigin } from "./inbound";

test.each([
  ["https://countersign.example.com", "countersign.example.com", "https", "443"],
  ["http://[::1]:3000", "[::1]:3000", "http", "3000"],
])("a request looks as if it came to %s, and keeps the caller's address", (origin, host, proto, port) => {
  const forged = { "x-forwarded-host": "other.example", "x-forwarded-proto": "ftp", forwarded: "host=other.example" };
  const headers = { host: "10.0.0.7:3000", "x-forwarded-for": "192.0.2.1", ...forged };
  pinOrigin({ headers } as unknown as IncomingMessage, origin);
  expect(headers).toEqual({
    ...{ host, "x-forwarded-host": host, "x-forwarded-proto": proto, "x-forwarded-port": port },
    "x-forwarded-for": "192.0.2.1",
  });
});
