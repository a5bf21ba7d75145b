import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { RefreshPace, type Watched } from "@/components/ui/refresh-pace";
import type { Session } from "@/e2e/harness/fleet/server";
import { messageOf } from "@/lib/outcome";

const ANSWER_MS = 30_000;

/** What all the tabs of a run have met. */
export interface Traffic {
  /** How long each answer took. */
  times: number[];
  /** The same for the pages that were opened, which a person waits for. */
  visits: number[];
  errors: string[];
  /** The calls that have no answer yet. */
  underWay: number;
  /** No call begins before it has settled. */
  pause: Promise<unknown>;
}

export function noTraffic(): Traffic {
  return { times: [], visits: [], errors: [], underWay: 0, pause: Promise.resolve() };
}

/** The whole answer. Anything but a 200 with no error rendered into it throws. */
export async function read(url: string, headers: Record<string, string>): Promise<string> {
  const response = await fetch(url, { headers, redirect: "manual", signal: AbortSignal.timeout(ANSWER_MS) });
  const text = await response.text();
  if (response.status !== 200) throw new Error(`${url} answered ${response.status}: ${text.slice(0, 200)}`);
  // Next.js has sent its 200 by the time that a part of a page fails, and says so in this way.
  if (/:E\{\\?"digest/.test(text)) throw new Error(`${url} failed while it was rendered.`);
  return text;
}

/**
 * Stands in for an open tab, since two cores can't run a hundred. It loads a page, holds the event stream, and fetches
 * the page's server components again when the real page would, by the same pace. It draws nothing.
 */
export class Tab {
  private readonly closing = new AbortController();
  private readonly pace = new RefreshPace(() => void this.refresh());
  private url = "";
  private watched: Watched = {};

  constructor(
    private readonly origin: string,
    private readonly session: Session,
    private readonly traffic: Traffic,
  ) {}

  async open(path: string): Promise<void> {
    await this.go(path);
    const { headers } = this.session;
    const { body, status } = await fetch(`${this.origin}/api/v1/events`, { headers, signal: this.closing.signal });
    if (status !== 200) throw new Error(`The event stream answered ${status}.`);
    this.pace.heard(null, this.watched);
    this.follow(Readable.fromWeb(body as ReadableStream)).catch((error: unknown) => this.failed(error));
  }

  /** Goes to another page. Gives its HTML. */
  async go(path: string): Promise<string> {
    this.url = this.origin + path;
    const html = await this.call(path, {}, this.traffic.visits);
    this.learn(html.replaceAll('\\"', '"'));
    return html;
  }

  /** Any other call that the page makes. A failure is noted, and gives nothing. */
  async call(path: string, headers: Record<string, string> = {}, alike: number[] = []): Promise<string> {
    await this.traffic.pause;
    this.traffic.underWay++;
    const startedAt = performance.now();
    try {
      const text = await read(new URL(path, this.origin).href, { ...this.session.headers, ...headers });
      for (const times of [this.traffic.times, alike]) times.push(performance.now() - startedAt);
      return text;
    } catch (error) {
      this.failed(error);
      return "";
    } finally {
      this.traffic.underWay--;
    }
  }

  close(): void {
    this.closing.abort();
    this.pace.stop();
  }

  private async follow(stream: Readable): Promise<void> {
    for await (const line of createInterface(stream)) {
      if (!line.startsWith("data:")) continue;
      const { stacks } = JSON.parse(line.slice("data:".length)) as { stacks: string[] | null };
      this.pace.heard(stacks, this.watched);
    }
    throw new Error("The event stream ended.");
  }

  private async refresh(): Promise<void> {
    const { url } = this;
    const components = await this.call(`${url}${url.includes("?") ? "&" : "?"}_rsc`, { rsc: "1", referer: url });
    if (url === this.url) this.learn(components);
    this.pace.ended();
  }

  /** Finds what the page has told `<Live>`. */
  private learn(components: string): void {
    const props = /\{"shown":\[[^\]]*\]\}|\{"stack":"[^"$]+"\}/.exec(components)?.[0];
    this.watched = JSON.parse(props ?? "{}") as Watched;
  }

  private failed(error: unknown): void {
    if (!this.closing.signal.aborted) this.traffic.errors.push(`${this.url}: ${messageOf(error)}`);
  }
}
