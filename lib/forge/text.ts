import { shorten } from "@/lib/shorten";

export function oneLine(text: string, length: number): string {
  return shorten(text.replace(/[\s\p{Cc}]+/gu, " ").trim(), length);
}

const FENCE_START = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/;

/**
 * GitLab runs a line that starts with a slash as a quick action. Its versions disagree on where a fence ends, so no
 * line at all may start with one. Markdown takes a fence's own indent off its lines, which keeps code as it was.
 */
export function withoutQuickActions(markdown: string): string {
  const lines = markdown.split(/\r\n?|\n/);
  const output: string[] = [];
  for (let start = 0; start < lines.length; start++) {
    const line = lines[start] ?? "";
    const fence = FENCE_START.exec(line)?.[1];
    if (fence === undefined) {
      output.push(line.replace(/^( {0,3})\//, "$1\\/"));
      continue;
    }
    const closing = new RegExp(`^ {0,3}${fence}+[ \\t]*$`);
    let end = start + 1;
    while (end < lines.length && !closing.test(lines[end] ?? "")) end++;
    const block = lines.slice(start, end);
    const indentAll = !line.startsWith(" ") && block.some((code) => code.startsWith("/"));
    output.push(block.map((code) => (indentAll || code.startsWith("/") ? ` ${code}` : code)).join("\n"));
    output.push(...lines.slice(end, end + 1));
    start = end;
  }
  return output.join("\n");
}
