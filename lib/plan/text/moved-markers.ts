import { isClosing, lineOf } from "./line";

const MOVED_MARKER = /^([-+~!]) ( +)/;
const MOVED_IN_CHANGE = /^[-+~!] {3}(?:resource "|(?: {4})?[\w-]+ += )/;
const OPENS_HEREDOC = /<<-EOT(?: #[a-z ]{1,50})? *$/;

/**
 * For a `diff` fence, Atlantis and many workflows move each marker to the first column, and write `~` as `!`. In a
 * changed heredoc that can't always be undone: an indented line that is removed then looks like an unchanged list item.
 */
export function withMarkersInPlace(moved: string[]): { lines: string[]; guessed: boolean } {
  if (!moved.some((line) => line[0] !== " " && MOVED_IN_CHANGE.test(line))) return { lines: moved, guessed: false };
  let guessed = false;
  let heredoc: { column: number; changes: boolean } | null = null;
  const lines = moved.map((text) => {
    const restored = text.replace(MOVED_MARKER, (_, marker: string, indent: string) => {
      if (marker === "!" || marker === "~") return `${indent}~ `;
      const column = heredoc?.changes ? heredoc.column + 2 : indent.length;
      guessed ||= indent.length >= column + 2;
      return `${indent.slice(0, column)}${marker} ${indent.slice(column)}`;
    });
    const line = lineOf(restored);
    if (heredoc && line.column === heredoc.column && isClosing(line)) heredoc = null;
    if (!heredoc && OPENS_HEREDOC.test(restored)) heredoc = { column: line.column, changes: line.op === "change" };
    return restored;
  });
  return { lines, guessed };
}
