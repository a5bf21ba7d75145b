import { fail, type Failure } from "@/lib/outcome";

/** The largest plan that is read, packed or unpacked. */
export const MAX_PLAN_BYTES = 64 * 1024 * 1024;

/** A plan past this size takes its turn with the others like it, so that their memory never adds up. */
export const LARGE_PLAN_BYTES = 4 * 1024 * 1024;

/** Lines of text, or JSON values. A real plan of the largest size has about half as many; each costs memory. */
export const MAX_PLAN_PARTS = 5_000_000;

/** A text of more lines is kept in runs of them. */
export const MANY_LINES = 100_000;

/** If the JSON documents in one change's strings hold more values, they are shown line by line. */
export const MAX_SHOWN_VALUES = 400_000;

/** With more than this, they don't fit in memory even to be hashed. Digests depend on it: it must never change. */
export const MAX_HASHED_VALUES = 2_000_000;

/** Values nested deeper are kept as they came, so that nothing that walks a plan runs out of stack. */
export const MAX_DEPTH = 100;

export function tooLarge(limit = `${MAX_PLAN_BYTES / 1024 / 1024} MiB unpacked`): Failure {
  return fail("too-large", `The plan is past the limit of ${limit}. Split the stack, or change less at once.`, {
    reason: "plan-too-large",
  });
}
