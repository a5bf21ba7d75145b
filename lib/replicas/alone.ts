import { Duties } from "./duties";
import type { Replicas } from "./replicas";
import { Turns } from "./turns";

/** The one process on SQLite, which always leads. */
export function alone(): Replicas {
  const duties = new Duties();
  return {
    isAlone: true,
    isLeader: true,
    turns: new Turns(),
    locks: new Turns(),
    fence: () => Promise.resolve(),
    tell: () => undefined,
    hear: () => undefined,
    lead: (all) => duties.start(all),
    stop: () => duties.stop(),
  };
}
