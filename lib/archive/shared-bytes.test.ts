import { expect, test } from "vitest";
import { SharedBytes } from "./shared-bytes";

const filled = (byte: number): Buffer => Buffer.alloc(2 ** 20, byte);

test("large bytes are shared only with those that are the same", () => {
  const bytes = new SharedBytes();
  const [first, other, again] = [filled(1), filled(2), filled(1)].map((one) => bytes.share(one));
  expect(again === first).toBe(true);
  expect([first?.length, first?.[0], other?.length, other?.[0]]).toEqual([2 ** 20, 1, 2 ** 20, 2]);
});
