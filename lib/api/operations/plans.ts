import { z } from "zod";
import { MAX_QUERY_LENGTH } from "@/lib/plan/review/filters";
import { MAX_UNFOLDED, readSpans } from "@/lib/plan/review/spans";
import { changeCause, planCauses } from "@/lib/review/cause-schema";
import { plan } from "@/lib/review/schema";
import { operation } from "../operation";
import { forPages, text } from "@/lib/schema";

export const getPlan = operation({
  id: "getPlan",
  method: "GET",
  path: "/plans/{id}",
  summary: "Read a plan, masked",
  response: plan,
});

export const downloadPlan = operation({
  id: "downloadPlan",
  method: "GET",
  path: "/plans/{id}/download",
  summary: "Download a plan's masked text, or its masked JSON",
  query: z.object({
    form: z.enum(["reviewed"]).optional().describe("`reviewed` gives a guarded plan's JSON, even if it has a text"),
  }),
  response: ["text/plain"],
});

export const getPlanMarkdown = operation({
  id: "getPlanMarkdown",
  method: "GET",
  path: "/plans/{id}/markdown",
  summary: "Read a plan as Markdown that fits into a comment",
  response: z.object({ markdown: text }),
});

export const getPlanCauses = operation({
  id: "getPlanCauses",
  method: "GET",
  path: "/plans/{id}/causes",
  summary: "Read what caused a plan's deletions and replacements, and the commits to its manifest",
  response: planCauses,
});

export const getChangeCause = operation({
  id: "getChangeCause",
  method: "GET",
  path: "/plans/{id}/causes/change",
  summary: "Read where one change is written, and what caused it",
  query: z.object({ change: z.string().describe("Its address") }),
  response: changeCause,
});

const OF_THE_PLAN_PAGE = { method: "GET", response: forPages, audience: "pages" } as const;
const against = z.string().optional();

const unfold = z
  .string()
  .default("")
  .transform((given, context) => {
    const spans = readSpans(given);
    if (!spans) context.addIssue(`Give ranges such as 10-20,40-45, of at most ${MAX_UNFOLDED} lines in all.`);
    return spans ?? z.NEVER;
  });

export const getChangeLines = operation({
  ...OF_THE_PLAN_PAGE,
  id: "getChangeLines",
  path: "/plans/{id}/lines",
  summary: "Read the printed lines of one change",
  query: z.object({ change: z.string(), unfold, against }),
});

export const listPlanEntries = operation({
  ...OF_THE_PLAN_PAGE,
  id: "listPlanEntries",
  path: "/plans/{id}/entries",
  summary: "List the headings of all of a plan's changes",
  query: z.object({ against, since: z.string().optional() }),
});

export const searchPlan = operation({
  ...OF_THE_PLAN_PAGE,
  id: "searchPlan",
  path: "/plans/{id}/search",
  summary: "Search a plan's printed lines, or its text",
  query: z.object({ q: z.string().max(MAX_QUERY_LENGTH), against, in: z.enum(["text"]).optional() }),
});

export const getPlanText = operation({
  ...OF_THE_PLAN_PAGE,
  id: "getPlanText",
  path: "/plans/{id}/text",
  summary: "Read a page of a plan's text",
  query: z.object({
    from: z.coerce.number().int().min(1).default(1),
    count: z.coerce.number().int().min(1).max(5000).default(1000),
  }),
});

export const getPlanCode = operation({
  ...OF_THE_PLAN_PAGE,
  id: "getPlanCode",
  path: "/plans/{id}/code",
  summary: "Read the commits that led to a plan",
});
