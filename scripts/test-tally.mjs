/** @typedef {import("./test-reporter.mjs").Result} Result */

/** Other people's files are not in the repository, so their absence fails nothing. */
const NEEDS_SHARED = /\.\.\/shared/;

/**
 * The closing lines of `npm test`.
 * @param {Result[]} results
 * @param {boolean} strict Whether a skipped test is a failure.
 * @returns {{ lines: string[], ok: boolean }}
 */
export function tally(results, strict) {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  /** @type {Map<string, number>} */
  const reasons = new Map();
  const failures = [];
  for (const { name, state, reason } of results) {
    const why = reason ?? name;
    const forbidden = state === "skipped" && strict && !NEEDS_SHARED.test(why);
    counts[forbidden ? "failed" : state]++;
    if (state === "failed") failures.push(`Failed: ${name}`);
    if (state !== "skipped") continue;
    const line = forbidden ? `${why} (a failure under CI)` : why;
    reasons.set(line, (reasons.get(line) ?? 0) + 1);
  }
  const skips = [...reasons].map(([why, count]) => `Skipped ${count}: ${why}`);
  const total = `${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`;
  return { lines: [...skips, ...failures, total], ok: counts.failed === 0 && counts.passed > 0 };
}
