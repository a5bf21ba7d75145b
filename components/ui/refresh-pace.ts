export const GAP_MS = 400;
/** A page may refresh this often in a row. In a large fleet something always changes, and it then slows to `BUSY_GAP_MS`. */
export const BURST = 12;
export const BUSY_GAP_MS = 5000;
/** A refresh that never ends must not be the last. */
export const GIVE_UP_MS = 20_000;

/** A server that keeps taking longer than this is overloaded, and gets a rest that grows by the square. */
const SLOW_MS = 1000;
export const LONGEST_REST_MS = 30_000;

/** What a tab has learnt of the server. It outlasts a page, or each link that is followed would end the rest. */
export interface Load {
  lastTookMs: number;
  restsUntil: number;
}

export const noLoad = (): Load => ({ lastTookMs: 0, restsUntil: 0 });

export interface Watched {
  /** The one stack that the page is about. Changes to others are ignored. */
  stack?: string;
  /** The stacks that a list shows. A change to one of them never waits its turn. */
  shown?: string[];
}

/** Decides when an open page is rendered again, so that many tabs on a busy fleet can't swamp the server. */
export class RefreshPace {
  private wanted: "soon" | "in-turn" | null = null;
  private startedAt: number | null = null;
  private nextAt = 0;
  /** Each refresh that waited its turn puts this off by one busy gap. */
  private restedAt = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;

  /** The caller says `ended` when what `start` began is on the screen. */
  constructor(
    private readonly start: () => void,
    private readonly load: Load = noLoad(),
  ) {}

  /** `stacks` is null when anything may have changed. */
  heard(stacks: string[] | null, { stack, shown = [] }: Watched): void {
    const isShown = stacks?.some((key) => key === stack || shown.includes(key)) ?? false;
    if (stack !== undefined && stacks !== null && !isShown) return;
    this.wanted = isShown ? "soon" : (this.wanted ?? "in-turn");
    this.schedule();
  }

  ended(): void {
    if (this.startedAt === null) return;
    const tookMs = performance.now() - this.startedAt;
    // A server that is slow to answer gets as long again to recover.
    this.nextAt = this.startedAt + Math.max(GAP_MS, tookMs + Math.min(tookMs, BUSY_GAP_MS));
    // One slow answer is no overload: it may have waited for a cluster.
    const slowMs = Math.min(tookMs, this.load.lastTookMs);
    this.load.lastTookMs = tookMs;
    if (slowMs > SLOW_MS) this.load.restsUntil = performance.now() + Math.min(slowMs ** 2 / SLOW_MS, LONGEST_REST_MS);
    this.startedAt = null;
    this.schedule();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.wanted = this.startedAt = null;
  }

  private schedule(): void {
    if (this.startedAt !== null) return;
    clearTimeout(this.timer);
    if (this.wanted === null) return;
    const turnAt = this.wanted === "soon" ? 0 : this.restedAt - (BURST - 1) * BUSY_GAP_MS;
    const waitMs = Math.max(this.nextAt, this.load.restsUntil, turnAt) - performance.now();
    this.timer = setTimeout(() => this.begin(), Math.max(0, waitMs));
  }

  private begin(): void {
    this.startedAt = performance.now();
    if (this.wanted === "in-turn") this.restedAt = Math.max(this.restedAt, this.startedAt) + BUSY_GAP_MS;
    this.wanted = null;
    this.timer = setTimeout(() => this.ended(), GIVE_UP_MS);
    this.start();
  }
}
