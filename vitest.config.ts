import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    include: ["{app,bin,components,demo,deploy,lib}/**/*.test.{ts,tsx}"],
    // Vitest would leave a core idle, which on two cores doubles the time.
    maxWorkers: "100%",
    globalSetup: ["lib/store/testing/shared-postgres.ts"],
    testTimeout: 60_000,
    hookTimeout: 180_000,
  },
});
