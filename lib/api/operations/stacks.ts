import { z } from "zod";
import { changesOrPreviews, gitChange, gitPreview } from "@/lib/proposal/schema";
import { stackQuery } from "@/lib/stack/filter";
import { stackRef } from "@/lib/stack/schema";
import { operation } from "../operation";
import { problem } from "@/lib/schema";
import { actionInput, closingInput, setUpInput } from "../inputs";
import { stack, stackPage } from "@/lib/fleet/schema";
import { pullRequestPreview } from "@/lib/preview/schema";
import { logPage, troubles, runList } from "@/lib/troubleshooting/schema";

const STACK = "/stacks/{cluster}/{namespace}/{name}";

export const listStacks = operation({
  id: "listStacks",
  method: "GET",
  path: "/stacks",
  summary: "List the stacks that you may see",
  query: stackQuery,
  response: stackPage,
});

export const getStack = operation({
  id: "getStack",
  method: "GET",
  path: STACK,
  summary: "Read a stack",
  response: stack,
});

export const previewAction = operation({
  id: "previewAction",
  method: "GET",
  path: `${STACK}/actions/{action}`,
  summary: "Preview an action's change to Git",
  response: gitPreview,
  refusals: ["forbidden", "stale", "refused"],
});

export const takeAction = operation({
  id: "takeAction",
  method: "POST",
  path: `${STACK}/actions/{action}`,
  summary: "Take an action, as a change to Git",
  body: actionInput,
  response: gitChange,
  refusals: ["stale", "refused"],
});

export const withdrawChange = operation({
  id: "withdrawChange",
  method: "DELETE",
  path: `${STACK}/changes/{change}`,
  summary: "Withdraw an action or a set-up that is not merged",
  body: closingInput,
  response: gitChange,
  refusals: ["stale", "refused"],
});

const stackProblems = z.array(z.object({ stack: stackRef, problem }));

export const setUpStacks = operation({
  id: "setUpStacks",
  method: "POST",
  path: "/set-up",
  summary: "Set up stacks for review, in one change for each repository",
  body: setUpInput,
  response: z.object({
    changes: changesOrPreviews,
    skipped: stackProblems,
    inPlace: stackProblems.describe("Those that can't use the approvals branch, and are set up in place"),
  }),
});

export const getTroubles = operation({
  id: "getTroubles",
  method: "GET",
  path: `${STACK}/troubles`,
  summary: "Read a stack's failure, lock, drift and events",
  response: troubles,
});

export const listPreviews = operation({
  id: "listPreviews",
  method: "GET",
  path: `${STACK}/previews`,
  summary: "List the plans of a stack's open pull requests",
  response: z.object({ items: z.array(pullRequestPreview) }),
});

export const listRuns = operation({
  id: "listRuns",
  method: "GET",
  path: `${STACK}/logs`,
  summary: "List the runs whose log is kept",
  response: runList,
  refusals: ["forbidden"],
});

export const getRunLog = operation({
  id: "getRunLog",
  method: "GET",
  path: `${STACK}/logs/{run}`,
  summary: "Read a run's log, masked",
  query: z.object({ from: z.coerce.number().int().min(0).default(0).describe("The first line, counted from 0") }),
  response: logPage,
  refusals: ["forbidden"],
});
