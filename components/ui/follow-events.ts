import type { News } from "@/lib/live";

/** The list that a page shows, or the one stack that it is about. With neither, it hears of every stack. */
export interface Interest {
  page?: string;
  stack?: string;
}

export const QUICK_RETRY_MS = 200;
export const RECONNECT_MS = 3000;

export function streamPath({ page, stack }: Interest): string {
  const query = new URLSearchParams({ ...(page && { page }), ...(stack && { stack }) }).toString();
  return `/api/v1/events${query && `?${query}`}`;
}

/** Keeps one event stream open while the tab is visible: a browser allows only six connections to a host. */
export function follow(
  interest: Interest,
  notify: (news: News) => void,
  setConnected: (connected: boolean) => void,
): () => void {
  let source: EventSource | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let endedAt = -Infinity;
  // A list that has just been opened is told its version, so it needs no refresh to be sure.
  let mayHaveMissed = interest.page === undefined;

  function close(): void {
    source?.close();
    clearTimeout(retry);
  }

  function open(): void {
    close();
    if (document.hidden) return;
    let hasOpened = false;
    source = new EventSource(streamPath(interest));
    source.onopen = () => {
      hasOpened = true;
      setConnected(true);
      if (mayHaveMissed) notify({ stacks: null });
      mayHaveMissed = true;
    };
    source.onmessage = (event: MessageEvent<string>) => notify(JSON.parse(event.data));
    source.onerror = () => {
      close();
      // A replica that stops ends its streams, and another takes them at once. Streams that keep ending are a fault.
      const isHandOver = hasOpened && performance.now() - endedAt > RECONNECT_MS * 2;
      endedAt = performance.now();
      if (!isHandOver) setConnected(false);
      retry = setTimeout(open, isHandOver ? QUICK_RETRY_MS : RECONNECT_MS);
    };
  }

  open();
  document.addEventListener("visibilitychange", open);
  return () => {
    document.removeEventListener("visibilitychange", open);
    close();
  };
}
