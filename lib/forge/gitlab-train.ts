import { z } from "zod";
import type { Api } from "./api";
import { refusal } from "./error";
import { isOfCi, pipelinesOf } from "./gitlab-checks";
import type { Queue } from "./host";
import type { PullDetails } from "./types";

const flag = z.boolean().catch(false);
/** Trains stay ticked when merged results pipelines, which they need, are turned off. */
export const usesTrains = z
  .object({ merge_trains_enabled: flag, merge_pipelines_enabled: z.boolean().catch(true) })
  .transform((project) => project.merge_trains_enabled && project.merge_pipelines_enabled);

const cars = z.array(z.object({ target_branch: z.string(), merge_request: z.object({ iid: z.number() }) }));

interface Candidate extends PullDetails {
  squash: boolean | undefined;
  /** GitLab is merging it. */
  isLocked: boolean;
  /** Why GitLab would not merge it now. */
  obstacle: string | null;
}

/** Trains are set for the whole project, and the plain merge goes past them. */
export async function mergeTrainOf(api: Api, request: Candidate, mayLackCi: boolean): Promise<Queue | null> {
  const { number, head, base, squash, isLocked, obstacle } = request;
  if (!(await api.get(usesTrains, ""))) return null;
  const active = await api.list(cars, "/merge_trains", { scope: "active", sort: "asc" });
  const train = active.filter((car) => car.target_branch === base).map((car) => car.merge_request.iid);
  // A train drops whatever it can make no pipeline for, so a branch with no CI never has one.
  if (mayLackCi && train.length === 0 && !(await pipelinesOf(api, number)).some(isOfCi)) return null;

  const ask = (path: string, body: object): Promise<string | null> =>
    api.write("POST", path, body).then(
      () => null,
      (error: unknown) => refusal(error, 400, 401, 403, 405, 406, 409, 422),
    );
  const position = isLocked ? 1 : train.indexOf(number) + 1;
  return {
    name: "merge train",
    place: position > 0 ? { position } : null,
    join: async () => obstacle ?? ask(`/merge_trains/merge_requests/${number}`, { sha: head, squash }),
    leave: () => ask(`/merge_requests/${number}/cancel_merge_when_pipeline_succeeds`, {}),
  };
}
