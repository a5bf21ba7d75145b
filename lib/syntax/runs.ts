import { cached } from "@/lib/cached";
import { type DiffLine, eachDiffLine } from "./align";
import { MANY_LINES } from "./limits";

// An object for each of two million lines takes ten times their size. So in a text of many lines, one object holds a
// run of them: lines in a row with one sign, and line feeds between them.

const RUN_LINES = 1000;

export function countLines(text: string): number {
  let count = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function isRun({ text }: { text: string }): boolean {
  return text.includes("\n");
}

/** The lines that some lines or runs hold. Those that repeat share one string. */
export function linesIn(runs: { text: string }[]): string[] {
  const lines = Array<string>(runs.reduce((sum, { text }) => sum + countLines(text), 0));
  const recent = new Map<string, string>();
  let at = 0;
  for (const { text } of runs) {
    if (recent.size > RUN_LINES * 10) recent.clear();
    for (const line of text.split("\n")) lines[at++] = cached(recent, line, () => line);
  }
  return lines;
}

/** The lines that `fill` adds: as runs if they are expected to be many. */
function gathered(expected: number, fill: (add: (op: DiffLine["op"], text: string) => void) => void): DiffLine[] {
  const longest = expected > MANY_LINES ? RUN_LINES : 1;
  const runs: DiffLine[] = [];
  const waiting: string[] = [];
  let last: DiffLine["op"] = "same";
  const flush = (): unknown => waiting.length > 0 && runs.push({ op: last, text: waiting.splice(0).join("\n") });
  fill((op, text) => {
    if (op !== last || waiting.length === longest) flush();
    last = op;
    waiting.push(text);
  });
  flush();
  return runs;
}

export function asRuns(lines: DiffLine[]): DiffLine[] {
  if (lines.length <= MANY_LINES) return lines;
  return gathered(lines.length, (add) => lines.forEach(({ op, text }) => add(op, text)));
}

/** A text's lines, all with one sign. Runs are slices of it, and no copies. */
export function runsOf(text: string, op: DiffLine["op"]): DiffLine[] {
  const longest = text.length > MANY_LINES && countLines(text) > MANY_LINES ? RUN_LINES : 1;
  const runs: DiffLine[] = [];
  for (let start = 0, end = -1; start <= text.length; start = end + 1) {
    for (let left = longest; left > 0 && end < text.length; left--)
      end = (text.indexOf("\n", end + 1) + 1 || text.length + 1) - 1;
    runs.push({ op, text: text.slice(start, end) });
  }
  return runs;
}

/** As `diffLines`. `shown` changes each line once it is compared. */
export function diffRuns(before: string[], after: string[], shown = (line: string): string => line): DiffLine[] {
  return gathered(Math.max(before.length, after.length), (add) =>
    eachDiffLine(before, after, (op, text) => add(op, shown(text))),
  );
}
