import type { Sighting } from "./standing";

/** The plan is not in the archive yet, and may still get there: nothing can be concluded from its absence. */
export function mayYetBeRead(sighting: Sighting): boolean {
  return sighting.state === "reading" || (sighting.state === "unreadable" && sighting.problem.code === "unavailable");
}

/** Only our database kept the plan out. Whoever waits for it should, however long the outage was. */
export function awaitsDatabase(sighting: Sighting): boolean {
  return sighting.state === "unreadable" && (sighting.problem.reason?.startsWith("database-") ?? false);
}
