import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { BURST, BUSY_GAP_MS, GAP_MS, GIVE_UP_MS, LONGEST_REST_MS, noLoad, RefreshPace } from "./refresh-pace";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const change = (pace: RefreshPace, isShown: boolean) => pace.heard([isShown ? "a" : "z"], { shown: ["a", "b"] });

/** A page whose refreshes take `tookMs`, or never end. `starts` is in milliseconds from now. */
function openPage(tookMs: number | null = 10, load = noLoad()) {
  const openedAt = Date.now();
  const starts: number[] = [];
  const pace = new RefreshPace(() => {
    starts.push(Date.now() - openedAt);
    if (tookMs !== null) setTimeout(() => pace.ended(), tookMs);
  }, load);
  function keepChanging(forMs: number, isShown: boolean) {
    for (let at = 0; at < forMs; at += 100) {
      change(pace, isShown);
      vi.advanceTimersByTime(100);
    }
  }
  const gaps = () => starts.slice(1).map((at, index) => at - starts[index]!);
  return { pace, starts, keepChanging, gaps };
}

test("in a quiet fleet, any change shows at once", () => {
  const { pace, starts } = openPage();
  for (let round = 0; round < 50; round++) {
    change(pace, false);
    vi.advanceTimersByTime(BUSY_GAP_MS);
  }
  expect(starts).toEqual(Array.from({ length: 50 }, (_, round) => round * BUSY_GAP_MS));
});

test("in a busy fleet a page slows down, but not for a stack that it shows", () => {
  const { pace, starts, keepChanging, gaps } = openPage();
  keepChanging(61_000, false);
  expect(gaps().slice(0, BURST - 1)).toEqual(Array(BURST - 1).fill(GAP_MS));
  expect(gaps().slice(BURST)).toEqual(Array(11).fill(BUSY_GAP_MS));
  change(pace, true);
  vi.advanceTimersByTime(0);
  expect(starts.at(-1)).toBe(61_000);
});

test("a slow server is asked once at a time, with a rest, and the last change is not lost", () => {
  const { starts, keepChanging } = openPage(1500);
  keepChanging(4000, true);
  vi.runAllTimers();
  expect(starts).toEqual([0, 3000, 6750]);
});

test.each([
  { tookMs: 1000, restMs: 1000 },
  { tookMs: 4000, restMs: 16_000 },
  { tookMs: 9000, restMs: LONGEST_REST_MS },
])(
  "a server that keeps taking $tookMs ms gets $restMs to rest, but not after one such answer",
  ({ tookMs, restMs }) => {
    const { keepChanging, gaps } = openPage(tookMs);
    keepChanging(120_000, true);
    expect(gaps().slice(0, 3)).toEqual([tookMs + Math.min(tookMs, BUSY_GAP_MS), tookMs + restMs, tookMs + restMs]);
  },
);

test("the next page goes on with the rest, and one quick answer ends it", () => {
  const load = noLoad();
  const first = openPage(4000, load);
  first.keepChanging(13_000, true);
  first.pace.stop();
  const next = openPage(10, load);
  next.keepChanging(16_000, true);
  expect(next.starts).toEqual([15_000, 15_000 + GAP_MS, 15_000 + 2 * GAP_MS]);
});

test("a refresh that never ends is given up", () => {
  const { starts, keepChanging } = openPage(null);
  keepChanging(1000, true);
  vi.runAllTimers();
  expect(starts).toEqual([0, GIVE_UP_MS + BUSY_GAP_MS]);
});

test("a page that has closed is refreshed no more", () => {
  const { pace, starts, keepChanging } = openPage(300);
  keepChanging(200, true);
  pace.stop();
  vi.runAllTimers();
  expect(starts).toEqual([0]);
});

test("a page about one stack ignores the others, but not news that names none", () => {
  const { pace, starts } = openPage();
  for (const stacks of [["z"], ["z", "a"], ["z"], null]) {
    pace.heard(stacks, { stack: "a" });
    vi.advanceTimersByTime(1000);
  }
  expect(starts).toEqual([1000, 3000]);
});
