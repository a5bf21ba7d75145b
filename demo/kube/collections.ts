import type { ServerResponse } from "node:http";
import type { Change, MemoryStore } from "./memory-store";
import { resources, type Kind, type KubeObject } from "./objects";
import { fail, failure, reply } from "./replies";

export interface Collection {
  store: MemoryStore;
  kind: Kind;
  matches(object: KubeObject): boolean;
  query: URLSearchParams;
}

export function sendList({ store, kind, matches, query }: Collection, response: ServerResponse): void {
  const token = query.get("continue");
  const position = token ? /^(\d+):(\d+)$/.exec(Buffer.from(token, "base64url").toString()) : [0, store.version, 0];
  if (!position) return fail(response, 400, "continue key is not valid");
  const [version, start] = [Number(position[1]), Number(position[2])];

  const all = store.listAt(kind, version)?.filter(matches);
  if (!all) return fail(response, 410, "the continue token is too old: list again without it");

  const limit = Number(query.get("limit"));
  const end = limit > 0 ? start + limit : all.length;
  const next = end < all.length ? Buffer.from(`${version}:${end}`).toString("base64url") : undefined;
  reply(response, 200, {
    apiVersion: resources[kind].apiVersion,
    kind: `${kind}List`,
    metadata: { resourceVersion: String(version), continue: next },
    items: all.slice(start, end),
  });
}

const bookmarkEveryMs = 60_000;

export function sendWatch({ store, kind, matches, query }: Collection, response: ServerResponse): void {
  const send = (type: string, object: object): void => void response.write(`${JSON.stringify({ type, object })}\n`);
  const isWatched = (object?: KubeObject): object is KubeObject => object?.kind === kind && matches(object);
  const sendChange = ({ version, before, after }: Change): void => {
    if (isWatched(after)) send(isWatched(before) ? "MODIFIED" : "ADDED", after);
    else if (isWatched(before)) {
      send("DELETED", { ...before, metadata: { ...before.metadata, resourceVersion: String(version) } });
    }
  };
  const sendBookmark = (): void => {
    if (query.get("allowWatchBookmarks") !== "true") return;
    const metadata = { resourceVersion: String(store.version) };
    send("BOOKMARK", { apiVersion: resources[kind].apiVersion, kind, metadata });
  };

  response.writeHead(200, { "content-type": "application/json" }).flushHeaders();
  const from = Number(query.get("resourceVersion"));
  const missed = from
    ? store.changesSince(from)
    : store.listAt(kind, store.version)?.map((after) => ({ version: store.version, after }));
  if (!missed) {
    send("ERROR", failure(410, `too old resource version: ${from} (${store.version})`));
    return void response.end();
  }
  missed.forEach(sendChange);

  const unsubscribe = store.subscribe(sendChange);
  const bookmarks = setInterval(sendBookmark, bookmarkEveryMs);
  const stop = (): void => {
    unsubscribe();
    clearInterval(bookmarks);
    clearTimeout(timeout);
  };
  const timeout = setTimeout(
    () => {
      stop();
      sendBookmark();
      response.end();
    },
    Math.min(Number(query.get("timeoutSeconds")) || 1800, 3600) * 1000,
  );
  response.on("close", stop);
}
