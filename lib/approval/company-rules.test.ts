import { expect, test } from "vitest";
import { APP, installApp } from "@/lib/forge/testing/app";
import { git } from "@/lib/git/testing/origin";
import { branchesOf, gitHubStandIn } from "./testing/hosts";
import { APPROVER, stack } from "./testing/stacks";
import { problemOf, valueOf, World } from "./testing/world";

const AUTO_MERGE = { repository: { delivery: "auto-merge" } } as const;

/** Changes the stack's manifest, so that an open approval's branch must be built again. */
async function touchManifest(world: World<Awaited<ReturnType<typeof gitHubStandIn>>>, branch: string) {
  const path = git(world.host.bare, "diff", "--name-only", `main...${branch}`).split("\n")[0]!;
  await world.host.commit({ [path]: `# Touched\n${git(world.host.bare, "show", `main:${path}`)}\n` });
}

test("a push that a passing fault rejects is tried again, for an approval and for its release", async () => {
  const world = await World.start(gitHubStandIn, [stack("app")], AUTO_MERGE);
  const failing = (fails: boolean) =>
    world.host.origin.hook("pre-receive", fails ? "echo 'Internal Server Error' >&2; exit 1" : "exit 0");
  failing(true);
  const { planId } = await world.approve("app");
  expect(await world.approval(planId)).toMatchObject({
    state: "open",
    change: { note: expect.stringMatching(/^Countersign will try again: [^]*Internal Server Error/) },
  });
  failing(false);
  await world.followUntil("the merge", async () => (await world.approval(planId)).state === "merged");

  failing(true);
  await world.followUntil("the release's push", async () => {
    await world.reconcile();
    return (await world.approval(planId)).release.state === "proposed";
  });
  failing(false);
  expect((await world.released(planId)).state).toBe("applied");
});

test("an App's approval leaves the queue for a rebuild and a withdrawal, and the next one goes through", async () => {
  const appHost: typeof gitHubStandIn = async (files) => {
    const host = await gitHubStandIn(files);
    installApp(Object.assign(host.github, { hasQueue: true }));
    return { ...host, config: { ...host.config, token: undefined, app: APP } };
  };
  const world = await World.start(appHost, [stack("app")], AUTO_MERGE);
  const { github, pulls, bare } = world.host;
  const { planId, branch } = await world.approve("app");
  expect([github.queue, (await world.approval(planId)).change.note]).toEqual([[1], "It is in the merge queue."]);
  expect(git(bare, "cat-file", "commit", branch)).toContain("gpgsig");

  await touchManifest(world, branch);
  await world.follow();
  expect([github.queue, git(bare, "rev-parse", `${branch}^`)]).toEqual([[1], git(bare, "rev-parse", "main")]);

  valueOf(await world.services.decisions.withdraw(APPROVER, planId, "Not today"));
  expect([github.queue, pulls[0]?.state, await branchesOf(world.host)]).toEqual([[], "closed", ["main"]]);

  await world.approve("app");
  github.advanceQueue();
  await world.followUntil("the merge", async () => (await world.approval(planId)).state === "merged");
});

test("an approval that waits its turn to be rebuilt leaves the queue, which would merge it as it was", async () => {
  const names = ["a", "b"];
  const stacks = ["prod", "staging"].flatMap((cluster) => names.map((name) => stack(name, { cluster, inBase: true })));
  const world = await World.start(gitHubStandIn, stacks, AUTO_MERGE);
  const github = Object.assign(world.host.github, { hasQueue: true });
  const [{ branch }] = [await world.approve("a"), await world.approve("b")];
  expect(github.queue).toEqual([1, 2]);
  await touchManifest(world, branch);
  await world.follow();
  expect(github.queue).toHaveLength(1);
});

test("an approval whose rules can't be checked leaves the queue", async () => {
  const config = { rules: [{ name: "any" }] };
  const world = await World.start(gitHubStandIn, [stack("app")], { ...AUTO_MERGE, config });
  const github = Object.assign(world.host.github, { hasQueue: true });
  await world.approve("app");
  expect(github.queue).toEqual([1]);
  await world.restartWith("prod", { isReadable: false });
  await world.follow();
  expect([github.queue, github.pulls[0]?.state]).toEqual([[], "open"]);
});

