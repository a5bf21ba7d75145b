import { endsOf, piecesOf } from "./pieces";
import { type Excerpt, isGap, type NumberedRow, type Piece, type Span } from "./row";

/** Shorter values are sent whole, and folded by the browser. */
const HUGE = 20_000;

function clip(text: string, marks: Span[] = []): Piece[] {
  return piecesOf(text, marks, []).map((piece) => {
    const ends = endsOf(piece.text);
    return ends ? { ...piece, text: "", ends } : piece;
  });
}

const textOf = (pieces: Piece[]): string =>
  pieces.map(({ text, ends }) => (ends ? `${ends.start}…${ends.end}` : text)).join("");

function clipRow(row: NumberedRow): NumberedRow {
  const pieces = row.value.length > HUGE && clip(row.value, row.marks);
  const wasPieces = row.was !== undefined && row.was.length > HUGE && clip(row.was, row.wasMarks);
  return {
    ...row,
    ...(pieces && { pieces, value: textOf(pieces), marks: undefined }),
    ...(wasPieces && { wasPieces, was: textOf(wasPieces), wasMarks: undefined }),
  };
}

/** Leaves out the characters of huge values that the page would fold, except in the lines that were asked for. */
export function clipped({ parts, gists }: Excerpt, asked: Span[] = []): Excerpt {
  const isAsked = (line: number): boolean => asked.some(([start, end]) => start <= line && line < end);
  return { gists, parts: parts.map((part) => (isGap(part) || isAsked(part.line) ? part : clipRow(part))) };
}
