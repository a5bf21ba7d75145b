import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, type Page } from "@playwright/test";
import { LONGEST_REST_MS } from "@/components/ui/refresh-pace";
import { type Demo, signInAs } from "./harness/demo";
import { test } from "./harness/shared-demo";

let demo: Demo;
let page: Page;
const errors: string[] = [];

test.describe.configure({ mode: "serial" });
test.beforeAll(async ({ browser, sharedDemo }) => {
  demo = sharedDemo;
  page = await (await browser.newContext({ baseURL: demo.url })).newPage();
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto("/fleet");
  await signInAs(page, "Approver");
});
test.afterEach(() => expect(errors).toEqual([]));
test.afterAll(() => page?.context().close());

const section = (name: string) => page.getByRole("region", { name, exact: true });
const rows = (name: string) => page.getByRole("list", { name, exact: true }).locator("> li");
const picture = () => page.getByRole("figure", { name: "The graph as a picture" });
const call = async (role: string, path: string, method = "GET") =>
  (
    await fetch(`${demo.url}/api/v1${path}`, { method, headers: { authorization: `Bearer ${demo.tokens[role]}` } })
  ).json();

/** A shortcut works only once the page's script runs, and that opens the event stream. */
async function whenReady(path: string): Promise<void> {
  await Promise.all([page.waitForRequest("**/api/v1/events*"), page.goto(path)]);
}

test("each cluster shows its health, and its counts lead to the stacks", async () => {
  await expect(page.getByText("3 of 3 clusters are live")).toBeVisible();
  await expect(section("staging")).toContainText("1 HashiCorp workspace");
  await section("production")
    .getByRole("link", { name: /\d blocked/ })
    .click();
  await expect(rows("Stacks")).toContainText([/network\/load-balancer/, /network\/resolvers/]);
});

test("the matrix tells the same revision from different ones", async () => {
  await page.goto("/fleet/revisions");
  const row = (name: string) => page.getByRole("row", { name: new RegExp(name) });
  await expect(row("uptime-probes")).toContainText("The same everywhere");
  await expect(row("vault-policies").getByRole("cell")).toHaveText([
    /A.*main@.*planned at main@/,
    "Not in this cluster",
    /B.*staging@.*Ready/,
  ]);
  await page.getByLabel("Show").selectOption("differing");
  await expect(row("uptime-probes")).toBeHidden();
  await expect(row("vault-policies")).toContainText("Revisions differ");
});

test("the palette reaches a stack, a page and a resource, however fast one types", async () => {
  await whenReady("/stacks");
  const go = async (text: string) => {
    await page.keyboard.press("ControlOrMeta+k");
    await page.keyboard.type(text);
    await expect(page.getByRole("combobox", { name: /^A stack/ })).toHaveValue(text);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("dialog")).toBeHidden();
  };
  await go("staging vault-pol");
  await expect(page).toHaveURL(/stacks\/staging\/access\/vault-policies$/);
  await go("scorecard");
  await expect(page).toHaveURL(/fleet\/scorecard$/);
  await go("autoscaling module.pools.terraform_data.runner_pool[0]");
  await expect(page).toHaveURL(/stacks\/production\/platform\/autoscaling$/);

  await page.getByRole("button", { name: "Go to anything" }).click();
  await page.getByRole("combobox").fill("0b6f3c1e");
  await expect(page.getByRole("dialog")).toContainText("Nothing matches");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("button", { name: "Go to anything" })).toBeFocused();

  await go('production/network/subnets subnet["c"]');
  await expect(page).toHaveURL(/plans\/\w+#terraform_data\.subnet\[%22c%22\]$/);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("subnets");
});

test("the graph shows what blocks what, narrows to one stack, and is a list on a phone", async () => {
  await page.goto("/fleet/graph");
  await expect(section("What blocks what")).toContainText(/subnets.*blocks 2 stacks.*resolvers.*load-balancer/);
  await expect(section("What blocks what")).toContainText(/peering.*blocks 2 stacks.*routes.*firewall/);
  await expect(picture().getByText("blocks", { exact: true })).toHaveCount(4);
  const boxes = picture().locator(".react-flow__node");
  expect(await boxes.count()).toBeGreaterThan(15);
  const smallestText = boxes.first().evaluate((box: HTMLElement) => {
    const scale = box.getBoundingClientRect().width / box.offsetWidth;
    return scale * parseFloat(getComputedStyle(box.querySelector(".text-xs")!).fontSize);
  });
  expect(await smallestText).toBeGreaterThanOrEqual(11);
  await picture().getByText("workers", { exact: true }).click();
  await expect(page.getByRole("heading", { name: /^Around Stack production\/platform\/workers/ })).toBeVisible();
  await expect(picture()).toContainText("capacity-report");
  await expect(picture()).not.toContainText("subnets");

  await page.setViewportSize({ width: 390, height: 800 });
  await expect(picture()).toBeHidden();
  await expect(section("The graph as a list")).toContainText(/Read by.*autoscaling.*Deployment job-scheduler/);
  await page.setViewportSize({ width: 1280, height: 800 });
});

