import { z } from "zod";
import type { Api } from "./api";
import { ifShown } from "./error";
import { checkOf, newestBy, type Check } from "./host";

// A commit keeps every run that it ever had. `filter=latest` drops an older one only within its own suite, and each
// event that starts a workflow makes another suite.

const id = z.number().default(0);
const app = z.object({ slug: z.string().optional() }).nullish();
const conclusion = z.string().nullable();

const checkRuns = z
  .object({
    check_runs: z.array(z.object({ id, name: z.string(), conclusion, app, check_suite: z.object({ id }).nullish() })),
  })
  .transform((reply) => reply.check_runs);

/** Other apps get a suite for every push, and may never start it. */
const actionsSuites = z
  .object({ check_suites: z.array(z.object({ id, conclusion, app })) })
  .transform((reply) => reply.check_suites.filter((suite) => suite.app?.slug === "github-actions"));

const workflowRun = z.object({ id, workflow_id: id, check_suite_id: id, event: z.string(), conclusion });
const workflowRuns = z.object({ workflow_runs: z.array(workflowRun) }).transform((reply) => reply.workflow_runs);
type WorkflowRun = z.output<typeof workflowRun>;

/** A concurrency group lets one event's run cancel another's. */
const replaces = (newer: WorkflowRun, older: WorkflowRun): boolean =>
  newer.id > older.id &&
  newer.workflow_id === older.workflow_id &&
  (newer.event === older.event || older.conclusion === "cancelled");

/** The newest run of each check of a commit, and the workflows that have no runs to speak for them. */
export async function newestRuns(api: Api, commit: string): Promise<Check[]> {
  const runs = await api.list(checkRuns, `/commits/${commit}/check-runs`);
  const suites = await api.list(actionsSuites, `/commits/${commit}/check-suites`);
  // Only these tell a workflow's second run from another workflow with a job of the same name. They take another right.
  const listed = suites.length > 1 ? await ifShown(api.list(workflowRuns, "/actions/runs", { head_sha: commit })) : [];
  const workflows = new Map((listed ?? []).map((run) => [run.check_suite_id, run]));
  const isReplaced = (suite: number): boolean => {
    const run = workflows.get(suite);
    if (run) return [...workflows.values()].some((other) => replaces(other, run));
    // Its jobs' names needn't come again: a matrix that never started keeps its `${{ }}`.
    const wasCancelled = suites.some((one) => one.id === suite && one.conclusion === "cancelled");
    return wasCancelled && suites.some((other) => other.id > suite);
  };

  const suiteOf = (run: (typeof runs)[number]): number => run.check_suite?.id ?? 0;
  const current = newestBy(
    runs.filter((run) => !isReplaced(suiteOf(run))),
    (run) => [run.app?.slug, workflows.get(suiteOf(run))?.id, run.name],
  );
  // A suite is there before its jobs are. Once it has ended, its jobs count, if it came to have any.
  const started = new Set(runs.map(suiteOf));
  const jobless = suites.filter(
    (suite) => !isReplaced(suite.id) && (suite.conclusion === null || !started.has(suite.id)),
  );
  return [
    ...current.map((run) => checkOf(run.name, run.conclusion)),
    ...jobless.map((suite) => checkOf("GitHub Actions", suite.conclusion)),
  ];
}
