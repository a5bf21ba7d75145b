import { expect, test } from "vitest";
import { release } from "./release";

test("bytes are freed only if nothing else lies in their memory", () => {
  const own = Buffer.alloc(100, 1);
  release(own.subarray(10));
  expect(own).toHaveLength(100);
  release(own);
  expect(own).toHaveLength(0);
});
