import { z } from "zod";
import { specMark } from "@/lib/approval/schema";
import { summary } from "@/lib/plan/schema";
import { count, flag, maybeText, named, person, problem, text, texts, time } from "@/lib/schema";
import { phase, stackRef } from "@/lib/stack/schema";

const link = z.object({ label: text, url: maybeText });

export const pullRequestPreview = named(
  "PullRequestPreview",
  z.object({
    copy: stackRef,
    link,
    changePath: maybeText.describe("Of the pull request's page in Countersign, which needs a forge"),
    branch: maybeText,
    revision: maybeText,
    phase,
    plan: z.union([z.object({ id: text, summary }), z.literal("no-changes")]).nullable(),
    trouble: maybeText,
    isVoid: flag.describe("The plan says nothing of the pull request"),
    whyVoid: maybeText,
    approvedPlanId: maybeText.describe(
      "The pull request's preview whose approval is in force. It may be an earlier one",
    ),
  }),
);

export const earlyApproval = named(
  "EarlyApproval",
  z.object({
    id: text,
    state: z
      .enum(["voting", "approved", "used", "differs", "withdrawn", "expired", "ended"])
      .describe("It is in force while it is `approved`. `used`: the real plan is approved. `differs`: it waits"),
    detail: maybeText.describe("Why it has ended, or what it waits for after the merge"),
    stack: stackRef.describe("The real stack"),
    planId: text.describe("The preview"),
    pullRequest: count,
    link,
    head: text.describe("The commit that it is for"),
    approvers: z.array(person),
    createdAt: time,
    expiresAt: time,
    realPlanId: maybeText.describe("The plan that it was held against after the merge"),
    addresses: texts.describe("The first of those at which that plan differs"),
    moreAddresses: count,
  }),
);

export type EarlyApproval = z.output<typeof earlyApproval>;

export const earlyStatus = named(
  "EarlyStatus",
  z.object({
    preview: z
      .object({
        stack: stackRef.describe("The real stack, whose rules hold and whose name confirms"),
        mayApprove: flag,
        obstacle: problem.nullable().describe("Why it can't be approved now, whatever the rules say"),
        spec: specMark.nullable(),
      })
      .nullable()
      .describe("Null unless the plan is a preview"),
    approvals: z
      .array(earlyApproval)
      .describe("Those of this preview, or that this plan was held against. Newest first"),
  }),
);

export const approvedEarly = named(
  "ApprovedEarly",
  z
    .object({ id: text, state: z.literal("early"), branch: z.null(), url: z.null(), planId: text, expiresAt: time })
    .describe(
      "The plan is a preview. Nothing is committed until its pull request is merged, and the real plan is the same",
    ),
);
