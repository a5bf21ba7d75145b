import type { User } from "@/lib/auth/user";
import { type Sink, STREAM_HEADERS, WatchedStream } from "@/lib/server/http/watched-stream";
import { server } from "./server";

/**
 * Answers with server-sent events, after the handler has checked the caller. The stream ends once the session does, or
 * `mayRead` says no. `feed` starts sending, and stops on the stream's `signal`.
 */
export function eventStream(
  request: Request,
  mayRead: (user: User) => Promise<boolean>,
  feed: (stream: WatchedStream) => void | Promise<void>,
): Response {
  const mayGoOn = async (): Promise<boolean> => {
    const user = await server().gate.admit("GET", request.headers);
    return user.ok && mayRead(user.value);
  };
  let stream: WatchedStream;
  let isCancelled = false;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    start(controller) {
      const sink: Sink = {
        write: (text) => controller.enqueue(Buffer.from(text)),
        end: () => void (isCancelled || controller.close()),
        unsentBytes: () => -(controller.desiredSize ?? 0),
      };
      stream = new WatchedStream(sink, mayGoOn);
      if (request.signal.aborted) return stream.end();
      request.signal.addEventListener("abort", () => stream.end());
      (async () => feed(stream))().catch((error: unknown) => {
        if (!stream.signal.aborted) server().log.error({ err: error }, "a stream failed");
        stream.end();
      });
    },
    cancel() {
      isCancelled = true;
      stream.end();
    },
  };
  const body = new ReadableStream(source, new ByteLengthQueuingStrategy({ highWaterMark: 0 }));
  return new Response(body, { headers: STREAM_HEADERS });
}
