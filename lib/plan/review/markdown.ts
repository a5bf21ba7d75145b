import { escapeInvisible } from "./wording";

function longerTicksThan(text: string, atLeast: number): string {
  let length = atLeast;
  for (const [run] of text.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
  return "`".repeat(length);
}

/** A code block that nothing in the text can close. */
export function fence(text: string, language: string = ""): string {
  const ticks = longerTicksThan(text, 3);
  const body = escapeInvisible(text.replaceAll("\r\n", "\n")).replace(/\n$/, "");
  return `${ticks}${language}\n${body}\n${ticks}`;
}

/** A code span on one line, in which markup, mentions and issue numbers stay text. */
export function inlineCode(text: string): string {
  const ticks = longerTicksThan(text, 1);
  const body = escapeInvisible(text).replaceAll("\n", "\\n");
  const pad = /^[` ]|[` ]$|^$/.test(body) ? " " : "";
  return `${ticks}${pad}${body}${pad}${ticks}`;
}
