"use client";

import { QueryClient, QueryClientProvider, useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { createContext, type ReactNode, useContext, useEffect, useEffectEvent, useState, useTransition } from "react";
import { RefreshPace, type Watched } from "./refresh-pace";

/** `stacks` is null when anything may have changed: a cluster came or went, or the stream was interrupted. */
type Listener = (stacks: string[] | null) => void;

/** Queries whose key starts with this are fetched again whenever the page is refreshed. */
export const LIVE = "live";

const RECONNECT_MS = 3000;
const Listeners = createContext(new Set<Listener>());

/** Keeps one event stream open while the tab is visible: a browser allows only six connections to a host. */
function follow(notify: Listener, setConnected: (connected: boolean) => void): () => void {
  let source: EventSource | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;

  function close(): void {
    source?.close();
    clearTimeout(retry);
  }

  function open(): void {
    close();
    if (document.hidden) return;
    source = new EventSource("/api/v1/events");
    source.onopen = () => {
      setConnected(true);
      notify(null);
    };
    source.onmessage = (event: MessageEvent<string>) => notify(JSON.parse(event.data).stacks);
    source.onerror = () => {
      close();
      setConnected(false);
      retry = setTimeout(open, RECONNECT_MS);
    };
  }

  open();
  document.addEventListener("visibilitychange", open);
  return () => {
    document.removeEventListener("visibilitychange", open);
    close();
  };
}

export function LiveProvider({ children }: { children: ReactNode }): ReactNode {
  const [queries] = useState(
    () => new QueryClient({ defaultOptions: { queries: { retry: false, refetchOnWindowFocus: false } } }),
  );
  const [listeners] = useState(() => new Set<Listener>());
  const [connected, setConnected] = useState(true);
  useEffect(() => follow((stacks) => listeners.forEach((listener) => listener(stacks)), setConnected), [listeners]);

  return (
    <QueryClientProvider client={queries}>
      <Listeners value={listeners}>{children}</Listeners>
      {!connected && (
        <p
          role="status"
          className="fixed inset-x-4 bottom-4 z-40 mx-auto w-fit rounded-lg border border-warn bg-warn-soft px-3 py-2 shadow-lg"
        >
          Not connected, so this page may be out of date. If it stays so, reload to sign in again.
        </p>
      )}
    </QueryClientProvider>
  );
}

/** Refreshes the page when `stack` changes, or when any stack does if none is named. */
export function Live(watched: Watched): ReactNode {
  const listeners = useContext(Listeners);
  const queries = useQueryClient();
  const router = useRouter();
  const [isRefreshing, startRefresh] = useTransition();
  const [pace] = useState(
    () =>
      new RefreshPace(() => {
        startRefresh(() => router.refresh());
        void queries.invalidateQueries({ queryKey: [LIVE] });
      }),
  );
  const hear = useEffectEvent<Listener>((stacks) => pace.heard(stacks, watched));

  useEffect(() => {
    const listener: Listener = (stacks) => hear(stacks);
    listeners.add(listener);
    return () => {
      listeners.delete(listener);
      pace.stop();
    };
  }, [listeners, pace]);

  useEffect(() => {
    if (!isRefreshing) pace.ended();
  }, [isRefreshing, pace]);

  return null;
}
