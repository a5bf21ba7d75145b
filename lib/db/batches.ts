import { setImmediate as yieldTurn } from "node:timers/promises";

/** SQLite takes at most 32,766 values in one statement, and PostgreSQL 65,535. */
const ROWS_AT_ONCE = 1000;

/** For inserts. A list after `in` may have any length. */
export function batches<T>(rows: T[]): T[][] {
  const length = Math.ceil(rows.length / ROWS_AT_ONCE);
  return Array.from({ length }, (_, n) => rows.slice(n * ROWS_AT_ONCE, (n + 1) * ROWS_AT_ONCE));
}

/** SQLite's queries block, so the server gets a turn between the batches. */
export async function* pacedBatches<T>(rows: T[]): AsyncGenerator<T[]> {
  for (const [at, batch] of batches(rows).entries()) {
    if (at > 0) await yieldTurn();
    yield batch;
  }
}
