import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PodLog } from "./pod-log";

const POD = { namespace: "infra", name: "app-tf-runner" };

async function readAll(log: PodLog) {
  const texts: string[] = [];
  for await (const lines of log.follow(new AbortController().signal)) texts.push(...lines.map(({ text }) => text));
  return texts;
}

function inPieces(bytes: Buffer, size: number) {
  const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
    bytes.subarray(n * size, (n + 1) * size),
  );
  return Readable.from(pieces, { objectMode: false });
}

test("gives each line once and whole, wherever the reads and the connections end", async () => {
  const line = fc.tuple(fc.nat(1), fc.stringMatching(/^[a 東é]{0,6}$/));
  await fc.assert(
    fc.asyncProperty(
      fc.array(line, { maxLength: 12 }),
      fc.array(fc.nat(300)),
      fc.integer({ min: 1, max: 50 }),
      async (lines, cuts, size) => {
        let second = 10;
        const stamped = lines.map(([step, text]) => ({ at: `2026-01-01T10:00:${(second += step)}.000000001Z`, text }));
        const ends = [...cuts, Infinity];
        const stream = async (_path, { sinceTime = "2000" }) => {
          const sent = stamped.filter(({ at }) => Date.parse(at) >= Date.parse(sinceTime));
          return inPieces(
            Buffer.from(sent.map(({ at, text }) => `${at} ${text}\n`).join("")).subarray(0, ends.shift()),
            size,
          );
        };
        const log = new PodLog({ stream } as never, POD);
        const read: string[] = [];
        while (ends.length > 0) read.push(...(await readAll(log)));
        expect(read).toEqual(stamped.map(({ text }) => text));
      },
    ),
    { seed: 7, numRuns: 150 },
  );
});

test("leaves out a line of many megabytes, and takes a node's own time zone", async () => {
  const text = `2026-01-01T11:00:00+01:00 ${"CANARY".repeat(500_000)}\n2026-01-01T11:00:01.5+01:00 after\n`;
  const log = new PodLog({ stream: async () => inPieces(Buffer.from(text), 16_384) } as never, POD);
  const lines: unknown[] = [];
  for await (const some of log.follow(new AbortController().signal)) lines.push(...some);
  expect(lines).toEqual([
    { at: "2026-01-01T10:00:00Z", text: "(a line of over 64 KiB, left out)", isRemark: true },
    { at: "2026-01-01T10:00:01Z", text: "after", isRemark: false },
  ]);
});

test("the rest of a long line that it has had is not taken for the kubelet's words", async () => {
  const known = "2026-01-01T10:00:01Z known\n";
  const reads = [
    `2026-01-01T10:00:00.9Z long line\n${known}`,
    ` line\n${known}2026-01-01T10:00:01.5Z new\nlog is gone\n`,
  ];
  const log = new PodLog({ stream: async () => inPieces(Buffer.from(reads.shift()!), 100) } as never, POD);
  expect([await readAll(log), await readAll(log)]).toEqual([
    ["long line", "known"],
    ["new", "log is gone"],
  ]);
});
