import type { Span } from "./row";

/** The most lines that one request may unfold. */
export const MAX_UNFOLDED = 5000;
const MAX_SPANS = 100;

/** `10-20,40-41`: each span's end is left out. */
export function writeSpans(spans: Span[]): string {
  return spans.map((span) => span.join("-")).join(",");
}

export function readSpans(text: string): Span[] | undefined {
  if (text === "") return [];
  if (!/^[1-9]\d{0,8}-\d{1,9}(?:,[1-9]\d{0,8}-\d{1,9})*$/.test(text)) return undefined;
  const spans = text.split(",").map((span): Span => [Number.parseInt(span), Number(span.split("-")[1])]);
  return spans.every(([start, end]) => start < end) && newestThatFit(spans).length === spans.length ? spans : undefined;
}

/** Past the limit the oldest spans fold again, so that a change of any length can be read through. */
export function newestThatFit(spans: Span[]): Span[] {
  let room = MAX_UNFOLDED;
  const fitting = spans.toReversed().filter(([start, end]) => (room -= end - start) >= 0);
  return fitting.slice(0, MAX_SPANS).reverse();
}
