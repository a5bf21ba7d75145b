import { AsyncLocalStorage } from "node:async_hooks";

/**
 * Runs a function apart from the request under way. A timer or a socket holds on to the request in which it was set up,
 * and so to all of its page. Whatever outlives a request is set up through this.
 */
export const outsideRequest = AsyncLocalStorage.snapshot();
