import type { ServerResponse } from "node:http";
import pLimit from "p-limit";

const RENDERS_AT_ONCE = 3;
/** A page that takes longer is waiting for a cluster or for Git, and must not keep the others waiting too. */
export const PLACE_MS = 1000;
/** Counted in ticks, which are slow on a busy thread. By the clock, overload would let ever more pages in at once. */
const TICK_MS = 20;

/**
 * Renders pages a few at a time, in the order in which they were asked for. There is one thread, so more at once finish
 * no sooner. They only fill the memory, and starve the pages that need many steps, the API and the watches.
 */
export class RenderQueue {
  private readonly places = pLimit(RENDERS_AT_ONCE);

  async render(response: Pick<ServerResponse, "destroyed">, page: () => Promise<void>): Promise<void> {
    let rendering: Promise<void> | undefined;
    await this.places(
      () =>
        new Promise<void>((giveUpPlace) => {
          if (response.destroyed) return giveUpPlace();
          let heldMs = 0;
          const timer = setInterval(() => (heldMs += TICK_MS) >= PLACE_MS && giveUpPlace(), TICK_MS);
          rendering = page().finally(() => {
            clearInterval(timer);
            giveUpPlace();
          });
        }),
    );
    return rendering;
  }
}
