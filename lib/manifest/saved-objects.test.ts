import { expect, test } from "vitest";
import { readSavedObjects } from "./saved-objects";

test.each([
  { nested: "arrays", open: "[", close: "]" },
  { nested: "Lists", open: '{"items":[', close: "]}" },
])("endlessly nested $nested hold no objects", ({ open, close }) => {
  expect(readSavedObjects(open.repeat(50_000) + close.repeat(50_000))).toEqual({ ok: true, value: [] });
});
