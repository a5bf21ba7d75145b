import { styleText } from "node:util";
import type { Affected, Finding, Report, Status } from "@/lib/doctor/report";
import { counted } from "@/lib/plan/review/wording";
import { stackKey } from "@/lib/stack/ref";
import { harmless } from "./plan-summary";

const STACKS_NAMED = 5;
const STACKS_EXPLAINED = 2;
const MARK_WIDTH = 12;
const INDENT = " ".repeat(2 + MARK_WIDTH);
const COLOURS = {
  fault: "red",
  warning: "yellow",
  unchecked: "magenta",
  note: "cyan",
  ok: "green",
} as const satisfies Record<Status, string>;

const linesOf = (text: string): string[] => text.split("\n").map(harmless);
const indented = (line: string): string => `  ${line}`;

function causeLines({ detail, snippet }: Pick<Affected, "detail" | "snippet">): string[] {
  const file = snippet?.file ?? "In the stack's manifest";
  return [
    ...(detail ? linesOf(detail) : []),
    ...(snippet ? [...linesOf(`${file}:`), ...linesOf(snippet.lines).map(indented)] : []),
  ];
}

function stackLines({ count, items }: NonNullable<Finding["stacks"]>): string[] {
  const named = items.slice(0, STACKS_NAMED);
  return [
    ...named.flatMap((stack, index) => [
      ...linesOf(`- ${stackKey(stack)}`),
      ...(index < STACKS_EXPLAINED ? causeLines(stack).map(indented) : []),
    ]),
    ...(named.length > 0 && count > named.length
      ? [`- and ${(count - named.length).toLocaleString("en")} more, which --json lists`]
      : []),
  ];
}

function findingLines({ status, title, detail, fix, snippet, stacks }: Finding, isColoured: boolean): string[] {
  const mark = (status === "unchecked" ? "not checked" : status).padEnd(MARK_WIDTH);
  const heading = linesOf(stacks ? `${counted(stacks.count, "stack")}: ${title}` : title).join(" ");
  const body = [
    ...causeLines({ detail }),
    ...(stacks ? stackLines(stacks) : []),
    ...(fix ? linesOf(`Fix: ${fix}`) : []),
    ...causeLines({ snippet }),
  ];
  return [`  ${isColoured ? styleText(COLOURS[status], mark) : mark}${heading}`, ...body.map((line) => INDENT + line)];
}

export function reportText({ sections, summary }: Report, isColoured: boolean): string {
  const blocks = sections.map(({ title, findings }) =>
    [...linesOf(title), ...findings.flatMap((finding) => findingLines(finding, isColoured))].join("\n"),
  );
  return `${[...blocks, summary].join("\n\n")}\n`;
}
