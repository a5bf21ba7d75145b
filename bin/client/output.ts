import { harmless } from "../commands/plan-summary";
import { refuse } from "../refusal";

/** Each line is made harmless here, so that no text from a server can steer the terminal or start a line. */
export async function print(lines: string[], to: NodeJS.WriteStream = process.stdout): Promise<void> {
  // Waiting for the write keeps a slow reader of the pipe from losing the end.
  await new Promise((written) => to.write(`${lines.map(harmless).join("\n")}\n`, written));
}

export function printJson(value: unknown): Promise<void> {
  return print([JSON.stringify(value)]);
}

export function refuseWith(...lines: string[]): never {
  return refuse(lines.map(harmless).join("\n"));
}

/** Ends with status 1: the server failed, or it is unknown whether something changed. */
export function giveUp(message: string): never {
  console.error(`countersign: ${harmless(message)}`);
  return process.exit(1);
}

/** Someone's text, marked so that none of its lines can pass for one of ours. */
export function quoted(text: string | null | undefined, indent = "    "): string[] {
  return text ? text.split(/\r?\n/).map((line) => `${indent}| ${line}`) : [];
}

export function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ["", title, ...lines] : [];
}

export function table(rows: string[][]): string[] {
  const shown = rows.map((row) => row.map(harmless));
  const widths: number[] = [];
  for (const row of shown) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return shown.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
