const GRACE_MS = 10_000;

/** Runs `stop` once on SIGINT or SIGTERM, then exits. Work that is cut off resumes at the next start. */
export function onShutdown(stop: () => Promise<void>): void {
  let stopping = false;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      // At a terminal Ctrl-C arrives twice: from the terminal, and from npm.
      if (stopping) return;
      stopping = true;
      setTimeout(() => process.exit(0), GRACE_MS);
      stop().then(
        () => process.exit(0),
        (error: unknown) => {
          console.error(error);
          process.exit(1);
        },
      );
    });
  }
}
