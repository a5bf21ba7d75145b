import fc from "fast-check";
import { expect, test } from "vitest";
import { type DiffLine, diffLines } from "./align";
import { MANY_LINES } from "./limits";
import { asRuns, diffRuns, runsOf } from "./runs";

const opened = (runs: DiffLine[]) => runs.flatMap(({ op, text }) => text.split("\n").map((line) => op + line)).join();
const someLines = fc.array(fc.constantFrom("", "a", "b", "c\r", " "), { minLength: 1, maxLength: 12 });
const many = Array.from({ length: MANY_LINES }, (_, at) => (at % 500 === 499 ? "" : String(at)));

test("a short text keeps an object for each line", () => {
  const agrees = (before: string[], after: string[]) => {
    expect(diffRuns(before, after)).toEqual(diffLines(before, after));
    expect(runsOf(after.join("\n"), "add")).toEqual(diffLines([], after));
  };
  fc.assert(fc.property(someLines, someLines, agrees), { seed: 1 });
});

test("a long text's runs are few, and hold the same lines", () => {
  const agrees = (start: string[], end: string[]) => {
    const [before, after] = [
      [...start, ...many],
      [...many, ...end],
    ];
    const lines = diffLines(before, after);
    const all = [diffRuns(before, after), asRuns(lines), runsOf(after.join("\n"), "add")];
    const wanted = [lines, lines, diffLines([], after)].map(opened);
    expect(all.map((runs, at) => runs.length < 200 && opened(runs) === wanted[at])).toEqual([true, true, true]);
  };
  fc.assert(fc.property(someLines, someLines, agrees), { seed: 1, numRuns: 2 });
});
