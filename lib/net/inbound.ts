import type { IncomingMessage } from "node:http";

/**
 * Makes a request look as if it came to `origin`, whatever a reverse proxy or the client wrote.
 * Next.js and next-auth would otherwise build addresses from these headers.
 */
export function pinOrigin({ headers }: IncomingMessage, origin: string): void {
  const { host, port, protocol } = new URL(origin);
  headers.host = headers["x-forwarded-host"] = host;
  headers["x-forwarded-proto"] = protocol.slice(0, -1);
  headers["x-forwarded-port"] = port || (protocol === "https:" ? "443" : "80");
  delete headers.forwarded;
}
