import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";

const MINUTE_MS = 60_000;
/** One who is forgotten starts afresh, so a flood of keys costs bounded memory and refuses nobody. */
const KEYS_KEPT = 20_000;

/** So many a minute for each key. A minute's worth can be spent at once, and comes back evenly. */
export class TokenBucket {
  private readonly spent = new LRUCache<string, { amount: number; at: number }>(upTo(KEYS_KEPT));

  constructor(
    readonly perMinute: number,
    private readonly now: () => number = () => performance.now(),
  ) {}

  /** Spends one and gives 0, or spends nothing and gives the seconds to wait. */
  spend(key: string): number {
    const amount = this.spentBy(key) + 1;
    if (amount > this.perMinute) return Math.ceil(((amount - this.perMinute) * 60) / this.perMinute);
    this.spent.set(key, { amount, at: this.now() });
    return 0;
  }

  refund(key: string): void {
    this.spent.set(key, { amount: Math.max(0, this.spentBy(key) - 1), at: this.now() });
  }

  private spentBy(key: string): number {
    const last = this.spent.get(key);
    return last ? Math.max(0, last.amount - ((this.now() - last.at) * this.perMinute) / MINUTE_MS) : 0;
  }
}
