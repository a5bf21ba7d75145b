import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Locator, type Page, test } from "@playwright/test";
import { recordedPlan, stackThatPlans } from "@/bench/plan-server";
import { guarded } from "@/demo/platform/guard-stacks";
import { sampleStacks } from "@/demo/platform/sample-stacks";
import { type StandIn, startStandIn } from "@/demo/start";
import { type Countersign, startCountersign } from "./harness/countersign";
import { signInAs } from "./harness/demo";
import { freePort, makeFolder, removeFolder, until } from "./harness/processes";
import { PROJECT_ROOT } from "./harness/programs";

// The demo's own troubled stacks, and three more. The controllers act only when told to.

const SAMPLES = ["vault-shared", "backups", "vpc", "build-cache"];
const APPLY_ERROR =
  '\nError: Bucket is not empty\n\n  with aws_s3_bucket.logs,\n  on main.tf line 7, in resource "aws_s3_bucket" "logs":\n';

let dir: string;
let standIn: StandIn;
let server: Countersign;
let page: Page;
const errors: string[] = [];

function stacks() {
  const samples = sampleStacks(join(PROJECT_ROOT, "demo", "plans")).filter(({ name }) => SAMPLES.includes(name));
  const halfApplied = stackThatPlans("half-applied", recordedPlan("vault-destroy/tofu.txt"));
  halfApplied.changes![0]!.plan.applyError = APPLY_ERROR;
  const held = stackThatPlans("held", recordedPlan("vault-policies/tofu.txt"), recordedPlan("grafana-create/tofu.txt"));
  halfApplied.changes![0]!.plan.json = recordedPlan("vault-destroy/tofu.json");
  held.changes![0]!.plan.json = recordedPlan("vault-policies/tofu.json");
  held.changes![1]!.plan.json = recordedPlan("grafana-create/tofu.json");
  Object.assign(held.changes![1]!, { late: false, branch: "7-dashboards" });
  return [
    ...samples.map((stack) => ({ ...stack, cluster: "production" })),
    { ...stackThatPlans("sprawling"), drift: { text: recordedPlan("size-1mb/tofu.txt.gz") } },
    guarded(halfApplied),
    guarded({ ...held, source: "own", spec: { branchPlanner: {} } }),
  ];
}

test.describe.configure({ mode: "serial" });
test.beforeAll(async ({ browser }) => {
  dir = await makeFolder("troubles");
  standIn = await startStandIn({ dir, stacks: stacks(), port: await freePort(), manual: true });
  server = await startCountersign({ port: standIn.port, config: JSON.parse(readFileSync(standIn.config, "utf8")) });
  await standIn.planned;
  await cluster().controllers.settle();
  page = await (await browser.newContext({ baseURL: server.url })).newPage();
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto("/");
  await signInAs(page, "Approver");
});
test.afterEach(() => expect(errors).toEqual([]));
test.afterAll(async () => {
  await page?.context().close();
  await server?.stop();
  await standIn?.stop();
  await removeFolder(dir);
});

const cluster = () => standIn.clusters[0]!;
const section = (name: string) => page.getByRole("region", { name, exact: true });
const button = (name: string | RegExp, within: Page | Locator = page) =>
  within.getByRole("button", { name, exact: true });
const open = (stack: string) => page.goto(`/stacks/production/${stack}`);
const call = (path: string, role: keyof StandIn["tokens"] = "approver", body?: object) =>
  fetch(`${server.url}/api/v1${path}`, {
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    headers: { authorization: `Bearer ${standIn.tokens[role]}`, "content-type": "application/json" },
  });

async function merge(url: string | null) {
  const form = await page.context().newPage();
  await form.goto(url!);
  await Promise.all([form.waitForEvent("load"), form.getByRole("button", { name: /Merge/ }).click()]);
  await form.close();
}

/** Approves by the API, once Countersign has caught up with the cluster, and merges. */
async function approve(name: string) {
  const { url } = await until("the approval", async () => {
    const { pendingPlan } = await (await call(`/stacks/production/platform/${name}`)).json();
    const answer = await call(`/plans/${pendingPlan?.id}/approvals`, "approver", { confirm: name });
    return answer.ok ? answer.json() : null;
  });
  await merge(url);
}

/** A click before the page has come to life does nothing. */
async function openDialog(trigger: Locator) {
  await expect(async () => {
    if (!(await page.getByRole("dialog").isVisible())) await trigger.click({ timeout: 1000 });
    await expect(page.getByRole("dialog")).toBeVisible({ timeout: 1000 });
  }).toPass();
}

test("drift reads as a diff, and its button leads to a plan that fixes it", async () => {
  await open("access/vault-shared");
  await expect(section("Drift")).toContainText(/First seen .* ago.*It has drifted once in the last 30 days/);
  await expect(section("Drift").getByRole("article").first()).toContainText("vault_policy");
  await expect(section("Drift").locator('.line[data-op="add"]').first()).toBeVisible();
  await expect(section("Events")).toContainText("DriftDetected");

  await openDialog(button("Plan again", section("Drift")));
  await page.getByRole("dialog").locator("button[type=submit]").click();
  await merge(await page.getByRole("link", { name: "Review and merge the branch" }).getAttribute("href"));
  await cluster().controllers.settle();
  await expect(page.getByRole("link", { name: "Review the plan" })).toBeVisible();
  await expect(page.getByText(/^Drift was seen/)).toBeVisible();
  await section("Drift and failures").getByRole("link").click();
  await expect(section("What drifted, as last reported").getByRole("article").first()).toContainText("vault_policy");
});

