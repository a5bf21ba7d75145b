import { PassThrough } from "node:stream";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { LineTurns, TURN_MS } from "./line-turns";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] }));
afterEach(() => void vi.useRealTimers());

function asking(...paths: string[]) {
  const [turns, served] = [new LineTurns(), new Set<number>()];
  const responses = paths.map((path, at) => {
    const response = new PassThrough();
    void turns.wait(new URL(`http://host/api/v1/plans/${path}`), response).then(() => served.add(at));
    return response;
  });
  const servedAfter = async (ms = 0): Promise<number[]> => {
    await vi.advanceTimersByTimeAsync(ms);
    return [...served].sort();
  };
  return { responses, servedAfter };
}

test("only readers of the same plan's whole lines wait for each other", async () => {
  const { responses, servedAfter } = asking("a/text", "a/lines?unfold=0-5", "b/text", "a/lines?change=x", "a");
  expect(await servedAfter()).toEqual([0, 2, 3, 4]);
  responses[0]?.destroy();
  expect(await servedAfter()).toEqual([0, 1, 2, 3, 4]);
});

test("a reader who stalls loses the turn, and one who has left takes none", async () => {
  const { responses, servedAfter } = asking("a/text", "a/text", "a/text", "a/text");
  responses[1]?.destroy();
  expect(await servedAfter(TURN_MS - 1)).toEqual([0]);
  expect(await servedAfter(1)).toEqual([0, 1, 2]);
});
