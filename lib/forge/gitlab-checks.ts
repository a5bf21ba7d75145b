import { z } from "zod";
import type { Api } from "./api";
import { ifShown, refusal } from "./error";
import { checkOf, newestBy, STATUS_CONTEXT, type Check } from "./host";
import type { CommitStatus } from "./types";

const job = z.object({
  id: z.number().default(0),
  name: z.string(),
  ref: z.string().nullish(),
  status: z.string(),
  allow_failure: z.boolean().default(false),
  pipeline_id: z.number().nullish(),
});
/** GitLab makes a pipeline with the source `external` for a status that has none to join. */
const pipeline = z.object({
  id: z.number(),
  sha: z.string().optional(),
  ref: z.string(),
  status: z.string(),
  source: z.string().optional(),
});
type Pipeline = z.output<typeof pipeline>;

/** These run on a commit that merges the head into its base. */
const isOfResult = ({ ref }: Pipeline): boolean => /^refs\/merge-requests\/\d+\/(merge|train)$/.test(ref);
export const isOfCi = ({ source }: Pipeline): boolean => source !== "external";

export const pipelinesOf = (api: Api, number: number): Promise<Pipeline[]> =>
  api.list(z.array(pipeline), `/merge_requests/${number}/pipelines`);

/** A pipeline's failed jobs stay with the commit, beside those of a newer pipeline. */
const jobsOf = (api: Api, commit: string): Promise<z.output<typeof job>[]> =>
  api.list(z.array(job), `/repository/commits/${commit}/statuses`);

function jobCheck({ name, status, allow_failure }: z.output<typeof job>): Check {
  return checkOf(name, allow_failure && ["failed", "canceled", "manual"].includes(status) ? "skipped" : status);
}

export const statusesOf = async (api: Api, commit: string): Promise<Check[]> =>
  (await jobsOf(api, commit)).map(jobCheck);

/** The list has the pipelines of earlier heads too. A train's is for the train to judge. */
function currentPipelines(all: Pipeline[], head: string): Pipeline[] {
  const own = all.filter((one) => (isOfResult(one) ? !one.ref.endsWith("/train") : (one.sha ?? head) === head));
  const newest = newestBy(own, (one) => [one.ref.replace(/\/(head|merge)$/, ""), isOfCi(one)]);
  // A branch's pipeline is often cancelled for the merge request's.
  return newest.filter(({ id, status }) => status !== "canceled" || !newest.some((one) => one.id > id && isOfCi(one)));
}

/** A commit's statuses leave out downstream pipelines and those of the merged result, so pipelines count too. */
export async function checksOf(api: Api, number: number, head: string): Promise<Check[]> {
  const [jobs, pipelines] = [await jobsOf(api, head), await pipelinesOf(api, number)];
  const current = currentPipelines(pipelines, head);
  const replaced = new Set(pipelines.filter((one) => !current.includes(one)).map(({ id }) => id));
  const counted = jobs.filter((one) => !replaced.has(one.pipeline_id ?? NaN));
  const found = newestBy(counted, ({ name, ref }) => [name, ref]).map(jobCheck);

  // An external pipeline is no more than its statuses.
  for (const { id, status } of current.filter(isOfCi)) {
    // Our own status joins a pipeline, and colours it.
    const heldByUs = jobs.some(
      (own) => own.name === STATUS_CONTEXT && own.pipeline_id === id && own.status !== "success",
    );
    if (heldByUs) found.push(...(await api.list(z.array(job), `/pipelines/${id}/bridges`)).map(jobCheck));
    else found.push(checkOf(`pipeline ${id}`, status));
  }
  return found;
}

/** Whether anything but us reports on the project's commits, going by its latest pipelines. */
async function hasOtherCi(api: Api): Promise<boolean> {
  const latest = await api.get(z.array(pipeline), "/pipelines?per_page=5");
  if (latest.some(isOfCi)) return true;
  for (const { sha } of latest) {
    if (sha && (await jobsOf(api, sha)).some(({ name }) => name !== STATUS_CONTEXT)) return true;
  }
  return false;
}

/** A status makes its commit's pipeline the merge request's, and so can pass for a CI that has failed or not run. */
async function wouldPassForCi(api: Api, commit: string, { headOf, isProposal }: CommitStatus): Promise<boolean> {
  if (headOf === undefined) return false;
  const pipelines = await pipelinesOf(api, headOf);
  if (pipelines.some(isOfResult)) return true;
  // We wait for the checks of our own, and the approvals branch has no CI.
  if (isProposal || currentPipelines(pipelines, commit).some(({ status }) => status !== "skipped")) return false;
  const project = await api.get(z.object({ only_allow_merge_if_pipeline_succeeds: z.boolean().catch(false) }), "");
  return project.only_allow_merge_if_pipeline_succeeds && hasOtherCi(api);
}

const externalChecks = z.array(z.object({ id: z.number(), name: z.string(), status: z.string() }));
const ANSWERS = { pending: "pending", success: "passed", failure: "failed" };

/** An external status check is the only kind that GitLab can require by its name. It takes Ultimate. */
async function answerExternalCheck(api: Api, sha: string, { headOf, state }: CommitStatus): Promise<void> {
  if (headOf === undefined) return;
  const checks = await ifShown(api.list(externalChecks, `/merge_requests/${headOf}/status_checks`), 401);
  const ours = checks?.find(({ name }) => name.toLowerCase() === STATUS_CONTEXT);
  if (!ours || ours.status === ANSWERS[state]) return;
  const answer = { sha, external_status_check_id: ours.id, status: ANSWERS[state] };
  // 409: the commit is not the head. 400: before 16.5 it can't be pending.
  await api.write("POST", `/merge_requests/${headOf}/status_check_responses`, answer).catch((error: unknown) => {
    refusal(error, 400, 409);
  });
}

export async function setStatus(api: Api, commit: string, status: CommitStatus): Promise<void> {
  await answerExternalCheck(api, commit, status);
  if (await wouldPassForCi(api, commit, status)) return;
  const { state, description, url } = status;
  const body = { state: state === "failure" ? "failed" : state, name: STATUS_CONTEXT, description, target_url: url };
  try {
    await api.write("POST", `/statuses/${encodeURIComponent(commit)}`, body);
  } catch (error) {
    // GitLab refuses to go from pending to pending.
    if (!/Cannot transition status/.test(refusal(error, 400))) throw error;
  }
}