test("drift that the controller cut short says so", async () => {
  await open("platform/sprawling");
  await expect(section("Drift")).toContainText("The controller cut its report at 20,000 characters");
  await expect(section("Drift").getByRole("article").first()).toBeVisible();
});

test("a failure shows its error, file and line, what to do, the whole message, events and the log", async () => {
  await open("network/vpc");
  const error = section("Failure").getByRole("listitem");
  await expect(error).toContainText("Reference to undeclared input variable");
  await expect(error).toContainText("network/vpc/main.tf:2");
  await expect(section("Failure")).toContainText("Nothing was applied. Fix the error in Git");
  await expect(section("Failure").getByText(/rpc error/)).toBeHidden();
  await section("Failure").getByText("The controller's whole message").click();
  await expect(section("Failure").getByText(/rpc error/)).toBeVisible();
  await expect(section("Events")).toContainText("TFExecPlanFailed");
  await expect(page.getByRole("log")).toContainText("error creating the plan");
});

test("a lock shows its holder and age, and that the holder's pod is gone", async () => {
  await open("platform/backups");
  await expect(section("Failure")).toContainText(/runner@backups-tf-runner.*3 hours ago, to apply.*Its pod is gone/);
  await expect(button("Release the lock", section("Failure"))).toBeVisible();
});

test("an apply's log is live and masked, stays after the pod, and its failure is not called drift", async () => {
  const { controllers, store } = cluster();
  const path = "/stacks/production/platform/half-applied";
  await approve("half-applied");

  const { runner } = controllers.context;
  const { apply } = runner;
  let finishApply = () => {};
  const mayFinish = new Promise<void>((resolve) => (finishApply = resolve));
  runner.apply = (stack, code) => mayFinish.then(() => apply(stack, code));
  const settled = controllers.settle();
  try {
    await page.goto(path);
    await expect(page.getByRole("log")).toContainText("running apply");
    await expect(section("Runner log").getByText("Live")).toBeVisible();
    const pod = { namespace: "platform", name: "half-applied-tf-runner" };
    store.kubelet.print(
      pod,
      '  on generated.auto.tfvars.json line 1:\n   1: {"key":"CANARY"}\nStill <b>destroying</b>...',
    );
    await expect(page.getByRole("log")).toContainText(/1: \(sensitive value\).*Still <b>destroying<\/b>/);
  } finally {
    finishApply();
  }
  await settled;
  await expect(section("Runner log")).toContainText("Kept by Countersign");
  await expect(page.getByRole("log")).toContainText("Error: Bucket is not empty");
  expect(await store.get("Pod", "platform", "half-applied-tf-runner")).toBeUndefined();

  // Flux stands still, so the retry comes before the release.
  const { now } = controllers.context;
  controllers.context.now = () => new Date(Date.now() + 20_000);
  await controllers.settleStacks();
  controllers.context.now = now;
  await expect(section("Left undone").getByRole("article").first()).toBeVisible();
  await expect(section("Failure")).toContainText(/The apply failed.*Bucket is not empty.*half-applied\/main.tf:7/);
  await expect(section("Drift and failures")).toContainText("never drifted, and it failed once");
  await expect(page.getByRole("main").getByText("Failed", { exact: true }).first()).toBeVisible();
  await expect(page.getByText("Drifted", { exact: true })).toHaveCount(0);
  for (const list of ["/stacks?phase=failed&q=half-applied", "/?q=half-applied"]) {
    await page.goto(list);
    await expect(page.getByRole("listitem").filter({ hasText: "half-applied" })).toContainText("Failed");
  }
  await expect(section("Needs attention")).toContainText("Error: Bucket is not empty");

  const { runs } = await (await call(`${path}/logs`)).json();
  const log = `${path}/logs/${runs.find(({ didApply }) => didApply).id}`;
  expect(await (await call(log)).text()).toMatch(/^(?!.*CANARY).*destroying/);
  const refused = [call(log, "viewer"), call(log, "paymentsApprover"), call(`${log}?from=-1`)];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([403, 404, 400]);
});

test("a pull request's plan is under its stack, can't be approved, and is matched after the merge", async () => {
  await page.goto("/stacks?q=build-cache");
  await expect(page.getByRole("list", { name: "Stacks" }).getByRole("listitem")).toHaveCount(1);
  await open("tooling/build-cache");
  await expect(section("Pull requests")).toContainText("1 to change");
  await page.getByRole("link", { name: "Read the preview" }).click();
  await expect(page.getByText("A preview of a pull request")).toBeVisible();
  await expect(page.getByText("This can't be approved before the merge")).toBeVisible();
  await expect(button("Approve")).toHaveCount(0);
  expect((await call(`${new URL(page.url()).pathname}/approvals`, "approver", {})).status).toBe(422);

  await merge(await page.getByRole("link", { name: "Pull request #41" }).getAttribute("href"));
  await cluster().controllers.settle();
  await open("tooling/build-cache");
  await page.getByRole("link", { name: "Review the plan" }).click();
  await expect(page.getByText("This is the plan that was previewed")).toBeVisible();
  await page.getByRole("link", { name: "Compare with the preview" }).click();
  await expect(page.getByText("These plans show the same changes")).toBeVisible();
});

test("a preview is void while an approval holds the stack's source", async () => {
  await open("platform/held");
  await expect(page.getByRole("link", { name: "Read the preview" })).toBeVisible();
  await approve("held");
  await cluster().controllers.settle();
  await expect(section("Pull requests")).toContainText("Void");
  await expect(page.getByRole("link", { name: "Read the preview" })).toHaveCount(0);
});
