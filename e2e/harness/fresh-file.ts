// Vitest runs this before each file. Files share their worker's process, but get our modules anew, and the
// environment and the clock as the first one had them.
import { afterAll, vi } from "vitest";

// The worker has read it by now, and the small programs that it starts are better off without.
delete process.env.GLIBC_TUNABLES;
const environment = { ...process.env };

afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  Object.assign(process.env, environment);
  process.exitCode = undefined;
  vi.resetModules();
});
