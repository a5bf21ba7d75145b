// Reading a large repository takes longer than a server may keep its thread. All of that work is remembered as it is
// done, so it can be broken off between two pieces, and begun again at little cost.

const PAUSE = new Error("The work was broken off, and nothing was there to begin it again.");
type Due = (piece: string) => boolean;
let isDue: Due | null = null;

/** Just after a piece of work whose result the next attempt should find. If it doesn't, the same name tells so. */
export function mayPause(piece: string): void {
  if (isDue?.(piece)) throw PAUSE;
}

export function isPause(error: unknown): boolean {
  return error === PAUSE;
}

function under<T>(due: Due | null, work: () => T): T {
  const outer = isDue;
  isDue = due;
  try {
    return work();
  } finally {
    isDue = outer;
  }
}

/** Null if `due` broke it off. `work` must be safe to do twice. */
export function attempt<T>(work: () => T, due: Due): { value: T } | null {
  try {
    return { value: under(due, work) };
  } catch (error) {
    if (isPause(error)) return null;
    throw error;
  }
}

/** For work of which the next attempt would find nothing. */
export function withoutPause<T>(work: () => T): T {
  return under(null, work);
}
