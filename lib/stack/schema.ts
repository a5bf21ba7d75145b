import { z } from "zod";
import { named, text, maybeText, time, mark, flag, count } from "@/lib/schema";
import { MODES, PHASES, STATES } from "./stack";
import { CAUSE_IDS } from "./unapproved";

export const stackRef = named("StackRef", z.object({ cluster: text, namespace: text, name: text }));
export const phase = named("Phase", z.enum(PHASES));
export const state = named(
  "State",
  z.enum(STATES).describe("As the screens show it: the phase, or what people decided about the plan that waits"),
);
export const mode = named("Mode", z.enum(MODES));
export const watchState = z.enum(["connecting", "live", "absent", "forbidden", "unreachable"]);

export const planState = named(
  "PlanState",
  z.enum(["pending", "stale", "applying", "applied", "maybe-applied", "failed", "refused", "preview", "superseded"]),
);

export const cause = named("UnapprovedCause", z.enum(CAUSE_IDS));

export const episode = named(
  "Episode",
  z.object({
    id: text,
    stack: stackRef,
    uid: text,
    kind: z.enum(["failure", "drift"]),
    reason: text,
    summary: text,
    revision: maybeText,
    isCut: flag.describe("The message is not whole"),
    startedAt: time,
    endedAt: time.nullable(),
    ending: z.enum(["resolved", "deleted"]).nullable(),
  }),
);

export const stateOfPlan = z.object({
  state: planState,
  detail: text,
  newerPlanId: maybeText,
  replanning: mark.describe("It is stale only until the controller has planned again"),
});

export const warning = z.object({
  kind: z.enum(["armed", "held", "forced", "destroy", "destroys-on-deletion"]),
  title: text,
  detail: text,
});

export const diagnostic = named(
  "Diagnostic",
  z.object({
    severity: z.enum(["error", "warning"]),
    title: text,
    detail: text,
    file: maybeText,
    line: count.nullable(),
    block: maybeText,
    address: maybeText,
    quote: text,
    path: maybeText.describe("The file's path in its repository"),
    url: maybeText,
  }),
);

export const stackEvent = z.object({
  id: text,
  about: z.enum(["stack", "runner"]),
  objectUid: text,
  isWarning: flag,
  reason: text,
  message: text,
  count,
  lastAt: text,
});
