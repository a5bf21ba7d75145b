import type { News, View } from "@/lib/live";

export const GAP_MS = 400;
/** A page may refresh this often in a row. In a large fleet something always changes, and it then slows to `BUSY_GAP_MS`. */
export const BURST = 12;
export const BUSY_GAP_MS = 5000;
/** A refresh that never ends must not be the last. */
export const GIVE_UP_MS = 20_000;

/** A server that keeps taking longer than this is overloaded, and gets a rest that grows by the square. */
const SLOW_MS = 1000;
export const LONGEST_REST_MS = 30_000;
/** A slow answer this long ago says nothing about the server now. */
export const FORGET_MS = 2 * LONGEST_REST_MS;

/** What a tab has learnt of the server. It outlasts a page, or each link that is followed would end the rest. */
export interface Load {
  lastTookMs: number;
  lastEndedAt: number;
  restsUntil: number;
}

export const noLoad = (): Load => ({ lastTookMs: 0, lastEndedAt: 0, restsUntil: 0 });

export interface Watched {
  /** The one stack that the page is about. Changes to others are ignored. */
  stack?: string;
  /** The stacks that the page shows. A change to one of them never waits its turn. */
  shown?: string[];
  /** From `readView`. The server then says when the page has changed. */
  view?: View;
}

/** Decides when an open page is rendered again, so that many tabs on a busy fleet can't swamp the server. */
export class RefreshPace {
  private wanted: "soon" | "in-turn" | null = null;
  private startedAt: number | null = null;
  private nextAt = 0;
  /** Each refresh that waited its turn puts this off by one busy gap. */
  private restedAt = 0;
  private watched: Watched = {};
  /** The version that the server last named. */
  private version: string | undefined;
  /** Something has changed that no version stands for. */
  private isUnsure = false;
  private isServerBehind = false;
  /** A change waits out a long rest. */
  private waitsLong = false;
  private timer: ReturnType<typeof setTimeout> | undefined;

  /**
   * The caller says `ended` when what `start` began is on the screen. `start` gets the version to ask for, if one is
   * known. `setBehind` learns when a change has to wait for longer than a busy fleet makes it.
   */
  constructor(
    private readonly start: (version: string | undefined) => void,
    private readonly load: Load = noLoad(),
    private readonly setBehind: (isBehind: boolean) => void = () => undefined,
  ) {}

  /** What is on the screen now. */
  shows(watched: Watched): void {
    this.watched = watched;
  }

  heard({ stacks, version, isBehind = false }: News): void {
    const { stack, shown = [] } = this.watched;
    const isShown = stacks?.some((key) => key === stack || shown.includes(key)) ?? false;
    if (stacks === null || isShown || (stack === undefined && stacks.length > 0)) {
      this.isUnsure = true;
      this.wanted = isShown ? "soon" : (this.wanted ?? "in-turn");
    }
    // The server sets the pace of versions. One that is on the screen counts too: a refresh may be about to replace it.
    if (version !== undefined) [this.version, this.wanted] = [version, "soon"];
    this.isServerBehind = isBehind;
    if (this.startedAt === null || this.isBehind()) this.setBehind(this.isBehind());
    this.schedule();
  }

  ended(): void {
    if (this.startedAt === null) return;
    const tookMs = performance.now() - this.startedAt;
    // A server that is slow to answer gets as long again to recover.
    this.nextAt = this.startedAt + Math.max(GAP_MS, tookMs + Math.min(tookMs, BUSY_GAP_MS));
    // One slow answer is no overload: it may have waited for a cluster.
    const slowMs = this.startedAt - this.load.lastEndedAt < FORGET_MS ? Math.min(tookMs, this.load.lastTookMs) : 0;
    this.load.lastTookMs = tookMs;
    this.load.lastEndedAt = performance.now();
    if (slowMs > SLOW_MS) this.load.restsUntil = performance.now() + Math.min(slowMs ** 2 / SLOW_MS, LONGEST_REST_MS);
    this.startedAt = null;
    this.setBehind(this.isBehind());
    this.schedule();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.wanted = this.startedAt = null;
    this.isUnsure = this.isServerBehind = false;
    this.setBehind(false);
  }

  private isOutdated(): boolean {
    return this.isUnsure || (this.version !== undefined && this.version !== this.watched.view?.version);
  }

  private isBehind(): boolean {
    const isWaiting = this.wanted !== null && this.isOutdated();
    this.waitsLong = isWaiting && (this.waitsLong || this.restMs() > BUSY_GAP_MS);
    return this.isServerBehind || this.waitsLong;
  }

  /** People decide on the page of a plan or a stack, and it seldom changes, so it takes no such rest. */
  private restMs(): number {
    return this.watched.stack !== undefined ? 0 : this.load.restsUntil - performance.now();
  }

  private schedule(): void {
    if (this.startedAt !== null) return;
    clearTimeout(this.timer);
    if (this.wanted === null) return;
    const turnAt = this.wanted === "soon" ? 0 : this.restedAt - (BURST - 1) * BUSY_GAP_MS;
    const waitMs = Math.max(this.nextAt, turnAt) - performance.now();
    this.timer = setTimeout(() => this.begin(), Math.max(0, waitMs, this.restMs()));
  }

  private begin(): void {
    if (!this.isOutdated()) return void (this.wanted = null);
    const version = this.isUnsure ? undefined : this.version;
    this.isUnsure = this.waitsLong = false;
    this.startedAt = performance.now();
    if (this.wanted === "in-turn") this.restedAt = Math.max(this.restedAt, this.startedAt) + BUSY_GAP_MS;
    this.wanted = null;
    this.timer = setTimeout(() => this.ended(), GIVE_UP_MS);
    this.start(version);
  }
}
