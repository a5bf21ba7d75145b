import { z } from "zod";
import { numberedPage, type NumberedPage, pageNumber, placeQuery } from "@/lib/stack/filter";
import type { StackRef } from "@/lib/stack/ref";
import { RANGE_IDS } from "./history";
import { CHECK_IDS, type CheckId, type Findings, type Principle, PRINCIPLES, type Result, resultsOf } from "./model";
import type { RunsPerDay } from "./runs";

export const scoreQuery = placeQuery.extend({
  miss: z.enum(CHECK_IDS).optional(),
  sort: z.enum(["runs", "name"]).optional(),
  range: z.enum(RANGE_IDS).optional(),
  page: pageNumber,
});
export type ScoreQuery = z.output<typeof scoreQuery>;

export interface Score extends StackRef {
  kind: "Terraform" | "Workspace";
  findings: Findings;
  /** Null for a workspace, whose runs the cluster doesn't schedule. */
  runs: RunsPerDay | null;
}

export interface ScoreSummary {
  count: number;
  principles: Record<Principle, Record<Result, number>>;
  /** The commonest first. */
  misses: { check: CheckId; count: number }[];
  runs: { usual: number; now: number };
  page: NumberedPage<Score>;
  /** How many of `page.total` are workspaces. */
  listedWorkspaces: number;
}

/** `miss` narrows the page only, so that the totals stay in view. By default the most misses come first. */
export function summarize(scores: Score[], { miss, sort, page }: ScoreQuery): ScoreSummary {
  const tally = (): Record<Result, number> => ({ met: 0, missed: 0, unknown: 0 });
  const principles = { declarative: tally(), versioned: tally(), pulled: tally(), reconciled: tally() };
  const counts = new Map<CheckId, number>();
  const runs = { usual: 0, now: 0 };
  const weights = new Map<Score, number>();
  for (const score of scores) {
    const results = resultsOf(score.findings);
    for (const principle of PRINCIPLES) principles[principle][results[principle]]++;
    const misses = CHECK_IDS.filter((check) => score.findings[check]?.result === "missed");
    for (const check of misses) counts.set(check, (counts.get(check) ?? 0) + 1);
    runs.usual += score.runs?.usual ?? 0;
    runs.now += score.runs?.now ?? 0;
    const weight = sort === "runs" ? (score.runs?.now ?? -1) : misses.length;
    if (miss === undefined || misses.includes(miss)) weights.set(score, weight);
  }
  const listed = [...weights].sort(([, a], [, b]) => (sort === "name" ? 0 : b - a)).map(([score]) => score);
  return {
    count: scores.length,
    principles,
    misses: [...counts].map(([check, count]) => ({ check, count })).sort((a, b) => b.count - a.count),
    runs,
    page: numberedPage(listed, page),
    listedWorkspaces: listed.filter(({ kind }) => kind === "Workspace").length,
  };
}
