import { expect, test } from "vitest";
import { branchWorld, onBranch } from "@/lib/approval/testing/branch";
import { giteaHosts } from "@/lib/approval/testing/hosts";
import { APPROVER, codeOf } from "@/lib/approval/testing/stacks";
import { World } from "@/lib/approval/testing/world";
import { missing } from "@/e2e/harness/programs";
import { git } from "@/lib/git/testing/origin";
import { Reporter } from "./reporter";
import { AUTO, monorepo, settled } from "./testing/pulls";
import { markerOf } from "./text";

const giteaHost = giteaHosts();
const saying = (words: string) => [expect.stringContaining(words)];

test("on the real Gitea, one comment and one status follow a change, through a restart and a lost database", async ({
  skip,
}) => {
  const reason = missing("gitea");
  if (reason) skip(reason);
  const world = await World.start(giteaHost, [settled("net")], { repository: { reportOnPullRequests: true } });
  const { gitea, repository } = world.host;
  const file = `${repository.path}/contents/terraform/prod/apps/net/main.tf`;
  const { sha } = await gitea.api<{ sha: string }>("GET", file);
  await gitea.api("PUT", file, { sha, content: btoa(codeOf(2)["main.tf"]!), new_branch: "resize" });
  const { head } = await gitea.api<any>("POST", `${repository.path}/pulls`, {
    head: "resize",
    base: "main",
    title: "Resize",
  });
  const told = async () => {
    await world.services.reporter.catchUp();
    const { statuses } = await gitea.api<any>("GET", `${repository.path}/commits/${head.sha}/status`);
    return [await world.host.comments(1), statuses.map(({ status, description }) => `${status} ${description}`)];
  };
  expect(await told()).toEqual([saying("Planned after the merge."), ["success 1 stack: planned after the merge"]]);

  await repository.merge(1, "squash");
  await world.reconcile();
  await world.loseDatabase();
  const planId = world.plan("net");
  const link = `**Waiting for review**. [Plan](http://127.0.0.1:3000/plans/${planId}): 0 to add, 1 to change, 0 to destroy.`;
  expect(await told()).toEqual([saying(link), ["pending 1 stack: waiting for review"]]);

  const approval = await world.approveAndMerge("net");
  await world.until("the apply", async () => (await world.approval(planId)).hasEnded);
  const applied = await told();
  expect(applied).toEqual([
    saying(`**Applied**. [Plan](http://127.0.0.1:3000/plans/${planId})`),
    ["success 1 stack: applied"],
  ]);
  await world.loseDatabase();
  expect(await told()).toEqual(applied);
  expect(await world.host.comments(approval.change.number)).toEqual([]);
});

test("a preview is told with its link and its approval, and the merge then applies it through a busy main", async () => {
  const spec = { branchPlanner: { enablePathScope: true } };
  const net = onBranch("net", { applied: codeOf(1), spec });
  const world = await monorepo([net], {}, branchWorld);
  const pull = world.open(world.size("net", 2));
  const previewOf = async () => (await world.change(pull)).stacks[0]?.preview?.plan;
  const { id } = await world.until("the preview", previewOf);
  const link = `[Preview](http://127.0.0.1:3000/plans/${id}): 0 to add, 1 to change, 0 to destroy.`;
  expect(await world.told(pull)).toEqual({ comments: saying(link), status: "success" });

  await world.services.early.give(APPROVER, id, {});
  expect((await world.told(pull)).comments).toEqual(saying("**Approved:** the merge applies it"));
  world.land(pull);
  await world.host.commit({ notes: "Unrelated" });
  await world.until("the apply", async () => (await world.states(pull)).includes("net applied"));
  const { comments, status } = await world.told(pull);
  expect([comments, status]).toEqual([saying("| code | **Applied**. [Plan]("), "success"]);
  expect(comments[0]).not.toMatch(/also holds|Overtaken/);
});

