import { setImmediate as nextTurn } from "node:timers/promises";

// Long work shares the thread with the guard and the probes, which must answer in between.

const TURN_MS = 15;
let turnBeganAt = 0;
let queue: Promise<void> = Promise.resolve();

/** Lets the event loop go round. Those who wait go on one in each round, so that their turns don't add up. */
export function giveWay(): Promise<void> {
  return (queue = queue.then(async () => {
    await nextTurn();
    turnBeganAt = performance.now();
  }));
}

/** Between the pieces of long work. It costs nothing until the turn is over. */
export async function breathe(): Promise<void> {
  if (performance.now() - turnBeganAt > TURN_MS) await giveWay();
}

const ITEMS_PER_LOOK = 200;

export async function forEachInTurns<T>(items: Iterable<T>, each: (item: T) => void): Promise<void> {
  let count = 0;
  for (const item of items) {
    each(item);
    if (++count % ITEMS_PER_LOOK === 0) await breathe();
  }
}
