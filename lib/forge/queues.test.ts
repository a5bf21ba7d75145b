import { describe, expect, test, vi } from "vitest";
import { addFile } from "@/lib/git/testing/origin";
import { openForge } from "./open";
import { GitHubStandIn } from "./testing/github";
import { GitLabStandIn } from "./testing/gitlab";
import { approvalOn, stopTheClock } from "./testing/scene";
import type { StandIn } from "./testing/stand-in";

async function queued<Host extends StandIn>(standIn: Host) {
  const scene = await approvalOn(Object.assign(standIn, { hasQueue: true }));
  stopTheClock();
  async function whyAfter(seconds: number) {
    vi.advanceTimersByTime(seconds * 1000);
    const result = await scene.merge();
    return result.state === "waiting" ? result.why : result.state;
  }
  return { ...scene, whyAfter };
}

describe.each([
  { name: "merge queue", make: (): StandIn => new GitHubStandIn() },
  { name: "merge train", make: (): StandIn => new GitLabStandIn() },
])("a $name", ({ name, make }) => {
  test("is joined once the checks have passed, and followed to the merge, also after a restart", async () => {
    const { host, project, head, number, whyAfter, read } = await queued(make());
    await project.report(head, "tests", "pending");
    expect([await whyAfter(0), host.queue]).toEqual(["Checks pending: tests.", []]);
    await project.report(head, "tests", "success");
    expect([await whyAfter(0), await whyAfter(30)]).toEqual([
      `It is in the ${name}.`,
      `It is number 1 in the ${name}.`,
    ]);
    const restarted = openForge(project.config, project.repository);
    expect(await restarted.mergeIfGreen(number, head)).toMatchObject({ why: `It is number 1 in the ${name}.` });
    expect([host.queue, (await read()).state]).toEqual([[1], "open"]);
    host.advanceQueue();
    expect(await whyAfter(0)).toBe("merged");
  });

  test("is left before the pull request is closed, which happens even if leaving fails", async () => {
    const { host, forge, number, whyAfter } = await queued(make());
    await whyAfter(0);
    await forge.leaveQueue(number);
    expect([host.queue, host.pulls[0]?.state]).toEqual([[], "open"]);
    expect(await whyAfter(0)).toBe(`It is in the ${name}.`);

    const seen: string[] = [];
    host.intercept = ({ method, path, body }) => {
      const isLeaving = /cancel_merge|dequeue/.test(path + body.query);
      if (isLeaving || (method !== "GET" && !path.endsWith("graphql"))) seen.push(isLeaving ? "leave" : method);
      return isLeaving ? { status: 502 } : undefined;
    };
    await forge.close(number, "Withdrawn.");
    expect([seen[0], host.queue, host.pulls[0]?.state]).toEqual(["leave", [], "closed"]);
  });

  test("that drops it gets it again after a pause, three times in all, and anew with a new commit", async () => {
    const { host, forge, project, head, request, number, whyAfter } = await queued(make());
    await whyAfter(0);
    for (let again = 0; again < 2; again++) {
      host.dequeue(1);
      expect([await whyAfter(30), await whyAfter(270)]).toEqual(Array(2).fill(expect.stringContaining("again after")));
      expect([await whyAfter(30), host.queue]).toEqual([`It is in the ${name}.`, [1]]);
    }
    host.dequeue(1);
    expect([await whyAfter(3600), host.queue]).toEqual([expect.stringContaining("dropped it 3 times"), []]);
    const next = await addFile(project.repository, head, "more.yaml");
    await project.repository.push(next, request.branch, head);
    await forge.mergeIfGreen(number, next);
    expect([host.queue, host.pulls[0]?.state]).toEqual([[1], "open"]);
  });

  test("is neither joined nor passed while a review is missing, or while it can't be read", async () => {
    const { host, whyAfter } = await queued(make());
    host.needsReview = true;
    expect(await whyAfter(0)).toMatch(/can't join.*approv/);
    host.needsReview = false;
    host.intercept = ({ path }) => (/graphql|merge_trains/.test(path) ? { status: 502 } : undefined);
    await expect(whyAfter(0)).rejects.toMatchObject({ code: "forge", status: 502 });
    expect([host.queue, host.pulls[0]?.state]).toEqual([[], "open"]);
  });
});

test("GitHub: the queue is not bypassed, needs no rebuild, and its commit gets our status", async () => {
  const { host, project, head, number } = await queued(new GitHubStandIn());
  const forge = openForge({ ...project.config, bypassProtection: true }, project.repository);
  host.mergeableState = "blocked";
  expect(await forge.mergeIfGreen(number, head)).toMatchObject({ why: expect.stringContaining('"ci" is expected') });
  host.mergeableState = "behind";
  expect(await forge.mergeIfGreen(number, head)).toEqual({ state: "waiting", why: "It is in the merge queue." });
  vi.advanceTimersByTime(30_000);
  await forge.mergeIfGreen(number, head);
  const [group = ""] = await forge.mergeGroups();
  expect([await project.statusOf(group, "countersign"), host.pulls[0]?.state]).toEqual(["success", "open"]);
});

test("GitHub: polls of one that is queued, or blocked, ask GraphQL only now and then", async () => {
  const { host, whyAfter } = await queued(new GitHubStandIn());
  const asked = () => host.calls.filter(({ path }) => path === "/api/graphql").length;
  for (let poll = 0; poll < 3; poll++) await whyAfter(5);
  expect(asked()).toBe(2);
  Object.assign(host, { hasQueue: false, needsReview: true });
  for (let poll = 0; poll < 3; poll++) expect(await whyAfter(5)).toMatch(/wants a review/);
  expect(asked()).toBe(3);
});

test("GitHub: a server that knows no queues merges, and no other error of GraphQL passes for that", async () => {
  const { host, merge } = await approvalOn(new GitHubStandIn());
  let error: object = { type: "RATE_LIMITED", message: "API rate limit exceeded" };
  host.intercept = ({ path }) => {
    if (path.endsWith("/infra/branches/main")) return { status: 200, body: { protection: { enabled: true } } };
    return path === "/api/graphql" ? { status: 200, body: { errors: [error] } } : undefined;
  };
  await expect(merge()).rejects.toThrow("rate limit exceeded");
  error = { type: "NOT_FOUND", message: "Could not resolve to a PullRequest" };
  await expect(merge()).rejects.toThrow("Could not resolve");
  error = { message: "Field 'isMergeQueueEnabled' doesn't exist on type 'PullRequest'" };
  expect(await merge()).toEqual({ state: "merged" });
});

test.each([
  ["external", "merged"],
  ["merge_request_event", "open"],
])("GitLab: on the approvals branch, with a pipeline from %s, it is %s at once", async (source, state) => {
  const { host, forge, head, number } = await queued(new GitLabStandIn());
  host.pipelines = [{ id: 1, ref: "countersign/a", status: "success", source }];
  await forge.mergeIfGreen(number, head, { atOnce: true });
  expect([host.pulls[0]?.state, host.queue]).toEqual([state, state === "open" ? [1] : []]);
});
