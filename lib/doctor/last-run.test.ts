import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { KEPT_MS, LastRun, SHORTEST_REST_MS } from "./last-run";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function counting(takesMs: number, fails = false) {
  const work = vi.fn(() => new Promise((resolve, reject) => setTimeout(fails ? reject : resolve, takesMs)));
  const runs = new LastRun(work);
  const runsAfter = async (ms: number, isWanted: boolean) => {
    await vi.advanceTimersByTimeAsync(ms);
    for (let reader = 0; reader < 50; reader++) runs.get(isWanted).catch(() => undefined);
    return work.mock.calls.length;
  };
  return runsAfter;
}

test("readers share one run until it is old", async () => {
  const runsAfter = counting(1000);
  expect([await runsAfter(0, false), await runsAfter(KEPT_MS - 1, false), await runsAfter(1, false)]).toEqual([
    1, 1, 2,
  ]);
});

test("a new run can be asked for once the last has ended, and rested four times its length", async () => {
  const runsAfter = counting(60_000);
  expect([
    await runsAfter(0, true),
    await runsAfter(30_000, true),
    await runsAfter(269_999, true),
    await runsAfter(1, true),
  ]).toEqual([1, 1, 1, 2]);
});

test("a run that failed is not kept", async () => {
  const runsAfter = counting(0, true);
  expect([await runsAfter(0, false), await runsAfter(1, false), await runsAfter(SHORTEST_REST_MS, false)]).toEqual([
    1, 1, 2,
  ]);
});
