import { constants } from "node:os";
import type { Logger } from "pino";
import { endChildrenAtExit } from "./children";

export interface Stoppable {
  stop(): Promise<void>;
  /** How long `stop` may take when all goes well. */
  stopsWithinMs: number;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** At a terminal one Ctrl-C arrives twice: from the terminal, and from npm. */
const ECHO_MS = 500;
const LEEWAY_MS = 5000;

/**
 * On a signal, stops what `running` gives and exits: with 0 after a clean stop, and with 1 if it fails or hangs. A second
 * signal exits at once. Work that is cut off resumes at the next start.
 */
export function onShutdown(log: Logger, running: () => Stoppable | undefined): void {
  endChildrenAtExit();
  let firstAt: number | undefined;

  async function stop(signal: string): Promise<void> {
    log.info({ signal }, "stopping");
    const server = running();
    const limitMs = (server?.stopsWithinMs ?? 0) + LEEWAY_MS;
    setTimeout(() => {
      log.error({ limitMs }, "stopping took too long, and was cut off");
      process.exit(1);
    }, limitMs);
    try {
      await server?.stop();
      log.info("stopped");
      process.exit(0);
    } catch (error) {
      log.error({ err: error }, "stopping failed");
      process.exit(1);
    }
  }

  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (firstAt === undefined) {
        firstAt = performance.now();
        void stop(signal);
      } else if (performance.now() - firstAt > ECHO_MS) {
        log.warn({ signal }, "stopped at once, on a second signal");
        process.exit(128 + constants.signals[signal]);
      }
    });
  }
}
