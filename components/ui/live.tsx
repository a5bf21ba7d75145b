"use client";

import { type DefaultOptions, QueryClient, QueryClientProvider, useQueryClient } from "@tanstack/react-query";
import { createContext, type ReactNode, useContext, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { sharedRefresh } from "@/lib/live";
import { follow } from "./follow-events";
import { noLoad, RefreshPace, type Watched } from "./refresh-pace";
import { useRefresh, useRefreshFault } from "./use-refresh";

/** Queries whose key starts with this are fetched again whenever the page is refreshed. A page with a `view` is only when its data changes. */
export const LIVE = "live";

const DEFAULTS: DefaultOptions = {
  queries: { retry: false, refetchOnWindowFocus: false },
  // Otherwise a click that is made offline waits for the network, and is sent even after Cancel.
  mutations: { networkMode: "always", retry: false },
};

const RETRY_MS = 3000;
const NOTICES = {
  held: "This page is out of date, and stays so to keep what you typed. Send or copy your text, then reload.",
  away: "Not connected, so this page may be out of date. If it stays so, reload to sign in again.",
  failed: "The last update failed, so this page may be out of date. It keeps trying, and keeps what you typed.",
  slow: "The server is slow to answer, so this page may be out of date. It will catch up by itself.",
};

interface Connection {
  username: string;
  setConnected(isConnected: boolean): void;
  setBehind(isBehind: boolean): void;
}

const load = noLoad();
const ConnectionContext = createContext<Connection>({
  username: "",
  setConnected: () => undefined,
  setBehind: () => undefined,
});

export function LiveProvider({ username, children }: { username: string; children: ReactNode }): ReactNode {
  const [queries] = useState(() => new QueryClient({ defaultOptions: DEFAULTS }));
  const [connected, setConnected] = useState(true);
  const [isBehind, setBehind] = useState(false);
  const connection = useMemo(() => ({ username, setConnected, setBehind }), [username]);

  const fault = useRefreshFault();
  const { refresh, isRefreshing } = useRefresh();
  useEffect(() => {
    if (!fault || isRefreshing) return;
    const timer = setTimeout(() => {
      refresh();
      void queries.invalidateQueries({ queryKey: [LIVE] });
    }, RETRY_MS);
    return () => clearTimeout(timer);
  }, [fault, isRefreshing, refresh, queries]);
  const notice = !connected && fault !== "held" ? "away" : (fault ?? (isBehind && "slow"));

  return (
    <QueryClientProvider client={queries}>
      <ConnectionContext value={connection}>{children}</ConnectionContext>
      {notice && (
        <p
          role="status"
          className="fixed inset-x-4 bottom-4 z-40 mx-auto w-fit rounded-lg border border-warn bg-warn-soft px-3 py-2 shadow-lg"
        >
          {NOTICES[notice]}
        </p>
      )}
    </QueryClientProvider>
  );
}

/** Refreshes the page when its `view` or its `stack` changes, or with neither when any stack does. */
export function Live(watched: Watched): ReactNode {
  const { username, setConnected, setBehind } = useContext(ConnectionContext);
  const queries = useQueryClient();
  const { refreshWith, isRefreshing } = useRefresh();
  const pace = useRef<RefreshPace>(null);
  const start = useEffectEvent((version: string | undefined): void => {
    refreshWith(version === undefined ? {} : sharedRefresh(version, username));
    void queries.invalidateQueries({ queryKey: [LIVE] });
  });

  const [page, stack] = [watched.view?.page, watched.stack];
  useEffect(() => {
    const own = (pace.current = new RefreshPace((version) => start(version), load, setBehind));
    const stop = follow({ page, stack }, (news) => own.heard(news), setConnected);
    return () => {
      stop();
      own.stop();
      setConnected(true);
    };
  }, [page, stack, setConnected, setBehind]);
  useEffect(() => pace.current?.shows(watched), [watched]);
  useEffect(() => {
    if (!isRefreshing) pace.current?.ended();
  }, [isRefreshing]);

  return null;
}