test("under rules for names and messages, and against force pushes, an approval is rebuilt on a new branch", async () => {
  const world = await World.start(gitHubStandIn, [stack("app")]);
  const { origin, pulls } = world.host;
  origin.hook(
    "update",
    `case "$1 $3" in refs/heads/main*|*" ${"0".repeat(40)}") exit 0;; refs/heads/chore/*) ;; *) echo Bad name >&2; exit 1;; esac
git log -1 --format=%s "$3" | grep -q '^chore: ' && [ "$2" = ${"0".repeat(40)} ]`,
  );
  expect(problemOf(await world.give("app")).detail).toMatch(/declined[^]*doctor[^]*Bad name/);

  Object.assign(world.repository, { branchPrefix: "chore/", commitPrefix: "chore: " });
  await world.restart();
  const { planId, branch } = await world.approve("app");
  await touchManifest(world, branch);
  await world.follow();
  const { state, change } = await world.approval(planId);
  expect([state, change.number, await branchesOf(world.host)]).toEqual(["open", 2, [change.branch, "main"]]);
  expect(pulls).toMatchObject([
    { state: "closed", comments: [expect.stringContaining("goes on in a new one")] },
    { state: "open", title: expect.stringMatching(/^chore: Approve /) },
  ]);
});

test.for<[string, string, "open" | "merged" | null, string]>([
  ["a squash that names the pull request", "Ship it (#1)", null, "merged"],
  ["a squash with the pull request's title", "TITLE", null, "merged"],
  ["a squash that is marked as merged when we would close it", "Ship it", "merged", "merged"],
  ["a squash whose merge is still under way", "Ship it", "open", "merged"],
  ["someone else's commit", "Ship it (#12)", null, "closed"],
])("%s, on the base while the forge has ours open, is entered truly", async ([, message, afterClosing, kind]) => {
  const world = await World.start(gitHubStandIn, [stack("app")]);
  const { bare, github, pulls } = world.host;
  const { planId, branch } = await world.approve("app");
  const subject = message.replace("TITLE", pulls[0]!.title);
  git(bare, "update-ref", "refs/heads/main", git(bare, "commit-tree", "-p", "main", "-m", subject, `${branch}^{tree}`));
  github.intercept = ({ body }) => {
    if (body.state === "closed" && afterClosing) body.state = afterClosing;
    return undefined;
  };
  await world.follow();
  const entered = [...(await world.audited("merged")), ...(await world.audited("closed"))];
  expect([entered.map((entry) => entry.kind), (await world.approval(planId)).change.state]).toEqual([[kind], kind]);
});

test("a head that someone gave our pull request gets the status too", async () => {
  const world = await World.start(gitHubStandIn, [stack("app")]);
  const { bare, github } = world.host;
  const { branch } = await world.approve("app");
  const updated = git(bare, "commit-tree", "-p", branch, "-m", "Update branch", `${branch}^{tree}`);
  git(bare, "update-ref", `refs/heads/${branch}`, updated);
  await world.follow();
  expect(github.statuses.get(updated)?.get("countersign")).toBe("success");
});

test.each(["open", "merged", "removed", "withdrawn"])(
  "an approval made under `forge: git` and then %s is followed under a forge",
  async (fate) => {
    const world = await World.start(gitHubStandIn, [stack("app")], { repository: { forge: "git" } });
    const { host } = world;
    const { planId, branch, change } = await world.approve("app");
    await world.restart(async () => {
      world.repository.forge = "github";
      if (fate === "merged") await host.merge(change, "squash");
      if (fate === "removed") git(host.bare, "branch", "-D", branch);
    });
    if (fate === "withdrawn") valueOf(await world.services.decisions.withdraw(APPROVER, planId, "Not today"));
    await world.follow();
    const approval = await world.approval(planId);
    if (fate === "open") expect(approval.change).toMatchObject({ state: "open", number: 1, note: null });
    else
      expect([approval.change.state, await branchesOf(host)]).toEqual([fate === "merged" ? fate : "closed", ["main"]]);
  },
);
