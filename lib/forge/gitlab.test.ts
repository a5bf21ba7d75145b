import { expect, test } from "vitest";
import { GitLabStandIn } from "./testing/gitlab";
import { approvalOn, pushApproval } from "./testing/scene";

const setUp = () => approvalOn(new GitLabStandIn());

test("no body or comment runs a quick action", async () => {
  const host = new GitLabStandIn();
  const { forge, request } = await pushApproval(await host.start());
  const body = "/merge\n\n````\n```\n/approve\n````\r\n/close";
  const { number } = await forge.open({ ...request, body });
  await forge.update(number, { title: "Again", body });
  await forge.close(number, body);
  expect(host.pulls[0]?.comments).toHaveLength(1);
  expect(host.quickActions).toEqual([]);
});

test("each ref's newest pipeline counts, and jobs that may fail don't", async () => {
  const { host, merge } = await setUp();
  const result = (id: number, status: string) => ({ id, ref: "refs/merge-requests/1/merge", status });
  host.jobs = ["failed", "manual"].map((status) => ({ name: status, status, allow_failure: true }));
  host.pipelines = [{ id: 3, ref: "countersign/a", status: "success" }, result(2, "failed")];
  expect(await merge()).toMatchObject({ why: "Checks failed: pipeline 2." });
  host.pipelines.unshift(result(4, "running"));
  expect(await merge()).toMatchObject({ why: "Checks pending: pipeline 4." });
  host.pipelines.unshift(result(5, "success"));
  expect(await merge()).toEqual({ state: "merged" });
});

test("the jobs of a replaced pipeline, and the pipelines of an earlier head, don't count", async () => {
  const { host, head, merge } = await setUp();
  const [onBranch, onRequest] = [
    { sha: head, ref: "countersign/a" },
    { sha: head, ref: "refs/merge-requests/1/head" },
  ];
  host.pipelines = [
    { id: 4, ...onRequest, status: "failed" },
    { id: 3, ...onRequest, status: "failed" },
    { id: 2, ...onBranch, status: "canceled" },
    { id: 1, ref: "countersign/before", sha: "0".repeat(40), status: "failed" },
  ];
  host.jobs = [
    { id: 2, pipeline_id: 2, name: "build", status: "canceled" },
    { id: 3, pipeline_id: 3, name: "lint", status: "failed" },
    { id: 4, pipeline_id: 4, name: "test", status: "failed" },
  ];
  expect(await merge()).toMatchObject({ why: "Checks failed: test, pipeline 4." });
  host.pipelines.unshift({ id: 5, ...onRequest, status: "success" });
  host.jobs.unshift({ id: 5, pipeline_id: 5, name: "test", status: "success" });
  expect(await merge()).toEqual({ state: "merged" });
});

const FILLER = {
  state: "success",
  description: "No stack",
  url: "https://countersign.example.com",
  headOf: 1,
} as const;

test("an external status check of our name is answered, also beside a merged result's pipeline", async () => {
  const { host, forge, head } = await setUp();
  host.pipelines = [{ id: 1, ref: "refs/merge-requests/1/merge", status: "running" }];
  host.statusChecks = ["Compliance", "Countersign"].map((name, id) => ({ id, name, status: "pending" }));
  await forge.fillStatus(head, FILLER);
  expect(host.statusChecks.map(({ status }) => status)).toEqual(["pending", "passed"]);
  await forge.setStatus(head, { ...FILLER, state: "failure" });
  expect(host.statusChecks.map(({ status }) => status)).toEqual(["pending", "failed"]);
});

test.each([
  { source: "external", pipeline: null, isProposal: false, status: "success" },
  { source: "push", pipeline: "running", isProposal: false, status: "success" },
  { source: "push", pipeline: null, isProposal: true, status: "success" },
  { source: "push", pipeline: null, isProposal: false, status: undefined },
  { source: "push", pipeline: "skipped", isProposal: false, status: undefined },
])(
  "where pipelines must succeed, a status doesn't pass for others' CI: %j",
  async ({ source, pipeline, isProposal, status }) => {
    const { host, project, forge, head } = await setUp();
    host.settings = { only_allow_merge_if_pipeline_succeeds: true };
    host.latestPipelines = [{ id: 1, sha: host.origin.first, ref: "main", status: "success", source }];
    host.pipelines = pipeline ? [{ id: 2, sha: head, ref: "topic", status: pipeline }] : [];
    await forge.fillStatus(head, { ...FILLER, isProposal });
    expect(await project.statusOf(head, "countersign")).toBe(status);
  },
);

test("a pipeline that our own status keeps running is judged by its other jobs", async () => {
  const { host, forge, head, merge } = await setUp();
  await forge.setStatus(head, { state: "pending", description: "Waiting", url: "https://countersign.example.com" });
  host.pipelines = [{ id: 1, ref: "countersign/a", status: "running" }];
  host.bridges = [{ name: "downstream", status: "running" }];
  expect(await merge()).toMatchObject({ why: "Checks pending: downstream." });
  host.bridges = [{ name: "downstream", status: "success" }];
  expect(await merge()).toEqual({ state: "merged" });
});

test("a status never takes the place of a merged result's pipeline", async () => {
  const { host, project, forge, head } = await setUp();
  const status = {
    state: "success",
    description: "Previewed",
    url: "https://countersign.example.com",
    headOf: 1,
  } as const;
  host.pipelines = [{ id: 1, ref: "refs/merge-requests/1/merge", status: "failed" }];
  await forge.setStatus(head, status);
  expect(await project.statusOf(head, "countersign")).toBeUndefined();
  host.pipelines = [{ id: 1, ref: "refs/merge-requests/1/head", status: "failed" }];
  await forge.setStatus(head, status);
  expect(await project.statusOf(head, "countersign")).toBe("success");
});

test("says when a rebase is needed, and when the role may not merge", async () => {
  const { host, merge } = await setUp();
  host.mergeStatus = "need_rebase";
  expect(await merge()).toMatchObject({ state: "waiting", outdated: true });
  host.mergeStatus = "mergeable";
  host.intercept = ({ method }) =>
    method === "PUT" ? { status: 401, body: { message: "401 Unauthorized" } } : undefined;
  expect(await merge()).toEqual({ state: "waiting", why: "The token's role may not merge into this branch." });
});
