import { attempt } from "@/lib/manifest/pause";
import { breathe, giveWay } from "@/lib/turns";

const WORK_MS = 20;
/** Turns grow slowly, so that any work comes to an end. */
const GROWTH_MS = 0.05;

/** Runs work on manifests, which may be begun several times, without keeping the thread for long. */
export async function inTurns<T>(work: () => T): Promise<T> {
  await breathe();
  for (let turn = 0; ; turn++) {
    // The time counts from the first new piece: going over the remembered ones is no progress.
    let endsAt: number | undefined;
    const ended = attempt(work, () => performance.now() > (endsAt ??= performance.now() + WORK_MS + turn * GROWTH_MS));
    if (ended) return ended.value;
    await giveWay();
  }
}
