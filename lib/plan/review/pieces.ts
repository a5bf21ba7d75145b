import type { Ends, Piece, Span } from "./row";

const LONG = 1500;
const ENDS = 300;

/** What shows of a long stretch until it is unfolded. Null for a short one. */
export function endsOf(text: string): Ends | null {
  if (text.length <= LONG) return null;
  const start = text.slice(0, ENDS).replace(/[\uD800-\uDBFF]$/, "");
  const end = text.slice(-ENDS).replace(/^[\uDC00-\uDFFF]/, "");
  return { start, between: text.length - start.length - end.length, end };
}

export function piecesOf(text: string, differing: Span[], found: Span[]): Piece[] {
  const whole = (at: number): number => (/[\uDC00-\uDFFF]/.test(text.charAt(at)) && at > 0 ? at - 1 : at);
  const inside = [...differing, ...found].flat().filter((at) => at > 0 && at < text.length);
  const cuts = [...new Set([0, ...inside.map(whole), text.length])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index] ?? 0;
    const covers = ([from, to]: Span): boolean => whole(from) <= start && end <= Math.max(whole(to), whole(from) + 1);
    return { text: text.slice(start, end), differs: differing.some(covers), found: found.some(covers) };
  });
}
