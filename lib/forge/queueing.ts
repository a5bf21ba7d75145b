import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import { waiting, type Queue } from "./host";
import type { MergeResult, PullDetails } from "./types";

/** A queue drops what fails its checks. Each try is a run of CI, and holds up those behind it. */
const MOST_JOINS = 3;
const REJOIN_MS = 300_000;
/** Asking after a place counts against the rate limit, where reading an unchanged pull request doesn't. */
const ASK_AGAIN_MS = 30_000;

interface Stay {
  head: string;
  joins: number;
  /** When we saw that it had been dropped. On the monotonic clock, as `last.at` is. */
  droppedAt?: number | undefined;
  last?: { pull: string; at: number; result: MergeResult };
}

export const isQueued = (why: string): boolean => /^It is (number \d+ )?in the merge/.test(why);

/** Takes pull requests through merge queues and merge trains. After a restart, each has its tries again. */
export class Queueing {
  private readonly stays = new LRUCache<number, Stay>(upTo(10_000));

  /** The last answer, if that is recent and the pull request has not changed. */
  recent(pull: PullDetails): MergeResult | undefined {
    const last = this.stays.get(pull.number)?.last;
    const holds = last?.pull === JSON.stringify(pull) && performance.now() - last.at < ASK_AGAIN_MS;
    return holds ? last.result : undefined;
  }

  /** For a pull request whose own checks have passed. */
  async advance(pull: PullDetails, queue: Queue): Promise<MergeResult> {
    const known = this.stays.get(pull.number);
    const stay = known?.head === pull.head ? known : { head: pull.head, joins: 0 };
    this.stays.set(pull.number, stay);
    const result = await this.step(stay, queue);
    stay.last = { pull: JSON.stringify(pull), at: performance.now(), result };
    return result;
  }

  /** After we took it out ourselves. */
  forget(number: number): void {
    this.stays.delete(number);
  }

  private async step(stay: Stay, { name, place, join }: Queue): Promise<MergeResult> {
    if (place) {
      Object.assign(stay, { joins: Math.max(stay.joins, 1), droppedAt: undefined });
      return waiting(`It is number ${place.position} in the ${name}.`);
    }
    if (stay.joins >= MOST_JOINS) {
      return waiting(`The ${name} has dropped it ${MOST_JOINS} times. Its page says why: fix that, and add it again.`);
    }
    if (stay.joins > 0 && performance.now() - (stay.droppedAt ??= performance.now()) < REJOIN_MS) {
      return waiting(`The ${name} has dropped it. Countersign adds it again after ${REJOIN_MS / 60_000} minutes.`);
    }
    const why = await join();
    if (why !== null) return waiting(`It can't join the ${name} yet: ${why}`);
    Object.assign(stay, { joins: stay.joins + 1, droppedAt: undefined });
    return waiting(`It is in the ${name}.`);
  }
}
