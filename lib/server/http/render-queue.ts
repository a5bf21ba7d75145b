import type { IncomingMessage, ServerResponse } from "node:http";
import pLimit from "p-limit";

const RENDERS_AT_ONCE = 3;
/** Other refreshes wait before the line, so that a person who opens a page never stands behind fifty of them. */
const REFRESHES_IN_LINE = 2;
/** A page that takes longer is waiting for a cluster or for Git, and must not keep the others waiting too. */
export const PLACE_MS = 1000;
/** Counted in ticks, which are slow on a busy thread. By the clock, overload would let ever more pages in at once. */
const TICK_MS = 20;

/** Whether an open page asks for its own server components again. */
function isRefresh({ url = "", headers: { rsc, referer = "" } }: Pick<IncomingMessage, "url" | "headers">): boolean {
  const [from, to] = [URL.parse(referer), URL.parse(url, referer)];
  if (rsc === undefined || !from || !to) return false;
  to.searchParams.delete("_rsc");
  return to.pathname === from.pathname && to.searchParams.toString() === from.searchParams.toString();
}

/**
 * Renders pages a few at a time, in the order in which they were asked for. There is one thread, so more at once finish
 * no sooner. They only fill the memory, and starve the pages that need many steps, the API and the watches.
 */
export class RenderQueue {
  private readonly places = pLimit(RENDERS_AT_ONCE);
  private readonly refreshes = pLimit(REFRESHES_IN_LINE);

  async render(response: Pick<ServerResponse, "destroyed" | "req">, page: () => Promise<void>): Promise<void> {
    let rendering: Promise<void> | undefined;
    const holdPlace = (): Promise<void> =>
      new Promise((giveUpPlace) => {
        if (response.destroyed) return giveUpPlace();
        let heldMs = 0;
        const timer = setInterval(() => (heldMs += TICK_MS) >= PLACE_MS && giveUpPlace(), TICK_MS);
        rendering = page().finally(() => {
          clearInterval(timer);
          giveUpPlace();
        });
      });
    const standInLine = (): Promise<void> => this.places(holdPlace);
    await (isRefresh(response.req) ? this.refreshes(standInLine) : standInLine());
    return rendering;
  }
}
