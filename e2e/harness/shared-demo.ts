import { test as base } from "@playwright/test";
import { type Demo, startDemo } from "./demo";

/** One demo for all files that use this `test`, as a start takes long. Each must change only stacks of its own. */
export const test = base.extend<object, { sharedDemo: Demo }>({
  sharedDemo: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const demo = await startDemo();
      await use(demo);
      await demo.stop();
    },
    { scope: "worker", timeout: 180_000 },
  ],
});
