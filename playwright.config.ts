import { defineConfig } from "@playwright/test";
import { launchOptions } from "./e2e/harness/browser";
import { spareTheMachine } from "./e2e/harness/environment";

spareTheMachine();

export default defineConfig({
  testDir: "e2e",
  testMatch: "**/*.spec.ts",
  // Each file starts real servers, which two cores can't run side by side.
  workers: 1,
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    // Without a GPU, every frame of a spinner is drawn by the CPU.
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: launchOptions("chromium-headless-shell", "chromium"),
  },
});
