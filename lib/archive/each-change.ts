import { setImmediate as yieldTurn } from "node:timers/promises";
import type { Section } from "@/lib/plan/draft";
import type { Change, Plan } from "@/lib/plan/model";

const LINES_IN_A_TURN = 2000;

/** Visits a plan's changes in their order, and lets the server answer in between. */
export async function eachChange(plan: Plan, visit: (change: Change, section: Section) => void): Promise<void> {
  let lines = 0;
  for (const section of ["changes", "outside"] as const) {
    for (const change of plan[section]) {
      visit(change, section);
      if ((lines += change.size + 1) < LINES_IN_A_TURN) continue;
      lines = 0;
      await yieldTurn();
    }
  }
}
