import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, type Locator, type Page, test } from "@playwright/test";
import { violations } from "./harness/axe";
import { type Demo, signInAs, startDemo } from "./harness/demo";

let demo: Demo;
let page: Page;
const errors: string[] = [];

test.describe.configure({ mode: "serial" });
test.beforeAll(async ({ browser }) => {
  demo = await startDemo();
  page = await (await browser.newContext({ baseURL: demo.url })).newPage();
  page.on("pageerror", (error) => errors.push(error.message));
});
test.afterEach(() => expect(errors).toEqual([]));
test.afterAll(async () => {
  await page?.context().close();
  await demo?.stop();
});

const button = (name: string | RegExp, within: Page | Locator = page) =>
  within.getByRole("button", { name, exact: true });
const section = (name: string) => page.getByRole("region", { name, exact: true });
const dialog = () => page.getByRole("dialog");
const rows = () => page.getByRole("list", { name: "Stacks" }).getByRole("listitem");

async function mergeOnThePage(): Promise<void> {
  const link = page.getByRole("link", { name: /^Pull request #/ }).first();
  const [mergePage] = await Promise.all([page.waitForEvent("popup"), link.click()]);
  await button("Merge", mergePage).click();
  // Chromium can drop a close that comes while the page navigates, and the close then never returns.
  await expect(mergePage.getByRole("status")).toContainText("Merged.");
  await mergePage.waitForLoadState();
  await mergePage.close();
}

async function approve(): Promise<void> {
  await button("Approve").click();
  await button(/^Approve and/, dialog()).click();
  await expect(section("Approval")).toContainText("Waiting for the merge");
}

test("a link leads through sign-in to its page, which says that the cluster is a stand-in", async () => {
  await page.goto("/stacks?q=vault");
  await signInAs(page, "Approver");
  await expect(page).toHaveURL(`${demo.url}/stacks?q=vault`);
  await expect(page.getByRole("complementary", { name: "Notice" })).toContainText("stand-in");
});

test("of the past applies that nobody approved, one is left to acknowledge", async () => {
  const { items } = await (await page.request.get("/api/v1/stacks")).json();
  expect(items.filter(({ unapprovedApplies }) => unapprovedApplies > 0)).toMatchObject([{ name: "edge-cache" }]);
});

test("the list is searched, filtered and paged through its URL, and walked with keys", async () => {
  await page.goto("/stacks");
  await page.getByLabel("cluster").selectOption("staging");
  await page.getByRole("searchbox").fill("dash");
  await expect(rows()).toHaveText([/staging\/monitoring\/service-dashboards/]);
  await page.reload();
  await expect(page.getByRole("searchbox")).toHaveValue("dash");
  await page.getByLabel("State").selectOption("drifted");
  await page.getByRole("link", { name: "Clear the filters" }).click();
  await expect(page.getByLabel("cluster")).toHaveValue("");

  await page.goto("/stacks?limit=2");
  await page.getByRole("link", { name: "Next page" }).click();
  await expect(rows().first()).toContainText("production/cloud/aws-network");
  await page.keyboard.press("j");
  await expect(rows().first().getByRole("link").first()).toBeFocused();
});

test("a script approves by the API and merges with plain git, and an open inbox follows", async ({ request }) => {
  await page.goto("/");
  await expect(section("Waiting for review")).toContainText("vault-policies");
  const as = (role: string) => ({ headers: { authorization: `Bearer ${demo.tokens[role]}` } });
  const first = async () =>
    (await (await request.get(`${demo.url}/api/v1/stacks?limit=1`, as("viewer"))).json()).items[0];
  const { pendingPlan } = await first();
  const { branch } = await (
    await request.post(`${demo.url}/api/v1/plans/${pendingPlan.id}/approvals`, as("approver"))
  ).json();
  await expect(section("Approved, on the way")).toContainText("vault-policies");

  const clone = join(demo.folder, "clone");
  const git = (...args: string[]) => execFileSync("git", ["-C", clone, ...args], { encoding: "utf8", stdio: "pipe" });
  execFileSync("git", ["clone", "--quiet", demo.repo, clone]);
  expect(git("diff", "--unified=0", `main...origin/${branch}`).match(/^[+-].*/gm)).toEqual([
    "--- a/clusters/production/access/vault-policies.yaml",
    "+++ b/clusters/production/access/vault-policies.yaml",
    "+  annotations:",
    expect.stringMatching(/^\+ {4}countersign\.dev\/seal: v1-\w+$/),
    '-  approvePlan: ""',
    `+  approvePlan: "${pendingPlan.name}"`,
  ]);
  git("merge", "--ff-only", `origin/${branch}`);
  git("push", "origin", "main");
  await expect(section("Recently applied")).toContainText("vault-policies");
  expect(await first()).toMatchObject({ pendingPlan: null, lastApplied: pendingPlan.name });
  await expect(section("Approved, on the way")).toBeHidden();
});

test("a plan that destroys needs the stack's name, and can be withdrawn, rejected and reopened", async () => {
  await page.getByRole("link", { name: /vault-mounts/ }).click();
  await button("Approve").click();
  await expect(dialog().locator(".d2h-ins")).toContainText(["countersign.dev/seal", "approvePlan"]);
  await expect(button(/^Approve and/, dialog())).toBeDisabled();
  await page.getByLabel(/To confirm/).fill("vault-mounts");
  await button(/^Approve and/, dialog()).click();

  await button("Withdraw").click();
  await button("Withdraw the approval").click();
  await button("Reject").click();
  await page.getByLabel("Reason").fill("Billing <b>still</b> reads these");
  await button("Reject the plan").click();
  await expect(section("Approval")).toContainText("Billing <b>still</b> reads these");
  await expect(button("Approve")).toBeHidden();
  await button("Reopen").click();
  await expect(button("Approve")).toBeEnabled();
});

test("drift is fixed by planning again and approving", async () => {
  await page.goto("/stacks/production/access/vault-shared");
  await button("Plan again").click();
  await button("Open a pull request", dialog()).click();
  await mergeOnThePage();
  await page.getByRole("link", { name: "Review the plan" }).click();
  await approve();
  await mergeOnThePage();
  await expect(page.getByRole("list", { name: "Timeline" })).toContainText(/Merged.*Applied/);
});

test("set-up mounts the certificate and then guards, and the stacks that it fixes can be approved", async () => {
  const causes = { "production/tooling/image-registry": "source", "sandbox/web/redirects": "not guarded" };
  const review = async (stack: string) => {
    await page.goto(`/stacks/${stack}`);
    await page.getByRole("link", { name: "Review the plan" }).click();
  };
  for (const [stack, cause] of Object.entries(causes)) {
    await review(stack);
    await expect(section("Approval")).toContainText(new RegExp(`can't be approved yet.*${cause}`));
    await expect(button("Approve")).toBeDisabled();
  }

  await page.goto("/set-up");
  await expect(page.getByRole("region", { name: /^The controller in/ })).toHaveText([/sandbox.*Needs the mount/]);
  await expect(page.getByLabel("sandbox/web/redirects")).toBeDisabled();
  expect(await violations(page)).toEqual([]);
  await button("Preview the mount").click();
  await expect(dialog()).toContainText("mountPath: /etc/certs/guard.demo.invalid");
  await expect(dialog()).not.toContainText("webhooks:");
  await button("Make the change").click();
  await mergeOnThePage();
  await expect(section("The controller in sandbox")).toBeHidden();

  await button("Choose none").click();
  await expect(button("Preview the change for 0 stacks")).toBeDisabled();
  await button("Choose all").click();
  await button("Preview the change for 36 stacks").click();
  // Four stacks get the guard, and each cluster's patch of web/feature-flags repeats it.
  await expect(dialog().locator(".d2h-ins").filter({ hasText: "webhooks:" })).toHaveCount(6);
  await button("Make the change").click();
  await mergeOnThePage();
  await expect(page.getByText("Nothing to set up")).toBeVisible();
  const main = () => execFileSync("git", ["-C", demo.repo, "rev-parse", "main"], { encoding: "utf8" });
  const afterSetUp = main();

  for (const stack of [...Object.keys(causes), "staging/web/quotas"]) {
    await expect(async () => {
      await review(stack);
      await expect(button("Approve")).toBeEnabled({ timeout: 5000 });
    }).toPass();
    await button("Approve").click();
    await button("Approve and merge a pull request", dialog()).click();
    const timeline = page.getByRole("list", { name: "Timeline" });
    await expect(timeline).toContainText(/Merged.*Applied/);
    await expect(timeline).toContainText(/The guard let the reviewed plan through.*Applied/);
  }
  expect(main()).toBe(afterSetUp);
  const { items } = await (await page.request.get("/api/v1/stacks?cluster=sandbox")).json();
  expect(items).toMatchObject([{ name: "redirects", guard: "guarded", pendingPlan: null }]);
});

const SCREENS = [
  "/",
  "/stacks",
  "/nowhere",
  "/approve",
  "/audit",
  "/fleet",
  "/fleet/revisions",
  "/fleet/graph",
  "/fleet/scorecard",
  "/workspaces/production/legacy/billing",
  "/stacks/production/tooling/build-cache",
  "/stacks/staging/web/gateway",
  "/stacks/staging/network/vpc",
  "/stacks/production/platform/backups",
  "/doctor",
];

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds nothing in ${colorScheme}, and nothing scrolls sideways on a phone`, async () => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width: colorScheme === "dark" ? 390 : 1280, height: 800 });
    // Each mode takes every other screen, since the screens share their parts and a check takes seconds.
    for (const path of SCREENS.filter((_, index) => index % 2 === (colorScheme === "dark" ? 1 : 0))) {
      await page.goto(path);
      if (path.endsWith("backups")) {
        await button("Release the lock").click();
        await expect(button("Open a pull request", dialog())).toBeEnabled();
      }
      if (path === "/doctor") await expect(button("Check again")).toBeVisible();
      expect(await violations(page), path).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), path).toBe(true);
    }
  });
}

test("with large text on a phone, nothing scrolls sideways", async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  const wide: string[] = [];
  for (const path of [
    "/approve",
    "/audit",
    "/fleet/graph",
    "/set-up",
    "/doctor",
    "/stacks/production/platform/backups",
  ]) {
    await page.goto(path);
    await page.addStyleTag({ content: "html { font-size: 200% }" });
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) wide.push(path);
  }
  expect(wide).toEqual([]);
});

test("signing out ends the session, and one team's approver sees only its stacks", async ({ browser }) => {
  await page.goto("/");
  await button("Sign out").click();
  await expect(page).toHaveURL(/signin/);
  expect((await page.request.get("/api/v1/stacks")).status()).toBe(401);

  const other = await browser.newPage({ baseURL: demo.url });
  await other.goto("/stacks");
  await signInAs(other, "Payments approver");
  await expect(other.getByRole("list", { name: "Stacks" }).getByRole("listitem")).toHaveText([/payments/, /payments/]);
  expect((await other.goto("/stacks/production/platform/backups"))?.status()).toBe(404);
  await other.close();
});
