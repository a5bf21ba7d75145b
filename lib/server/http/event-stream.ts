import type { ServerResponse } from "node:http";
import type { Logger } from "pino";
import type { Access } from "@/lib/auth/access";
import type { User } from "@/lib/auth/user";
import type { Outcome } from "@/lib/outcome";
import { type StackRef, stackKey } from "@/lib/stack/ref";

interface Reader {
  user: User;
  response: ServerResponse;
}

const BATCH_MS = 50;
const HEARTBEAT_MS = 20_000;
/** A reader that is this far behind has gone, and reconnects if it hasn't. */
const MAX_UNSENT_BYTES = 1024 * 1024;

/** Tells open pages which stacks changed. It sends only names, and only those that the reader may see. */
export class EventStream {
  private readonly readers = new Set<Reader>();
  private changed = new Map<string, StackRef>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly access: Access,
    private readonly log: Logger,
  ) {}

  get size(): number {
    return this.readers.size;
  }

  /** `admitAgain` is asked at every heartbeat, so that the stream ends with the session. */
  open(user: User, response: ServerResponse, admitAgain: () => Promise<Outcome<User>>): void {
    if (response.destroyed) return;
    response.writeHead(200, {
      "content-type": "text/event-stream",
      "cache-control": "no-store, no-transform",
      "x-accel-buffering": "no",
    });
    const reader = { user, response };
    this.write(reader, ": open");
    this.readers.add(reader);
    const heartbeat = setInterval(async () => {
      const admitted = await admitAgain().catch(() => undefined);
      if (admitted?.ok) this.write(reader, ": alive");
      else response.end();
    }, HEARTBEAT_MS);
    response.on("close", () => {
      clearInterval(heartbeat);
      this.readers.delete(reader);
    });
  }

  stackChanged(ref: StackRef): void {
    if (this.readers.size === 0) return;
    this.changed.set(stackKey(ref), ref);
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  anythingChanged(): void {
    for (const reader of this.readers) this.send(reader, null);
  }

  close(): void {
    clearTimeout(this.timer);
    for (const { response } of this.readers) response.end();
  }

  private flush(): void {
    const refs = [...this.changed.values()];
    this.changed = new Map();
    this.timer = undefined;
    for (const reader of this.readers) {
      this.access
        .visible(reader.user, refs, (ref) => ref)
        .then((visible) => visible.length > 0 && this.send(reader, visible.map(stackKey)))
        .catch((error: unknown) => this.log.error({ err: error }, "an event was not sent"));
    }
  }

  private send(reader: Reader, stacks: string[] | null): void {
    this.write(reader, `data: ${JSON.stringify({ stacks })}`);
  }

  private write({ response }: Reader, message: string): void {
    if (response.writableLength > MAX_UNSENT_BYTES) response.destroy();
    else if (!response.writableEnded) response.write(`${message}\n\n`);
  }
}
