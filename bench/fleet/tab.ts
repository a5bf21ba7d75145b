import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { streamPath } from "@/components/ui/follow-events";
import { noLoad, RefreshPace, type Watched } from "@/components/ui/refresh-pace";
import type { Session } from "@/e2e/harness/fleet/server";
import { type News, sharedRefresh } from "@/lib/live";
import { messageOf } from "@/lib/outcome";

const ANSWER_MS = 30_000;
/** What a plan's page asks for again with each refresh. */
const LIVE_OF_PLAN = ["approval", "approval/rules", "threads"];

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

/** The server components that a page's HTML carries. */
function componentsIn(html: string): string {
  const pieces = html.matchAll(/self\.__next_f\.push\(\[1,(".*?")\]\)<\/script>/g);
  return [...pieces].map(([, piece = '""']) => JSON.parse(piece) as string).join("");
}

/** What the page has told `<Live>`. */
function watchedIn(components: string): Watched {
  const props = /\{"view":\{"page":"[^"]*","version":"\w+"\}\}|\{"shown":\[[^\]]*\]\}|\{"stack":"[^"$]+"\}/;
  return JSON.parse(props.exec(components)?.[0] ?? "{}") as Watched;
}

/**
 * Stands in for an open tab, since two cores can't run a hundred. It loads a page, holds the event stream, and makes the
 * calls that the real page makes for a change, by the same pace. It draws nothing. e2e/tabs.spec.ts holds it against one.
 */
export class Tab {
  private readonly load = noLoad();
  private isClosed = false;
  private leave: (() => void) | undefined;
  private url = "";
  private username = "";

  constructor(
    private readonly origin: string,
    private readonly session: Pick<Session, "headers">,
    private readonly traffic: Traffic,
  ) {}

  /** Goes to a page, and follows it. */
  async open(path: string): Promise<void> {
    this.leave?.();
    const url = (this.url = this.origin + path);
    const components = componentsIn(await this.call(path, {}, this.traffic.visits));
    if (this.isClosed) return;
    this.username = JSON.parse(/"reader":\{.*?"username":(".*?")/.exec(components)?.[1] ?? '""') as string;
    const watched = watchedIn(components);
    const leaving = new AbortController();
    const { signal } = leaving;
    const pace = new RefreshPace(async (version) => {
      const refreshed = await this.refresh(url, version);
      if (signal.aborted) return;
      if (refreshed) pace.shows(watchedIn(refreshed));
      pace.ended();
    }, this.load);
    pace.shows(watched);
    this.leave = () => {
      leaving.abort();
      pace.stop();
    };

    const stream = this.origin + streamPath({ page: watched.view?.page, stack: watched.stack });
    const { body, status } = await fetch(stream, { headers: this.session.headers, signal });
    if (status !== 200) throw new Error(`The event stream answered ${status}.`);
    if (!watched.view) pace.heard({ stacks: null });
    this.follow(Readable.fromWeb(body as ReadableStream), pace).catch((error: unknown) => {
      if (!signal.aborted) this.failed(error);
    });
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
    this.isClosed = true;
    this.leave?.();
  }

  private async follow(stream: Readable, pace: RefreshPace): Promise<void> {
    for await (const line of createInterface(stream)) {
      if (line.startsWith("data:")) pace.heard(JSON.parse(line.slice("data:".length)) as News);
    }
    throw new Error("The event stream ended.");
  }

  private refresh(url: string, version: string | undefined): Promise<string> {
    const plan = /^\/plans\/\w+$/.exec(new URL(url).pathname)?.[0];
    if (plan) for (const part of LIVE_OF_PLAN) void this.call(`/api/v1${plan}/${part}`);
    const shared = version === undefined ? {} : sharedRefresh(version, this.username);
    return this.call(`${url}${url.includes("?") ? "&" : "?"}_rsc`, { ...shared, rsc: "1", referer: url });
  }

  private failed(error: unknown): void {
    if (!this.isClosed) this.traffic.errors.push(`${this.url}: ${messageOf(error)}`);
  }
}
