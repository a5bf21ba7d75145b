import { afterEach, beforeEach, expect, test, vi } from "vitest";
import {
  BURST,
  BUSY_GAP_MS,
  FORGET_MS,
  GAP_MS,
  GIVE_UP_MS,
  LONGEST_REST_MS,
  noLoad,
  RefreshPace,
  type Watched,
} from "./refresh-pace";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function hear(pace: RefreshPace, stacks: string[] | null, watched: Watched) {
  pace.shows(watched);
  pace.heard({ stacks });
}
const change = (pace: RefreshPace, isShown: boolean) => hear(pace, [isShown ? "a" : "z"], { shown: ["a", "b"] });

/** A page whose refreshes take `tookMs`, or never end. `starts` is in milliseconds from now. */
function openPage(tookMs: number | null = 10, load = noLoad()) {
  const openedAt = Date.now();
  const starts: number[] = [];
  const setBehind = vi.fn();
  const pace = new RefreshPace(
    () => {
      starts.push(Date.now() - openedAt);
      if (tookMs !== null) setTimeout(() => pace.ended(), tookMs);
    },
    load,
    setBehind,
  );
  function keepChanging(forMs: number, isShown: boolean) {
    for (let at = 0; at < forMs; at += 100) {
      change(pace, isShown);
      vi.advanceTimersByTime(100);
    }
  }
  const gaps = () => starts.slice(1).map((at, index) => at - starts[index]!);
  return { pace, starts, keepChanging, gaps, isBehind: () => setBehind.mock.lastCall?.[0] ?? false };
}

/** What a tab knows after two refreshes of 4 s, with 15 s of their rest to come. */
function overload() {
  const load = noLoad();
  const { pace, keepChanging, isBehind } = openPage(4000, load);
  keepChanging(13_000, true);
  expect(isBehind()).toBe(true);
  pace.stop();
  expect(isBehind()).toBe(false);
  return load;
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

test("the next page goes on with the rest, and a quick answer starts no new one", () => {
  const next = openPage(10, overload());
  next.keepChanging(16_000, true);
  expect(next.starts).toEqual([15_000, 15_000 + GAP_MS, 15_000 + 2 * GAP_MS]);
});

test("a page about one stack takes no such rest", () => {
  const { pace, starts, isBehind } = openPage(10, overload());
  hear(pace, ["a"], { stack: "a" });
  expect(isBehind()).toBe(false);
  vi.runAllTimers();
  expect(starts).toEqual([0]);
});

test("a page is behind from a change that waits out a long rest until that change is shown", () => {
  const { pace, isBehind } = openPage(500, overload());
  expect(isBehind()).toBe(false);
  change(pace, true);
  vi.advanceTimersByTime(15_499);
  expect(isBehind()).toBe(true);
  vi.advanceTimersByTime(1);
  expect(isBehind()).toBe(false);
});

test("two slow answers that lie far apart are no overload", () => {
  const load = noLoad();
  const { pace, starts } = openPage(4000, load);
  for (let round = 0; round < 2; round++) {
    change(pace, true);
    vi.advanceTimersByTime(4000 + FORGET_MS);
  }
  expect(starts).toHaveLength(2);
  expect(load.restsUntil).toBe(0);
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
    hear(pace, stacks, { stack: "a" });
    vi.advanceTimersByTime(1000);
  }
  expect(starts).toEqual([1000, 3000]);
});

/** A list at version `a`. A refresh takes 100 ms, and shows the version that it asked for. */
function openList() {
  const asked: (string | undefined)[] = [];
  const setBehind = vi.fn();
  const show = (version: string) => pace.shows({ view: { page: "/", version } });
  const pace = new RefreshPace(
    (version) => {
      asked.push(version);
      setTimeout(() => (show(version ?? "a"), pace.ended()), 100);
    },
    noLoad(),
    setBehind,
  );
  show("a");
  return { pace, asked, isBehind: () => setBehind.mock.lastCall?.[0] };
}

test.each([
  { when: "the version that it shows", told: ["a", "a"], asked: [] },
  { when: "a new version, and again", told: ["b", "b"], asked: ["b"] },
  { when: "a change that is undone during its refresh", told: ["b", "a"], asked: ["b", "a"] },
  { when: "several versions during a refresh", told: ["b", "c", "d"], asked: ["b", "d"] },
  { when: "a version, and that anything may have changed", told: ["b", null, "c"], asked: ["b", undefined] },
])("a list that is told $when asks for $asked", ({ told, asked }) => {
  const list = openList();
  for (const version of told) {
    list.pace.heard(version === null ? { stacks: null } : { stacks: [], version });
    vi.advanceTimersByTime(10);
  }
  vi.runAllTimers();
  expect(list.asked).toEqual(asked);
});

test("a list is behind for as long as the server says so", () => {
  const { pace, isBehind } = openList();
  pace.heard({ stacks: [], isBehind: true });
  expect(isBehind()).toBe(true);
  pace.heard({ stacks: [], version: "a" });
  expect(isBehind()).toBe(false);
});
