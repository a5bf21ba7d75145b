import { defineConfig } from "@playwright/test";
import { spareTheMachine } from "./e2e/harness/environment";
import { findProgram } from "./e2e/harness/programs";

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
    launchOptions: {
      executablePath:
        process.env.CHROMIUM_PATH || (findProgram("chromium-headless-shell") ?? findProgram("chromium") ?? undefined),
      // Without these, Chromium calls its maker at every start.
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
});
