import type { z } from "zod";
import { pick } from "@/lib/syntax/data";
import type { Section } from "./draft";
import type { Change, ChangeHead, Plan, PlanHead } from "./model";
import { verdictOf } from "./review/risk";
import * as schema from "./schema";

// What scripts get. The schemas name the fields, so that none becomes public by being added to the model.

export type PublicChange = z.output<typeof schema.change>;
export type PublicPlan = z.output<typeof schema.planContent>;

const SECTIONS = ["changes", "outside"] as const;
const CHANGE_FIELDS = Object.keys(schema.change.omit({ attributes: true }).shape);
const PLAN_FIELDS = Object.keys(schema.planContent.omit({ changes: true, outside: true }).shape);

export function publicHead(change: ChangeHead): Omit<PublicChange, "attributes"> {
  return pick({ losesData: false, findings: [], ...change }, CHANGE_FIELDS) as PublicChange;
}

export function publicChange(change: Change): PublicChange {
  return { ...publicHead(change), attributes: change.attributes };
}

/** All but its changes. */
export function publicFrame(plan: PlanHead): Omit<PublicPlan, Section> {
  return pick({ ...plan, verdict: verdictOf(plan) }, PLAN_FIELDS) as PublicPlan;
}

export function publicPlan(plan: Plan): PublicPlan {
  return { ...publicFrame(plan), changes: plan.changes.map(publicChange), outside: plan.outside.map(publicChange) };
}

/** The JSON of some `PublicChange`s, or that of one in pieces. */
export type PrintedChanges = string[] | AsyncIterable<string>;

/** The JSON of a plan, in pieces. */
export async function* printPublic(
  frame: ReturnType<typeof publicFrame>,
  changesIn: (section: Section) => Iterable<PrintedChanges> | AsyncIterable<PrintedChanges>,
): AsyncGenerator<string> {
  yield JSON.stringify(frame).slice(0, -1);
  for (const section of SECTIONS) {
    yield `,"${section}":[`;
    let comma = "";
    for await (const some of changesIn(section)) {
      yield Array.isArray(some) ? comma + some.join() : comma;
      if (!Array.isArray(some)) yield* some;
      comma = ",";
    }
    yield "]";
  }
  yield "}";
}
