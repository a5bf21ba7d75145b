import { expect, test } from "vitest";
import { type Sighting, standingOf } from "./standing";
import { appliedStatus, PLAN, stack } from "./testing/objects";

const plan = { id: "one", uid: "uid-1", apply: null, priorApplyAt: null };
const at = (planId): Sighting => ({ state: "archived", planId });

test.each([
  { state: "pending", when: "it is the stack's plan", live: stack(), sighting: at("one") },
  {
    state: "stale",
    when: "the generation is ahead",
    live: stack({ metadata: { generation: 2 } }),
    sighting: at("one"),
  },
  { state: "stale", when: "the stack is suspended", live: stack({ spec: { suspend: true } }), sighting: at("one") },
  { state: "stale", when: "the next plan is being read", live: stack(), sighting: { state: "reading" } as Sighting },
  { state: "applying", when: "it is approved", live: stack({ spec: { approvePlan: PLAN } }), sighting: at("one") },
  {
    state: "applying",
    when: "the stack is on auto",
    live: stack({ spec: { approvePlan: "auto" } }),
    sighting: at("one"),
  },
  { state: "preview", when: "the stack only plans", live: stack({ spec: { planOnly: true } }), sighting: at("one") },
  {
    state: "superseded",
    when: "the stack plans again after another apply",
    live: stack({ status: appliedStatus() }),
    sighting: { state: "reading" } as Sighting,
  },
  { state: "superseded", when: "another has its name", live: stack(), sighting: at("two") },
  { state: "superseded", when: "another was applied", live: stack({ status: appliedStatus() }), sighting: at("two") },
  {
    state: "superseded",
    when: "the stack was made anew",
    live: stack({ metadata: { uid: "2" } }),
    sighting: at("one"),
  },
  { state: "superseded", when: "the stack is gone", live: undefined, sighting: { state: "none" } as Sighting },
])("a plan is $state when $when", ({ state, live, sighting }) => {
  expect(standingOf(plan, live, sighting).state).toBe(state);
});
