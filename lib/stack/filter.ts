import { z } from "zod";
import { type StackRef, stackKey } from "./ref";
import { MODES, type Mode, PHASES, STATES } from "./stack";
import { phaseOf, type State } from "./state";

export const DEFAULT_LIMIT = 100;
export const MAX_LIMIT = 1000;

const CURSOR_MARK = "after:";

/** A cursor names the last stack of its page, so paging stays right while stacks come and go. */
function cursorAfter(stack: StackRef): string {
  return Buffer.from(CURSOR_MARK + stackKey(stack)).toString("base64url");
}

function keyIn(cursor: string): string | null {
  const text = Buffer.from(cursor, "base64url").toString();
  return text.startsWith(CURSOR_MARK) ? text.slice(CURSOR_MARK.length) : null;
}

export const placeQuery = z.object({
  q: z.string().max(200).optional().describe("Words that must all be in cluster/namespace/name or the code's path"),
  cluster: z.string().optional(),
  namespace: z.string().optional(),
});
type PlaceQuery = z.output<typeof placeQuery>;

export const stackQuery = placeQuery.extend({
  phase: z.enum(PHASES).optional(),
  state: z.enum(STATES).optional(),
  mode: z.enum(MODES).optional(),
  guard: z.enum(["guarded", "unguarded", "elsewhere", "broken"]).optional(),
  previews: z
    .enum(["show", "hide"])
    .optional()
    .describe("`hide` leaves out the Branch Planner's copies of the stacks that you see"),
  limit: z.coerce.number().int().min(1).default(DEFAULT_LIMIT).describe(`At most ${MAX_LIMIT} are given`),
  cursor: z
    .string()
    .refine((cursor) => keyIn(cursor) !== null, "pass on `next` from the page before, or leave it out")
    .optional(),
});
export type StackQuery = z.output<typeof stackQuery>;

/** The page that lists both kinds. Its rows show states, so its `phase` takes those. */
export const inventoryQuery = stackQuery
  .omit({ state: true })
  .extend({ phase: stackQuery.shape.state, kind: z.enum(["terraform", "workspace"]).optional() });

export const workspaceQuery = stackQuery.omit({ previews: true, guard: true });
export type WorkspaceQuery = z.output<typeof workspaceQuery>;

export const searchQuery = z.object({
  q: z.string().max(1000).default("").describe("Words of a stack's name or of a resource's address"),
});

function wordsOf(text: string = ""): string[] {
  return text.toLowerCase().split(/\s+/).filter(Boolean);
}

export function hasWords(text: string, words: string[]): boolean {
  const lower = text.toLowerCase();
  return words.every((word) => lower.includes(word));
}

/** `textOf` gives what the query's words are looked for in. */
export function placeMatcher<T extends StackRef>(
  { q, cluster, namespace }: PlaceQuery,
  textOf: (item: T) => string = stackKey,
): (item: T) => boolean {
  const words = wordsOf(q);
  return (item) =>
    (cluster === undefined || item.cluster === cluster) &&
    (namespace === undefined || item.namespace === namespace) &&
    (words.length === 0 || hasWords(textOf(item), words));
}

/** Checks all but `guard` and `previews`. `stateOf` is asked last, and only if the query needs it. */
export function matcher<T extends StackRef & { path?: string; phase?: State; mode: Mode }>(
  query: Omit<StackQuery, "limit">,
  stateOf: (item: T) => State | undefined = ({ phase }) => phase,
): (item: T) => boolean {
  const { phase, state, mode } = query;
  const isInPlace = placeMatcher(query, (item: T) => `${stackKey(item)} ${item.path ?? ""}`);
  const isWanted = (its: State | undefined): boolean =>
    its !== undefined && (state ?? its) === its && (phase ?? phaseOf(its)) === phaseOf(its);
  return (item) =>
    (mode ?? item.mode) === item.mode && isInPlace(item) && ((phase ?? state) === undefined || isWanted(stateOf(item)));
}

/** `sorted` is in the order of the stacks' keys. */
export function pageOf<T extends StackRef>(
  sorted: T[],
  { cursor, limit }: Pick<StackQuery, "cursor" | "limit">,
): { items: T[]; next: string | null } {
  const after = cursor === undefined ? null : keyIn(cursor);
  const rest = after === null ? sorted : sorted.filter((stack) => stackKey(stack) > after);
  const items = rest.slice(0, Math.min(limit, MAX_LIMIT));
  const last = items.at(-1);
  return { items, next: last && rest.length > items.length ? cursorAfter(last) : null };
}

const ROWS_A_PAGE = 50;

export const pageNumber = z.coerce.number().int().min(1).default(1);

/** For tables whose order follows their content, so that no cursor would hold. */
export interface NumberedPage<T> {
  items: T[];
  page: number;
  pages: number;
  total: number;
}

/** A number past the end gives the last page. */
export function numberedPage<T>(all: T[], wanted: number, size: number = ROWS_A_PAGE): NumberedPage<T> {
  const pages = Math.max(1, Math.ceil(all.length / size));
  const page = Math.min(wanted, pages);
  return { items: all.slice((page - 1) * size, page * size), page, pages, total: all.length };
}
