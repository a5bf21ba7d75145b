import { performance as nodePerformance } from "node:perf_hooks";

/** Of the thread's time, so that people who open a page seldom wait behind tabs that only stand open. */
export const SHARE = 0.2;
/** This much may be spent at once, so that in a quiet fleet nothing waits. */
export const BURST_MS = 500;
/** What takes longer was held up by other work. */
const DEAREST_MS = 1000;

/** Limits the time that goes into keeping open pages current. Waiting for a cluster or a database is free. */
export class WorkBudget {
  private paidOffAt = 0;

  constructor(private readonly busyMs: () => number = () => nodePerformance.eventLoopUtilization().active) {}

  /** How long to wait before more is begun. */
  get restMs(): number {
    return Math.max(0, this.paidOffAt - BURST_MS / SHARE - performance.now());
  }

  async spend<T>(work: () => Promise<T>): Promise<T> {
    const [startedAt, busyBefore] = [performance.now(), this.busyMs()];
    try {
      return await work();
    } finally {
      this.paidOffAt = Math.max(this.paidOffAt, startedAt) + Math.min(this.busyMs() - busyBefore, DEAREST_MS) / SHARE;
    }
  }
}
