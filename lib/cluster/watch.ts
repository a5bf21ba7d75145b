import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "@/lib/outcome";
import { breathe } from "@/lib/turns";
import { apiError, type KubeClient, type Query, statusOf } from "./client";

export interface Kind {
  /** `""` for the core API. */
  group: string;
  kind: string;
  plural: string;
  /** The one that we prefer comes first. */
  versions: readonly string[];
  /** Label and field selectors. */
  selector?: Query;
}

export type WatchState =
  | { state: "connecting" | "live" }
  /** The cluster serves no such kind. */
  | { state: "absent" }
  | { state: "forbidden" | "unreachable"; error: string };

export interface WatchHandler<T> {
  /** Turns an object into what is kept of it. Null leaves it out. */
  reduce(raw: unknown): T | null;
  /** `after` is undefined for an object that has gone. */
  changed(before: T | undefined, after: T | undefined): void;
  stateChanged?(): void;
}

interface WatchTiming {
  /** How long the server keeps one watch open. A silent connection is given up a little later. */
  watchSeconds: number;
  firstRetryMs: number;
  longestRetryMs: number;
  /** The pause after a refusal, where it should be longer than after other failures. */
  forbiddenRetryMs?: number;
}

export const TIMING: WatchTiming = { watchSeconds: 45, firstRetryMs: 250, longestRetryMs: 10_000 };
const PAGE_SIZE = 250;
/** A kind that is not installed, or not ours to read, is asked for this much more rarely. */
const MISSING_KIND_FACTOR = 3;

const identity = z.object({
  metadata: z.object({ namespace: z.string().default(""), name: z.string().default(""), resourceVersion: z.string() }),
});
const page = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().nullish() }),
  items: z.array(z.looseObject({})),
});
const event = z.object({ type: z.string(), object: z.looseObject({}) });
const failure = z.object({ code: z.number().catch(500), message: z.string().catch("") });
const discovery = z.object({ resources: z.array(z.object({ name: z.string() })) });

function rootOf(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** Not readline, which also breaks at U+2028 in newer versions of Node.js. A line that is cut off is dropped. */
async function* linesOf(stream: Readable): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    const lines = (chunk as string).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield* lines.filter((line) => line.trim() !== "");
  }
}

/** Keeps a copy of every object of one kind, in one namespace or in all, for as long as it runs. */
export class Watch<T> {
  status: WatchState = { state: "connecting" };
  /** When the server last spoke to us. Null if it never has. */
  heardAt: Date | null = null;
  /** Where the kind is served, once that is known. */
  private served: { apiVersion: string; path: string } | undefined;
  private readonly objects = new Map<string, { version: string; value: T }>();

  constructor(
    private readonly client: KubeClient,
    readonly kind: Kind,
    readonly namespace: string | null,
    private readonly handler: WatchHandler<T>,
    private readonly timing: WatchTiming = TIMING,
  ) {}

  *values(): Generator<T> {
    for (const { value } of this.objects.values()) yield value;
  }

  /** One object as it is this moment, for decisions that can't rest on a copy. */
  async fresh(namespace: string, name: string): Promise<T | null> {
    // Before the first list, a 404 for a guessed path would pass for an object that has gone.
    const served = this.served ?? (await this.discover());
    if (!served) return null;
    const path = `${rootOf(served.apiVersion)}/namespaces/${namespace}/${this.kind.plural}/${name}`;
    try {
      return this.handler.reduce(await this.client.get(path));
    } catch (error) {
      if (statusOf(error) === 404) return null;
      throw error;
    }
  }

  async run(signal: AbortSignal): Promise<void> {
    const { firstRetryMs, longestRetryMs, forbiddenRetryMs } = this.timing;
    let version: string | null = null;
    let retryMs = firstRetryMs;
    while (!signal.aborted) {
      const startedAt = Date.now();
      try {
        version ??= await this.list();
        if (version !== null) version = await this.follow(version);
      } catch (error) {
        if (signal.aborted) return;
        // A server that comes back may have been restored from a backup, so every failure leads to a new list.
        version = null;
        const status = statusOf(error);
        if (status !== 410)
          this.report({ state: status === 403 ? "forbidden" : "unreachable", error: messageOf(error) });
      }
      // Only a watch that lasted resets the pause, so that a server which drops every one is not flooded.
      const lasted = version !== null && Date.now() - startedAt > longestRetryMs / 2;
      retryMs = lasted ? firstRetryMs : Math.min(retryMs * 1.5, longestRetryMs);
      const isMissing = this.status.state === "absent" || this.status.state === "forbidden";
      const usualMs = isMissing ? longestRetryMs * MISSING_KIND_FACTOR : retryMs;
      const pauseMs = this.status.state === "forbidden" ? (forbiddenRetryMs ?? usualMs) : usualMs;
      await sleep(pauseMs * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => undefined);
    }
  }

