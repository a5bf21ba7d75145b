import { setTimeout as sleep } from "node:timers/promises";
import type { FleetCluster } from "@/e2e/harness/fleet/cluster";
import { firstState } from "@/e2e/harness/fleet/stacks";

export const ROUND_MS = 500;
/** A prime, so that the rounds go through all teams and not one after the other. */
const STRIDE = 53;

export interface Planning {
  made: number;
  /** The indexes of the stacks whose plan waits now. */
  waiting: number[];
}

/**
 * Plays the controller until `signal`. In each round one stack gets a new plan, and the plan that has waited longest is
 * applied; one stack drifts or fails, and one recovers. So the fleet keeps its shape, and only the archive grows.
 */
export async function keepPlanning(cluster: FleetCluster, signal: AbortSignal): Promise<Planning> {
  const size = cluster.stacks.length;
  const order = Array.from({ length: size }, (_, n) => (n * STRIDE) % size);
  const inState = (...states: string[]): number[] => order.filter((index) => states.includes(firstState(index)));
  const [quiet, waiting, troubled] = [
    inState("unchanged", "applied"),
    inState("waiting"),
    inState("drifted", "failed"),
  ];
  const move = (from: number[], to: number[]): number => {
    to.push(...from.splice(0, 1));
    return to.at(-1) ?? NaN;
  };

  const startedAt = performance.now();
  let made = 0;
  while (!signal.aborted) {
    await Promise.all([
      cluster.pass(move(quiet, waiting), "waiting"),
      cluster.pass(move(waiting, quiet), "applied"),
      cluster.pass(move(quiet, troubled), made % 2 === 0 ? "drifted" : "failed"),
      cluster.pass(move(troubled, quiet), "unchanged"),
    ]);
    await sleep(Math.max(0, startedAt + ++made * ROUND_MS - performance.now()));
  }
  return { made, waiting };
}
