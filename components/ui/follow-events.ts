/** `stacks` is null when anything may have changed: a cluster came or went, or the stream was interrupted. */
export type Listener = (stacks: string[] | null) => void;

export const QUICK_RETRY_MS = 200;
export const RECONNECT_MS = 3000;

/** Keeps one event stream open while the tab is visible: a browser allows only six connections to a host. */
export function follow(notify: Listener, setConnected: (connected: boolean) => void): () => void {
  let source: EventSource | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let endedAt = -Infinity;

  function close(): void {
    source?.close();
    clearTimeout(retry);
  }

  function open(): void {
    close();
    if (document.hidden) return;
    let hasOpened = false;
    source = new EventSource("/api/v1/events");
    source.onopen = () => {
      hasOpened = true;
      setConnected(true);
      notify(null);
    };
    source.onmessage = (event: MessageEvent<string>) => notify(JSON.parse(event.data).stacks);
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
