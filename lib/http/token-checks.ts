import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import type { User } from "@/lib/user";
import { fail, type Failure, type Outcome } from "@/lib/outcome";
import { tally } from "@/lib/tally";
import type { TokenBucket } from "./token-bucket";
import { tooMany } from "./too-many";

const TOKENS_KEPT = 10_000;
const REFUSED_MS = 30_000;
/** Fewer than the gate lets wait, so that there is always room for a token that it has accepted before. */
export const NEW_TOKENS_AT_ONCE = 150;

/** Each new token costs the cluster a review. Only those that fail count, and one that has passed is never held up. */
export class TokenChecks {
  private readonly accepted = new LRUCache<string, true>(upTo(TOKENS_KEPT));
  private readonly refused = new LRUCache<string, Failure>({ ...upTo(TOKENS_KEPT), ttl: REFUSED_MS });
  private readonly underWay = new Map<string, Promise<Outcome<User>>>();

  constructor(private readonly failures: TokenBucket) {}

  async admit(token: string, caller: string, review: () => Promise<Outcome<User>>): Promise<Outcome<User>> {
    const key = createHash("sha256").update(token).digest("base64");
    if (this.accepted.get(key)) return this.note(key, await review());
    const known = this.refused.get(key) ?? this.underWay.get(key);
    if (known) return known;

    if (this.underWay.size >= NEW_TOKENS_AT_ONCE) {
      tally({ kind: "limit-refusal", limit: "newTokensAtOnce" });
      const detail = "Too many new tokens are being checked. Try again in a second.";
      return fail("too-many", detail, { reason: "too-many-new-tokens", retryAfterSeconds: 1 });
    }
    // Paid in advance, or a burst would be reviewed whole before its first failure counted.
    const wait = this.failures.spend(caller);
    if (wait > 0) return tooMany("failedTokensPerMinute", this.failures.perMinute, wait);
    try {
      const reviewing = review();
      this.underWay.set(key, reviewing);
      return this.note(key, await reviewing);
    } finally {
      this.underWay.delete(key);
      if (!this.refused.has(key)) this.failures.refund(caller);
    }
  }

  private note(key: string, admitted: Outcome<User>): Outcome<User> {
    if (admitted.ok) this.accepted.set(key, true);
    else if (admitted.problem.code === "unauthenticated") {
      this.accepted.delete(key);
      this.refused.set(key, admitted);
    }
    return admitted;
  }
}
