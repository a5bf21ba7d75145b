import fc from "fast-check";
import { expect, test } from "vitest";
import { matcher, pageOf, stackQuery } from "./filter";
import type { Stack } from "./stack";
import { stack } from "./testing/objects";

test("pages give each stack once, also when the one that a cursor names has gone", () => {
  fc.assert(
    fc.property(
      fc.uniqueArray(fc.stringMatching(/^[a-z0-9.-]{1,4}$/)),
      fc.integer({ min: 1, max: 5 }),
      (names, limit) => {
        let stacks = names.sort().map((name) => ({ cluster: "c", namespace: "n", name }));
        const seen: string[] = [];
        let cursor: string | undefined;
        do {
          const { items, next } = pageOf(stacks, stackQuery.parse({ limit, cursor }));
          seen.push(...items.map(({ name }) => name));
          stacks = stacks.filter((one) => one !== items.at(-1));
          cursor = next ?? undefined;
        } while (cursor);
        expect(seen).toEqual(names);
      },
    ),
    { seed: 1 },
  );
});

test.each([{ limit: "0" }, { limit: "x" }, { limit: "1.5" }, { cursor: "nonsense" }, { phase: "busy" }])(
  "%o is refused",
  (query) => expect(stackQuery.safeParse(query).success).toBe(false),
);

test.each([
  [{ q: "PROD app" }, true],
  [{ q: "vault" }, true],
  [{ q: "prod other" }, false],
  [{ q: ".*" }, false],
  [{ namespace: "infra", phase: "awaiting-approval" }, true],
  [{ namespace: "inf" }, false],
  [{ state: "rejected" }, true],
  [{ state: "awaiting-approval" }, false],
  [{ state: "rejected", phase: "ready" }, false],
  [{ mode: "auto" }, false],
])("%o matches: %s", (query, matches) => {
  expect(matcher<Stack>(stackQuery.parse(query), () => "rejected")(stack({ spec: { path: "./vault" } }))).toBe(matches);
});
