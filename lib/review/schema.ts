import { z } from "zod";
import { gitChange } from "@/lib/proposal/schema";
import { approval, rejection, timelineEvent, specMark } from "@/lib/approval/schema";
import { planContent, risk, summary } from "@/lib/plan/schema";
import { count, flag, maybeText, named, text, time } from "@/lib/schema";
import { stackRef, planState, mode, cause, stateOfPlan } from "@/lib/stack/schema";

/** What a plan is known by. */
const planIdentity = {
  id: text.describe("Permanent"),
  name: text.describe("The controller's name, which many plans share"),
  stack: stackRef,
  revision: maybeText,
};

export const plan = named(
  "Plan",
  z.object({
    ...planIdentity,
    state: planState,
    ...planContent.shape,
  }),
);

export const planStatus = named(
  "PlanStatus",
  z.object({
    ...planIdentity,
    summary,
    risk,
    unparsedLines: count,
    mode,
    plannedAt: time,
    apply: z.object({ succeeded: flag, at: time }).nullable(),
    unapproved: cause.optional().describe("Set if nobody approved its apply"),
    standing: stateOfPlan,
    mayApprove: flag,
    needsSetUp: z.boolean().describe("Its stack must be guarded first, which set-up does"),
    setUp: gitChange.nullable().describe("That set-up, while it is on its way into Git"),
    spec: specMark.nullable(),
    approval: approval.nullable().describe("The latest"),
    rejection: rejection.nullable(),
    approvedPlanId: maybeText.describe("Set if this plan was applied under an approval of other changes"),
    timeline: z.array(timelineEvent),
  }),
);
