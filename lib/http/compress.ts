import type { IncomingMessage, ServerResponse } from "node:http";
import { constants } from "node:zlib";
import compression from "compression";

const BATCH_BYTES = 256 * 1024;

const middleware = compression({ flush: constants.Z_SYNC_FLUSH, chunkSize: 32 * 1024 });

/** `compress` takes all but gzip out of the joined header, so this reads the lines as they came. */
export function accepts({ headersDistinct }: IncomingMessage, encoding: "gzip" | "br"): boolean {
  const entries = headersDistinct["accept-encoding"]?.join().toLowerCase().replaceAll(" ", "").split(",") ?? [];
  return entries.some((entry) => entry.split(";")[0] === encoding && !/;q=0(\.0*)?$/.test(entry));
}

/** Joins what is written in one turn of the event loop into one write. */
function batchWrites(response: ServerResponse): void {
  const [write, end] = [response.write.bind(response), response.end.bind(response)];
  let pieces: Uint8Array[] = [];
  let size = 0;
  let hasRoom = true;
  function send(): void {
    if (pieces.length > 0) hasRoom = write(Buffer.concat(pieces));
    [pieces, size] = [[], 0];
  }
  response.on("drain", () => (hasRoom = true));
  response.write = (chunk: string | Uint8Array, encoding?: unknown): boolean => {
    const piece = typeof chunk === "string" ? Buffer.from(chunk, encoding as BufferEncoding) : chunk;
    if (pieces.push(piece) === 1) setImmediate(send);
    size += piece.length;
    if (size >= BATCH_BYTES || !response.headersSent) send();
    return hasRoom;
  };
  response.end = (...last: unknown[]): ServerResponse => {
    send();
    return Reflect.apply(end, response, last);
  };
}

/**
 * Gzips what the web app writes, in batches. React writes a page in pieces of 4 kB, and Next.js's own compression
 * spends two turns of the event loop on each: seconds for a page, once the server is busy.
 */
export function compress(request: IncomingMessage, response: ServerResponse): void {
  // The library prefers Brotli, which takes more memory and gets none of the options above.
  request.headers["accept-encoding"] = accepts(request, "gzip") ? "gzip" : "";
  middleware(request, response, () => undefined);
  // Every write is flushed. Next.js would ask for it again after each piece.
  Reflect.deleteProperty(response, "flush");
  batchWrites(response);
}