test("a plan that changes outputs names what lies downstream", async () => {
  const { items } = await call("approver", "/stacks?q=production/platform/workers");
  await page.goto(`/plans/${items[0].pendingPlan.id}`);
  await expect(section("Downstream")).toContainText("bucket, replicas, retired");
  await expect(section("Downstream").getByRole("listitem")).toHaveText([
    "Stack platform/autoscaling reads that Secret",
    "Deployment platform/job-scheduler reads that Secret",
    "CronJob platform/capacity-report reads the outputs of autoscaling",
  ]);
});

test("the scorecard gives each miss its fix, and follows the commit that fixes one", async () => {
  await page.goto("/fleet/scorecard");
  await page.getByRole("link", { name: /^Open to changes from a shell/ }).click();
  await expect(rows("Scores")).toHaveText([
    /staging\/tooling\/uptime-probes.*24 runs a day.*Remove spec.breakTheGlass/,
  ]);
  await rows("Scores").getByRole("link").click();
  await expect(section("Scorecard")).toContainText("disableDriftDetection: false");
  await expect(section("Scorecard")).toContainText("Declarative: missed");

  const clone = join(demo.folder, "platform-team");
  const git = (...args: string[]) => execFileSync("git", ["-C", clone, ...args], { stdio: "pipe" });
  execFileSync("git", ["clone", "--quiet", demo.repo, clone]);
  const file = join(clone, "clusters/staging/tooling/uptime-probes.yaml");
  writeFileSync(file, readFileSync(file, "utf8").replace("  breakTheGlass: true\n", ""));
  git("-c", "user.name=Platform team", "-c", "user.email=platform@example.com", "commit", "-am", "Close the shell");
  await expect(() => {
    git("-c", "user.name=Platform team", "-c", "user.email=platform@example.com", "pull", "--rebase");
    git("push");
  }).toPass();
  await expect(section("Scorecard")).toContainText("Declarative: met");
});

test("the charts show drift, failures and the time to an approval", async () => {
  await page.goto("/fleet/scorecard?cluster=production&namespace=access");
  const chart = (name: string) => page.getByRole("figure", { name, exact: true });
  await expect(chart("Drift")).toContainText("1 stack");
  await expect(chart("Time to approval")).toContainText("No approvals");
  const { items } = await call("approver", "/stacks?q=production/access/vault-policies&previews=hide");
  expect(await call("approver", `/plans/${items[0].pendingPlan.id}/approvals`, "POST")).toHaveProperty("id");
  await expect(chart("Time to approval")).toContainText(/\d+ min.*1 approval given/);

  await page.goto("/fleet/scorecard?q=staging/network/vpc&range=7d");
  await chart("Failure rate").getByText("As a table").click();
  await expect(chart("Failure rate").getByRole("cell").last()).toHaveText("100%");
});

test("workspaces of both operators are in the inventory and the scorecard, but not among the API's stacks", async () => {
  await page.goto("/stacks?namespace=legacy");
  await expect(rows("Workspaces")).toHaveText([
    /production\/legacy\/billing.*Needs a decision.*Policy soft-failed.*Manual apply/,
    /production\/legacy\/dns.*Applied.*Auto apply/,
    /staging\/legacy\/mail-queue.*Failed.*Auto apply/,
  ]);
  await expect(rows("Workspaces").last().getByRole("link", { name: "Open the run" })).toHaveAttribute(
    "href",
    /\/app\/countersign-demo\/workspaces\/legacy-mail-queue\/runs\/run-\w+$/,
  );
  await page.goto("/fleet/scorecard");
  const { total } = await call("approver", "/stacks?previews=hide");
  await expect(page.getByRole("status").filter({ hasText: "workspaces" })).toContainText(
    `${total} stacks and 3 workspaces`,
  );
  await page.goto("/fleet/scorecard?q=mail-queue");
  await rows("Scores").getByRole("link").click();
  await expect(section("Scorecard")).toContainText(/Declarative: met.*Its module names no version/);
  expect(await call("approver", "/stacks?namespace=legacy")).toMatchObject({ items: [], total: 0 });
  expect(await call("paymentsApprover", "/workspaces")).toMatchObject({ items: [], total: 0 });
});

test("a list says that it may be out of date while the server is slow or not connected", async () => {
  const notice = page.getByRole("status").filter({ hasText: "may be out of date" });
  // The stream then opens anew, and anything may have changed.
  const comeBackToTab = () => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  let delayMs = 2500;
  await page.route(/\/stacks\?_rsc/, (route) => sleep(delayMs).then(() => route.continue()));
  await whenReady("/stacks");
  await expect
    .poll(() => comeBackToTab().then(() => notice.allTextContents()))
    .toEqual([expect.stringMatching(/slow/)]);
  delayMs = 0;
  await expect(notice).toBeHidden({ timeout: 2 * LONGEST_REST_MS });

  await page.route("**/api/v1/events*", (route) => route.abort());
  await comeBackToTab();
  await expect(notice).toContainText("Not connected");
  await page.unrouteAll({ behavior: "wait" });
  await expect(notice).toBeHidden();
});
