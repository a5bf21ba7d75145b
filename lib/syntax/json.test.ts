import fc from "fast-check";
import { expect, test } from "vitest";
import { built, entries, field, items, type Json, JsonRange, type Lazy, openJson, parseJson, printJson } from "./json";
import { MAX_PLAN_PARTS } from "./limits";
import { plainJson } from "./testing/plain-json";

// Few keys, in several spellings, so that they often repeat. "\u00e9" is the escape's meaning, and "\ud800" stands alone.
const KEYS = ['"a"', '"\\u0061"', '"b"', '"é"', '"\\u00e9"', '"€"', '"\\ud800"', '"\ud800"', '""', '"aB"', '"a\\"b"'];
const WORDS = ["true", "false", "null", "0", "-0", "1.50", "1E+400", "12345678901234567890123", '"\\\\"', '"}]"'];
const DAMAGE = [...'{}[]",:\\-+.e0t \n\0\u00a0`', "\\u12", "tru", "```", "\ufffd", ""];

const { value: document } = fc.letrec<{ value: string }>((tie) => {
  const spaced = fc
    .tuple(fc.constantFrom("", "", " ", "\n\t"), tie("value"))
    .map(([space, one]) => space + one + space);
  const member = fc.tuple(fc.constantFrom(...KEYS), spaced).map((pair) => pair.join(":"));
  return {
    value: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(...WORDS, ...KEYS),
      fc.array(spaced, { maxLength: 4 }).map((all) => `[${all.join()}]`),
      fc.array(member, { maxLength: 4 }).map((all) => `{${all.join()}}`),
    ),
  };
});

const damaged = fc
  .tuple(document, fc.nat(), fc.constantFrom(0, 1, Infinity), fc.constantFrom(...DAMAGE))
  .map(([text, at, dropped, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + dropped));

/** Reads it only by `items`, `entries` and `field`, and notes what is left open. */
function walked(value: Lazy, open: Json[]): Json {
  if (!(value instanceof JsonRange)) return value;
  const group = value.isList
    ? items(value).map((item) => walked(item, open))
    : new Map(entries(value).map(([key]) => [key, walked(field(value, key) as Lazy, open)]));
  if (value.isOpen) open.push(group);
  return group;
}

function agrees(input: string | Buffer, depth: number): string | null {
  const { value, end, fault } = openJson(input, depth);
  const plain = plainJson(input.toString(), depth);
  const open: Json[] = [];
  const printed = (all: Json[]) => all.map((one) => printJson(one));
  expect([fault, ...printed([built(value), walked(value, open), ...open])]).toEqual([
    plain.fault,
    ...printed([plain.value, plain.value, ...plain.unfinished]),
  ]);
  if (fault !== "cut") expect(input.slice(0, end).toString()).toHaveLength(plain.end);
  return fault;
}

test("a string and its bytes are read, and refused, as the plain reader does", () => {
  const faults = new Set<string | null>();
  fc.assert(
    fc.property(fc.oneof(document, damaged, damaged), fc.constantFrom(0, 1, 2, 100, 100), (text, depth) => {
      faults.add(agrees(text, depth)).add(agrees(Buffer.from(text), depth));
    }),
    { seed: 16, numRuns: 5000 },
  );
  expect(faults).toEqual(new Set([null, "cut", "syntax", "repeated-key"]));
});

test("bytes that are no UTF-8 can neither end a string nor hide a repeated key", () => {
  const bytes = fc.uint8Array({ maxLength: 3, min: 0x80 });
  fc.assert(
    fc.property(bytes, bytes, (a, b) => {
      agrees(Buffer.concat([Buffer.from('{"'), a, Buffer.from('":1,"'), b, Buffer.from('":2}')]), 100);
    }),
    { seed: 16, numRuns: 300 },
  );
});

test.each([2, 99, 100, 101, 300])("any of %i keys is found when it is repeated", (count) => {
  const keys = Array.from({ length: count }, (_, at) => `"k${at}":{"k${at}":1}`).join();
  expect(agrees(`{${keys}}`, 100)).toBeNull();
  for (const at of [0, count - 1]) expect(agrees(`{${keys},"\\u006b${at}":1}`, 100)).toBe("repeated-key");
});

test("two keys with one hash are two keys", () => {
  expect(agrees('{"a\u00c4":1,"bA":2}', 100)).toBeNull();
});

test("values are counted up to the limit, also where none is built", () => {
  const list = (count: number) => Buffer.from(`[${"0,".repeat(count - 2)}0]`);
  expect(openJson(list(MAX_PLAN_PARTS)).fault).toBeNull();
  expect(openJson(list(MAX_PLAN_PARTS + 1)).fault).toBe("too-many");
});

test("no depth runs out of stack", () => {
  const deep = "[".repeat(100_000) + "]".repeat(100_000);
  expect(printJson(parseJson(deep).value)).toBe(deep);
  expect(parseJson(deep.slice(0, 150_000)).fault).toBe("cut");
});
