import { expect, onTestFinished, test, vi } from "vitest";
import { follow, QUICK_RETRY_MS, RECONNECT_MS } from "./follow-events";

function following() {
  const streams: { onopen(): void; onerror(): void }[] = [];
  const said: boolean[] = [];
  vi.useFakeTimers();
  vi.stubGlobal("document", new EventTarget());
  vi.stubGlobal(
    "EventSource",
    class {
      constructor() {
        streams.push(this);
      }
      onopen() {}
      onerror() {}
      close() {}
    },
  );
  const stop = follow(
    {},
    () => undefined,
    (connected) => said.push(connected),
  );
  onTestFinished(() => {
    stop();
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });
  return { streams, said };
}

test("a stream that ends is opened again at once, and the page warns only if that fails", () => {
  const { streams, said } = following();
  streams[0]?.onopen();
  streams[0]?.onerror();
  vi.advanceTimersByTime(QUICK_RETRY_MS);
  expect([streams.length, said]).toEqual([2, [true]]);
  streams[1]?.onerror();
  vi.advanceTimersByTime(RECONNECT_MS - 1);
  expect([streams.length, said]).toEqual([2, [true, false]]);
});

test("streams that end as soon as they open are tried at the slow pace", () => {
  const { streams } = following();
  for (let ms = 0, ended = 0; ms < RECONNECT_MS * 10; ms += 100, vi.advanceTimersByTime(100)) {
    for (const stream of streams.slice(ended, (ended = streams.length))) {
      stream.onopen();
      stream.onerror();
    }
  }
  expect(streams).toHaveLength(11);
});
