import { attempt } from "@/lib/manifest/pause";
import { breathe, giveWay } from "@/lib/turns";

const WORK_MS = 20;

/** Runs work on manifests, which may be begun several times, without keeping the thread for long. */
export async function inTurns<T>(work: () => T): Promise<T> {
  await breathe();
  const seen = new Set<string>();
  for (;;) {
    const beganAt = performance.now();
    let endsAt: number | undefined;
    const ended = attempt(work, (piece) => {
      // A piece that is done again is no progress. Each turn gets to a new one, so the work ends on any machine.
      if (seen.has(piece)) return false;
      seen.add(piece);
      const now = performance.now();
      // Where the way back was long, so is the turn, or going back would take most of the time.
      return now > (endsAt ??= now + Math.max(WORK_MS, (now - beganAt) / 2));
    });
    if (ended) return ended.value;
    await giveWay();
  }
}
