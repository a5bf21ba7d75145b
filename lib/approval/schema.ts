import { z } from "zod";
import { held, gitChange, gitPreview, changesOrPreviews } from "@/lib/proposal/schema";
import { approvalState, consent } from "@/lib/rules/schema";
import { flag, maybeText, named, person, problem, text, texts, time } from "@/lib/schema";
import { stackRef, cause } from "@/lib/stack/schema";

export const approval = named(
  "Approval",
  z.object({
    id: text,
    state: approvalState,
    branch: text,
    url: maybeText.describe("Null if there is no pull request, or not yet: see `change.note`"),
    detail: maybeText,
    planId: text,
    planName: text,
    stack: stackRef,
    by: person,
    comment: maybeText,
    createdAt: time,
    withdrawn: flag.describe("Taken back after the merge"),
    isWithdrawing: flag.describe("Taken back, and its change is not closed yet"),
    appliedPlanId: maybeText,
    hasEnded: flag,
    unapproved: cause.optional().describe("Set if the apply that ended it does not count as approved"),
    held,
    change: gitChange,
    consent: consent.optional().describe("Where rules apply"),
    release: z.object({
      state: z.enum(["none", "due", "proposed", "declined", "done"]),
      note: maybeText,
      change: gitChange.nullable(),
    }),
  }),
);

export const specMark = named(
  "SpecMark",
  z
    .object({ workspace: text, path: text, destination: text, whole: text })
    .describe("Stands for the stack's spec. Send it back in `previewed`"),
);

export const previewed = z
  .object({
    fingerprint: text.max(64).describe("The preview's"),
    spec: specMark.nullable(),
    approves: flag.describe("False if it was to be only a vote"),
    waives: texts.describe("The sources of the requirements that an override was to set aside"),
  })
  .partial()
  .describe("What you were shown. If the click would do anything else, or comes second, it is refused");

const note = text.optional().describe("Why your click, or your comment, added nothing");

const missing = texts.describe("What the rules still ask for");

export const voting = named(
  "Voting",
  z
    .object({
      id: text.describe("The id that the approval will have"),
      state: z.literal("voting"),
      branch: z.null(),
      url: z.null(),
      planId: text,
      missing,
    })
    .describe("The vote is recorded, and nothing is committed yet"),
);

export const rejection = named("Rejection", z.object({ by: person, reason: text, at: time }));

export const timelineEvent = z.object({
  kind: z.enum([
    ...approvalState.options,
    "approved",
    "auto-approved",
    "voted",
    "vote-withdrawn",
    "overridden",
    "withdrawn",
    "rejected",
    "reopened",
    "renamed",
    "guard-passed",
    "guard-refused",
    "guard-unsealed",
    "releasing",
    "released",
  ]),
  at: time,
  by: maybeText,
  detail: maybeText,
  url: maybeText,
});

const ofEachPlan = { planId: text, stack: stackRef.nullable() };
const toRead = { fingerprint: text.optional().describe("In a preview, that of this plan's own change") };

export const batchResult = named(
  "BatchResult",
  z.object({
    changes: changesOrPreviews,
    later: z.array(gitPreview).optional().describe("In a preview, what the plans that need more votes will change"),
    plans: z.array(
      z.discriminatedUnion("result", [
        z.object({ ...ofEachPlan, result: z.literal("ready"), ...toRead }).describe("Only in a preview"),
        z.object({
          ...ofEachPlan,
          result: z.literal("approved"),
          approvalId: text,
          branch: text,
          url: maybeText,
          note,
        }),
        z.object({ ...ofEachPlan, result: z.literal("voted"), missing, ...toRead }),
        z.object({ ...ofEachPlan, result: z.literal("left-out"), problem }),
      ]),
    ),
  }),
);
