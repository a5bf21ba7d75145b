import { useRouter } from "next/navigation";
import { useCallback, useState, useSyncExternalStore, useTransition } from "react";
import { hasDraft } from "./drafts";
import { readFlight } from "./flight";

// When `router.refresh()` gets no answer, or a bad one, Next.js loads the page anew, and what was typed is lost. It has
// no setting against that. So the page's data is fetched first, and the router is given only an answer that is good.

/** `held`: the answer would replace the page, as the session has ended or the server is of another release. */
export type RefreshFault = "failed" | "held" | null;

type ExtraHeaders = Record<string, string>;

const ANSWER_MS = 60_000;
/** The router asks at once, or has dropped the refresh for a navigation. */
const HAND_OVER_MS = 5000;

const watchers = new Set<() => void>();
let fault: RefreshFault = null;
let build: string | undefined;
let begun = 0;
let ended = 0;
let withdraw: (() => void) | undefined;

function pageOf(address: string): string {
  const url = new URL(address, location.href);
  url.searchParams.delete("_rsc");
  return `${url.pathname}?${url.searchParams}`;
}

async function fetchPage(headers: ExtraHeaders): Promise<Response | NonNullable<RefreshFault>> {
  const url = `${location.origin}${location.pathname}${location.search}${location.search ? "&" : "?"}_rsc`;
  const response = await fetch(url, { headers: { ...headers, rsc: "1" }, signal: AbortSignal.timeout(ANSWER_MS) });
  if (!response.ok || !response.headers.get("content-type")?.startsWith("text/x-component")) return "failed";
  const flight = readFlight(new Uint8Array(await response.clone().arrayBuffer()));
  if (flight.digests.some((digest) => !digest.startsWith("NEXT_"))) return "failed";
  build ??= flight.build;
  const isSentOn = pageOf(response.url) !== pageOf(url) || flight.digests.some((d) => d.startsWith("NEXT_REDIRECT"));
  if ((isSentOn || flight.build !== build) && hasDraft()) return "held";
  // The router would drop the fragment on its way to signing in, and the browser's own redirect keeps it.
  if (!isSentOn || new URL(response.url).pathname !== "/signin" || location.hash === "") return response;
  location.reload();
  return new Promise(() => undefined);
}

/** Answers the router's next request, if that is for this page. */
function handOver(page: string, response: Response): void {
  withdraw?.();
  const network = window.fetch;
  const timer = setTimeout(() => withdraw?.(), HAND_OVER_MS);
  withdraw = () => {
    clearTimeout(timer);
    window.fetch = network;
    withdraw = undefined;
  };
  window.fetch = (input, init) => {
    const headers = new Headers(init?.headers);
    if (!headers.has("next-router-state-tree") || headers.has("next-router-prefetch")) return network(input, init);
    withdraw?.();
    return pageOf(String(input)) === page ? Promise.resolve(response) : network(input, init);
  };
}

/** Gives whether the router has something new to show. */
async function prepare(headers: ExtraHeaders = {}): Promise<boolean> {
  const [number, page] = [++begun, pageOf(location.href)];
  const answer = await fetchPage(headers).catch(() => "failed" as const);
  // An answer that was overtaken must not take the page back in time.
  if (number < ended) return false;
  if (page !== pageOf(location.href)) return prepare();
  ended = number;
  fault = typeof answer === "string" ? answer : null;
  for (const watcher of watchers) watcher();
  if (typeof answer !== "string") handOver(page, answer);
  return fault === null;
}

/** Renders the page again on the server. If that fails, the page stays as it is. */
export function useRefresh(): { refresh(): void; refreshWith(headers: ExtraHeaders): void; isRefreshing: boolean } {
  const router = useRouter();
  const [fetching, setFetching] = useState(0);
  const [isShowing, startShowing] = useTransition();
  const refreshWith = useCallback(
    (headers: ExtraHeaders) => {
      setFetching((count) => count + 1);
      void prepare(headers).then((isReady) => {
        if (isReady) startShowing(() => router.refresh());
        setFetching((count) => count - 1);
      });
    },
    [router],
  );
  const refresh = useCallback(() => refreshWith({}), [refreshWith]);
  return { refresh, refreshWith, isRefreshing: fetching > 0 || isShowing };
}

function watch(watcher: () => void): () => void {
  watchers.add(watcher);
  return () => void watchers.delete(watcher);
}

/** Why the last refresh left the page as it was. */
export function useRefreshFault(): RefreshFault {
  return useSyncExternalStore(
    watch,
    () => fault,
    () => null,
  );
}
