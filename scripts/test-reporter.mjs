// A reporter for both Vitest and Playwright. It writes each test's outcome to the file that scripts/test.mjs names.
import { writeFileSync } from "node:fs";

/** @typedef {{ name: string, state: "passed" | "failed" | "skipped", reason?: string }} Result */

/** @param {Result[]} results @returns {void} */
function save(results) {
  writeFileSync(process.env.TEST_RESULTS_FILE ?? "", JSON.stringify(results));
}

export default class Reporter {
  /** @type {import("@playwright/test/reporter").TestCase[]} */
  #browserTests = [];

  /** Vitest. @param {readonly import("vitest/node").TestModule[]} modules @returns {void} */
  onTestRunEnd(modules) {
    save(
      modules.flatMap((module) => {
        const results = [...module.children.allTests()].map((test) => {
          const result = test.result();
          const state = result.state === "pending" ? "failed" : result.state;
          return { name: test.fullName, state, reason: result.state === "skipped" ? result.note : undefined };
        });
        // A file that can't be loaded, or whose hook fails, has no failed test of its own.
        const broken = module.state() === "failed" && !results.some(({ state }) => state === "failed");
        return broken ? [...results, { name: module.relativeModuleId, state: "failed" }] : results;
      }),
    );
  }

  /** Playwright. @param {unknown} _config @param {import("@playwright/test/reporter").Suite} suite @returns {void} */
  onBegin(_config, suite) {
    this.#browserTests = suite.allTests();
  }

  /** Playwright. @returns {void} */
  onEnd() {
    const states = /** @type {const} */ ({
      expected: "passed",
      unexpected: "failed",
      flaky: "failed",
      skipped: "skipped",
    });
    save(
      this.#browserTests.map((test) => ({
        name: test.titlePath().filter(Boolean).join(" > "),
        state: states[test.outcome()],
        reason: test.annotations.find(({ type }) => type === "skip")?.description,
      })),
    );
  }
}
