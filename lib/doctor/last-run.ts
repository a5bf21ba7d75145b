export const KEPT_MS = 600_000;
export const SHORTEST_REST_MS = 10_000;
/** However often people ask, the work takes at most a fifth of the time. */
const REST_PER_RUN = 4;

interface Run<T> {
  value: T;
  startedAt: number;
}

/** Shares one run of some work among all who ask for it, while it runs and for a while after. */
export class LastRun<T> {
  private last: { run: Promise<Run<T>>; startedAt: number; restsUntil: number } | undefined;

  constructor(private readonly work: () => Promise<T>) {}

  beganAfter(time: Date): boolean {
    return (this.last?.startedAt ?? 0) > time.getTime();
  }

  /** With `isWanted`, the work runs anew unless it is running or has only just ended. */
  get(isWanted = false): Promise<Run<T>> {
    const now = Date.now();
    const isDue = isWanted || !this.beganAfter(new Date(now - KEPT_MS));
    if (this.last && (!isDue || now < this.last.restsUntil)) return this.last.run;

    const run = this.work().then((value) => ({ value, startedAt: now }));
    const last = (this.last = { run, startedAt: now, restsUntil: Infinity });
    const rest = (): number =>
      (last.restsUntil = Date.now() + Math.max(SHORTEST_REST_MS, (Date.now() - now) * REST_PER_RUN));
    run.then(rest, () => {
      rest();
      last.startedAt = 0;
    });
    return run;
  }
}
