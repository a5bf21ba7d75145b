import { z } from "zod";
import { changeLink } from "@/lib/change/schema";
import { gitChange } from "@/lib/proposal/schema";
import { STACK_ACTIONS } from "@/lib/stack/actions";
import { approval, rejection } from "@/lib/approval/schema";
import { forPages, count, flag, maybeText, named, nextCursor, problem, text, texts, time } from "@/lib/schema";
import { risk, summary, action } from "@/lib/plan/schema";
import { mode, phase, stackRef, state, watchState, warning } from "@/lib/stack/schema";
import { runState, workspace } from "@/lib/workspace/schema";

export const pendingPlan = named(
  "PendingPlan",
  z.object({
    id: maybeText.describe("Null if the plan can't be read; `unreadable` says why"),
    name: text,
    plannedAt: time.nullable(),
    summary: summary.nullable(),
    risk: risk.nullable(),
    unreadable: problem.nullable(),
    stale: flag.describe("The spec or the code has changed since"),
    rejection: rejection.nullable(),
  }),
);

export const stackItem = named(
  "StackItem",
  z.object({
    ...stackRef.shape,
    phase,
    state,
    mode,
    reason: maybeText,
    message: text.describe("The controller's message, masked. A list gives only its start"),
    pendingPlan: pendingPlan.nullable(),
    lastApplied: maybeText.describe("The controller's name for the plan"),
    lastAppliedAt: time.nullable(),
    approval: approval.nullable().describe("The one that is under way, or not released yet"),
    live: flag.describe("False while its cluster can't be reached: this is then what was last known"),
    guard: z.enum(["guarded", "unguarded", "elsewhere", "broken"]),
    unapprovedApplies: count.describe("How many applies that nobody approved wait for an acknowledgement"),
    destroysOnDeletion: flag.describe("Deleting it destroys its resources, with no approval"),
  }),
);

export const stackPage = named(
  "StackPage",
  z.object({
    items: z.array(stackItem),
    next: nextCursor,
    total: count,
    namespaces: texts,
    clusters: z.array(
      z.object({
        name: text,
        state: watchState,
        error: maybeText,
        accessError: maybeText.describe("Why your rights there could not be asked"),
        knownAt: time.nullable(),
      }),
    ),
  }),
);

export const stack = named(
  "Stack",
  stackItem.extend({
    path: text,
    workspace: text,
    approvePlan: text,
    readablePlan: z.enum(["none", "human", "json"]),
    lockId: maybeText,
    isPreview: flag.describe("It is the Branch Planner's copy of a stack"),
    applyError: maybeText,
    plannedRevision: maybeText,
    appliedRevision: maybeText,
    warnings: z.array(warning),
    unreadable: problem.nullable().describe("Why its plans can't be read"),
    code: z
      .object({
        kind: z.enum(["GitRepository", "OCIRepository", "Bucket"]),
        namespace: text,
        name: text,
        url: text,
        branch: maybeText,
        revision: maybeText,
        heldAt: maybeText,
      })
      .nullable()
      .describe("The source of its code"),
    manifest: z
      .discriminatedUnion("ok", [
        z.object({
          ok: z.literal(true),
          value: z.object({
            applier: z.object({ kind: text, namespace: text, name: text }),
            url: text,
            branch: maybeText,
            path: text,
            syncedCommit: forPages.optional(),
            alternatives: forPages.optional(),
          }),
        }),
        z.object({ ok: z.literal(false), problem }),
      ])
      .describe("Where its Terraform object comes from, or why that is unknown"),
    dependsOn: z.array(stackRef.extend({ phase: phase.nullable(), state: state.nullable() })),
    dependants: z.array(stackRef.extend({ phase, state })),
    mayApprove: flag,
    actions: z.array(z.enum(STACK_ACTIONS)).describe("Those that fit it now"),
    changes: z.array(gitChange),
    closedChanges: z.array(gitChange).describe("Closed unmerged in the last 30 days, and not asked for since"),
  }),
);

export const workspacePage = z.object({
  items: z.array(named("Workspace", workspace.extend({ live: flag }))),
  next: nextCursor,
  total: count,
  namespaces: texts,
});

export const found = z.object({
  stacks: z.array(stackRef.extend({ phase, state })),
  workspaces: z.array(stackRef.extend({ run: runState })),
  resources: z.array(
    z.object({ stack: stackRef, address: text, plan: z.object({ id: text, action, seenAt: time }).nullable() }),
  ),
  changes: z.array(changeLink).describe("If `q` is a pull request's number, a commit's id, or the address of either"),
  hasMore: flag,
});
