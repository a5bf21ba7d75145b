/** Where a stream's text goes: a response of Node's, or of the web's. */
export interface Sink {
  write(text: string): void;
  end(): void;
  /** How much the reader has not taken yet. */
  unsentBytes(): number;
}

export const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

/** With the 30 seconds for which an answer is kept, this stays under a minute. */
export const CHECK_EVERY_MS = 10_000;
/** A reader that is this far behind has gone, and reconnects if it hasn't. */
const MAX_UNSENT_BYTES = 4 * 1024 * 1024;

/** Server-sent events that go on only while `mayGoOn` says so. A check that fails, or doesn't answer, is a no. */
export class WatchedStream {
  private readonly stopper = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private isChecking = false;

  constructor(
    private readonly sink: Sink,
    private readonly mayGoOn: () => Promise<boolean>,
  ) {
    this.timer = setInterval(() => void this.check(), CHECK_EVERY_MS);
    this.write(": open");
  }

  /** Aborts when the stream has ended, for whatever cause. */
  get signal(): AbortSignal {
    return this.stopper.signal;
  }

  send(data: unknown, event?: string): void {
    this.write(`${event ? `event: ${event}\n` : ""}data: ${JSON.stringify(data)}`);
  }

  end(): void {
    if (this.signal.aborted) return;
    clearInterval(this.timer);
    this.stopper.abort();
    this.sink.end();
  }

  private async check(): Promise<void> {
    if (this.isChecking) return this.end();
    this.isChecking = true;
    const isAllowed = await this.mayGoOn().catch(() => false);
    this.isChecking = false;
    if (isAllowed) return this.write(": alive");
    this.send({}, "revoked");
    this.end();
  }

  private write(message: string): void {
    if (this.signal.aborted) return;
    if (this.sink.unsentBytes() > MAX_UNSENT_BYTES) this.end();
    else this.sink.write(`${message}\n\n`);
  }
}
