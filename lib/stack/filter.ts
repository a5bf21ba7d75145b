import { z } from "zod";
import { type StackRef, stackKey } from "./ref";
import { MODES, type Mode, PHASES, type Phase } from "./stack";

export const DEFAULT_LIMIT = 100;
export const MAX_LIMIT = 1000;

const CURSOR_MARK = "after:";

/** A cursor names the last stack of its page, so paging stays right while stacks come and go. */
export function cursorAfter(stack: StackRef): string {
  return Buffer.from(CURSOR_MARK + stackKey(stack)).toString("base64url");
}

function keyIn(cursor: string): string | null {
  const text = Buffer.from(cursor, "base64url").toString();
  return text.startsWith(CURSOR_MARK) ? text.slice(CURSOR_MARK.length) : null;
}

export const stackQuery = z.object({
  q: z.string().max(200).optional().describe("Words that must all be in cluster/namespace/name or the code's path"),
  cluster: z.string().optional(),
  namespace: z.string().optional(),
  phase: z.enum(PHASES).optional(),
  mode: z.enum(MODES).optional(),
  limit: z.coerce.number().int().min(1).default(DEFAULT_LIMIT).describe(`At most ${MAX_LIMIT} are given`),
  cursor: z
    .string()
    .refine((cursor) => keyIn(cursor) !== null, "pass on `next` from the page before, or leave it out")
    .optional(),
});
export type StackQuery = z.output<typeof stackQuery>;

export function matcher(query: StackQuery): (stack: StackRef & { path: string; phase: Phase; mode: Mode }) => boolean {
  const words = query.q?.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
  const exact = (["cluster", "namespace", "phase", "mode"] as const).filter((key) => query[key] !== undefined);
  return (stack) =>
    exact.every((key) => stack[key] === query[key]) &&
    words.every((word) => `${stackKey(stack)} ${stack.path}`.toLowerCase().includes(word));
}

/** `sorted` is in the order of the stacks' keys. */
export function pageOf<T extends StackRef>(
  sorted: T[],
  { cursor, limit }: StackQuery,
): { items: T[]; next: string | null } {
  const after = cursor === undefined ? null : keyIn(cursor);
  const rest = after === null ? sorted : sorted.filter((stack) => stackKey(stack) > after);
  const items = rest.slice(0, Math.min(limit, MAX_LIMIT));
  const last = items.at(-1);
  return { items, next: last && rest.length > items.length ? cursorAfter(last) : null };
}