  private async discover(): Promise<typeof this.served> {
    const { group, plural, versions } = this.kind;
    for (const apiVersion of versions.map((version) => (group === "" ? version : `${group}/${version}`))) {
      const answer = await this.client.get(rootOf(apiVersion)).catch((error: unknown) => {
        if (statusOf(error) === 404) return { resources: [] };
        throw error;
      });
      if (discovery.parse(answer).resources.some(({ name }) => name === plural)) {
        const scope = this.namespace === null ? "" : `/namespaces/${this.namespace}`;
        return { apiVersion, path: `${rootOf(apiVersion)}${scope}/${plural}` };
      }
    }
    return undefined;
  }

  /** Gives the version to watch from, or null if the kind is not served. */
  private async list(): Promise<string | null> {
    this.served = await this.discover();
    const gone = new Set(this.objects.keys());
    let version: string | null = null;
    let next: string | undefined;
    while (this.served && (version === null || next !== undefined)) {
      const { metadata, items } = page.parse(
        await this.client.get(this.served.path, { ...this.kind.selector, limit: PAGE_SIZE, continue: next }),
      );
      for (const item of items) gone.delete(this.put(item));
      version = metadata.resourceVersion;
      next = metadata.continue || undefined;
    }
    for (const key of gone) this.remove(key);
    this.heardAt = new Date();
    if (!this.served) this.report({ state: "absent" });
    return version;
  }

  /** Follows one watch to its end. Gives the version to go on from, or null if a new list is needed. */
  private async follow(from: string): Promise<string | null> {
    const { watchSeconds } = this.timing;
    const query = {
      ...this.kind.selector,
      resourceVersion: from,
      allowWatchBookmarks: "true",
      timeoutSeconds: watchSeconds,
    };
    const deadline = AbortSignal.timeout(watchSeconds * 1250);
    const stream = await this.client.watch(this.served?.path ?? "", query, deadline);
    this.heardAt = new Date();
    this.report({ state: "live" });

    let version = from;
    try {
      for await (const line of linesOf(stream)) {
        const { type, object } = event.parse(JSON.parse(line));
        if (type === "ERROR") throw apiError(failure.parse(object).code, failure.parse(object).message);
        const { metadata } = identity.parse(object);
        if (type === "DELETED") this.remove(`${metadata.namespace}/${metadata.name}`);
        else if (type !== "BOOKMARK") this.put(object);
        version = metadata.resourceVersion;
        this.heardAt = new Date();
        // A merge of many approvals brings hundreds of events in one read.
        await breathe();
      }
    } catch (error) {
      // A dropped or silent connection is no failure yet: the next attempt tells whether the server is there.
      const wasDropped = deadline.aborted || (error as NodeJS.ErrnoException).code === "ECONNRESET";
      if (!wasDropped) throw error;
    }
    return version;
  }

  private put(raw: object): string {
    const { namespace, name, resourceVersion } = identity.parse(raw).metadata;
    const key = `${namespace}/${name}`;
    const before = this.objects.get(key);
    if (before?.version === resourceVersion) return key;
    const value = this.handler.reduce({ apiVersion: this.served?.apiVersion, kind: this.kind.kind, ...raw });
    if (value === null) {
      this.remove(key);
    } else {
      this.objects.set(key, { version: resourceVersion, value });
      this.handler.changed(before?.value, value);
    }
    return key;
  }

  private remove(key: string): void {
    const before = this.objects.get(key);
    this.objects.delete(key);
    if (before) this.handler.changed(before.value, undefined);
  }

  private report(status: WatchState): void {
    if (JSON.stringify(status) === JSON.stringify(this.status)) return;
    this.status = status;
    this.handler.stateChanged?.();
  }
}