test("a failure is told with its masked error, which can't mention, close or command, and stays told", async () => {
  const world = await monorepo([settled("net", AUTO)]);
  const pull = world.open(world.size("net", 4));
  world.land(pull);
  await world.reconcile();
  const { comments, status } = await world.told(pull);
  expect([comments, status]).toEqual([saying("> Error: quota exceeded"), "failure"]);
  expect(comments[0]).not.toMatch(/hunter2|@ops|^\/close|^```$|!replan|fixes #1/m);

  const revert = world.open(world.size("net", 3));
  world.land(revert);
  await world.reconcile();
  expect(await world.told(pull)).toEqual({
    comments: saying("**Failed**, then overtaken by a later change"),
    status: "failure",
  });
  expect(await world.told(revert)).toEqual({
    comments: saying("This also holds an earlier change"),
    status: "success",
  });
});

test("a public repository is told no counts and no errors", async () => {
  const world = await monorepo([settled("net", AUTO), settled("dns")]);
  world.host.github.isPublic = true;
  const pull = world.open({ ...world.size("net", 4), ...world.size("dns", 2) });
  world.land(pull);
  await world.reconcile();
  const { comments } = await world.told(pull);
  expect(comments).toEqual(saying("2 stacks: 1 failed, 1 waiting for review"));
  expect(comments[0]).toContain(`/plans/${world.plan("dns")}).`);
  expect(comments[0]).not.toMatch(/quota|to change|terraform_data/);
});

test("a public repository of code alone learns of no stack, unless it may", async () => {
  const world = await monorepo([settled("net", { source: undefined })]);
  const { github } = world.host;
  // The stack's code comes from the repository on GitHub, and its manifest from one that is not ours.
  await world.restart(async () => {
    world.repository = {
      ...world.repository,
      aliases: ["https://git.demo.invalid/platform/infrastructure.git", world.host.bare],
    };
    world.config = { repositories: [{ url: world.host.bare, forge: "git" }] };
    await world.host.commit({ "apps/net/main.tf": codeOf(1)["main.tf"]! });
  });
  github.isPublic = true;
  const pull = world.open(world.size("net", 2));
  expect(await world.told(pull)).toEqual({ comments: [], status: "success" });
  expect(github.calls.findLast(({ method }) => method === "POST")?.body.description).toBe("No stack to report on");
  await world.restart(async () => (world.repository.publishPlanDetails = true));
  expect((await world.told(pull)).comments).toEqual(saying("prod/apps/net"));
});

test("nothing is written without news, and a pull request that leaves its stacks or is closed says so", async () => {
  const world = await monorepo([settled("net")]);
  const { github, pulls } = world.host;
  const [docs, code, closed] = [{ "README.md": "Text" }, world.size("net", 2), world.size("net", 3)].map((files) =>
    world.open(files),
  );
  expect(await world.told(docs!)).toEqual({ comments: [], status: "success" });

  await world.host.commit({ notes: "Unrelated" });
  await world.reconcile();
  await world.restart();
  await world.told(code!);
  expect(github.calls.filter(({ method }) => method !== "GET")).toHaveLength(5);
  const { charged } = github;
  await world.told(code!);
  expect(github.charged).toBe(charged);

  world.push("2-topic", "origin/2-topic", world.size("net", 1));
  Object.assign(pulls[closed! - 1]!, { state: "closed", updatedAt: new Date().toISOString() });
  expect((await world.told(code!)).comments).toEqual(saying("no stack to report on any more"));
  expect((await world.told(closed!)).comments).toEqual(saying("Closed without a merge"));

  world.push("2-topic", "origin/2-topic", { "README.md": "More" });
  Object.assign(pulls[closed! - 1]!, { state: "open", updatedAt: new Date().toISOString() });
  expect((await world.told(code!)).status).toBe("success");
  expect((await world.told(closed!)).comments).toEqual(saying("Planned after the merge"));
  expect(JSON.stringify(github.calls)).not.toContain("0 stacks");
});

test("a required check is met on our own pull requests, but not on another's onto the approvals branch", async () => {
  const world = await monorepo([settled("net")]);
  const { github } = world.host;
  await world.services.actions.take(APPROVER, world.ref("net"), "replan");
  expect(await world.told(1)).toEqual({ comments: [], status: "success" });

  world.push("countersign/approvals", "origin/main", { "approvals.yaml": "" });
  world.push("by-hand", "origin/countersign/approvals", { "approvals.yaml": "data: {}" });
  const { number } = github.add({ title: "Approve", body: "", branch: "by-hand", base: "countersign/approvals" });
  expect(await world.told(number)).toEqual({ comments: [], status: "failure" });
});

test("a required check is met in the merge queue, on a branch that is named like ours, and while a cluster is away", async () => {
  const world = await monorepo([settled("net")]);
  const { github } = world.host;
  world.push("countersign/docs", "origin/main", { "README.md": "More" });
  const pull = github.add({ title: "Docs", body: "", branch: "countersign/docs", base: "main" });
  github.enqueue(pull);
  expect(await world.told(pull.number)).toEqual({ comments: [], status: "success" });
  expect(github.groups().map((commit) => github.statuses.get(commit)?.get("countersign"))).toEqual(["success"]);

  await world.restartWith("prod", { isReadable: false });
  const later = world.open(world.size("net", 2));
  expect((await world.told(later)).status).toBeUndefined();
  world.passTime(120_000);
  expect(await world.told(later)).toEqual({ comments: [], status: "success" });
});

test("the first start takes old pull requests in turns, and one that is touched goes first", async () => {
  const world = await monorepo([settled("net")], { repository: { reportOnPullRequests: false } });
  const { pulls, github } = world.host;
  for (const files of [world.size("net", 2), world.size("net", 3), world.size("net", 4)]) world.open(files);
  for (const pull of pulls) pull.updatedAt = new Date(Date.now() - 86_400_000).toISOString();
  const fresh = world.open(world.size("net", 2));
  await world.restart(async () => (world.repository.reportOnPullRequests = true));
  expect((await world.told(fresh)).comments).toHaveLength(1);
  expect(github.calls.filter(({ method }) => method === "POST")).toHaveLength(4);

  const waiting = pulls.find(({ comments }) => comments.length === 0)!;
  waiting.updatedAt = new Date().toISOString();
  expect(await world.told(waiting.number)).toEqual({ comments: saying("prod/apps/net"), status: "success" });
});

test("a fork's pull request is followed through a force-push, past a stranger's comment with our marker", async () => {
  const world = await monorepo([settled("net"), settled("dns")]);
  const { github, origin } = world.host;
  const pull = github.add({ title: "@all /close !replan", body: "", branch: "main", base: "main" }, true);
  const forged = `${markerOf("http://127.0.0.1:3000")}\n<!-- ended -->\nApplied`;
  pull.authors[pull.comments.push(forged) - 1] = "stranger";
  for (const name of ["net", "dns"]) {
    world.push("fork", "origin/main", world.size(name, 2));
    Object.assign(pull, { head: git(origin.bare, "rev-parse", "fork"), updatedAt: new Date().toISOString() });
    git(origin.bare, "update-ref", "refs/pull/1/head", pull.head);
    git(origin.bare, "branch", "-D", "fork");
    const { comments, status } = await world.told(pull.number);
    expect([comments, status]).toEqual([[forged, expect.stringContaining(`prod/apps/${name}`)], "success"]);
    expect(comments[1]).toContain("1 stack: ");
  }
});

test("a missing right stops only its own write, and a comment whose answer was lost is not repeated", async () => {
  const world = await monorepo([settled("net")]);
  const { github, pulls } = world.host;
  github.intercept = ({ method, path, body }) => {
    if (path.includes("/statuses/")) return { status: 403, body: { message: "Resource not accessible" } };
    return method === "POST" && pulls[0]?.comments.push(body.body!) ? { status: 502 } : undefined;
  };
  const pull = world.open(world.size("net", 2));
  await world.told(pull);
  expect(await world.told(pull)).toEqual({ comments: saying("prod/apps/net"), status: undefined });
  expect(world.logged.join()).toContain("the forge refused a pull request's status");
});

test("two leaders at once write one comment, and a cluster that can't be read takes nothing out of it", async () => {
  const world = await monorepo([settled("net")]);
  const pull = world.open(world.size("net", 2));
  const other = new Reporter(world.services.reporter["deps"], world.services.changes);
  other.start();
  const [told] = await Promise.all([world.told(pull), other.catchUp()]);
  await other.stop();
  const comments = [...told.comments];
  expect(comments).toEqual(saying("prod/apps/net"));

  await world.restartWith("prod", { isReadable: false });
  expect((await world.told(pull)).comments).toEqual(comments);
});

test("it says nothing where it is turned off, nor on a change that ended long ago", async () => {
  const world = await monorepo([settled("net", AUTO)], { repository: { reportOnPullRequests: false } });
  const pull = world.open(world.size("net", 2));
  world.land(pull);
  await world.reconcile();
  await world.told(pull);
  expect(world.host.github.calls).toEqual([]);

  world.stepClock(2 * 3_600_000);
  await world.restart(async () => (world.repository.reportOnPullRequests = true));
  expect(await world.told(pull)).toEqual({ comments: [], status: undefined });
});
