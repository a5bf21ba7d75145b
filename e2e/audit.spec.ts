import { execFileSync, spawnSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Browser, expect, type Page } from "@playwright/test";
import { type Demo, signInAs } from "./harness/demo";
import { PROJECT_ROOT } from "./harness/programs";
import { test } from "./harness/shared-demo";

let demo: Demo;
let page: Page;
const errors: string[] = [];

async function signedIn(browser: Browser, role: string, width: number): Promise<Page> {
  const opened = await (await browser.newContext({ baseURL: demo.url, viewport: { width, height: 900 } })).newPage();
  opened.on("pageerror", (error) => errors.push(error.message));
  await opened.goto("/audit");
  await signInAs(opened, role);
  return opened;
}

async function call(role: string, path: string, body?: object) {
  const headers = { authorization: `Bearer ${demo.tokens[role]}`, "content-type": "application/json" };
  const sent = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`${demo.url}/api/v1${path}`, { headers, ...sent });
  expect(response.status, path).toBe(200);
  return response.json();
}

const planOf = async (stack: string): Promise<string> => (await call("viewer", `/stacks/${stack}`)).pendingPlan.id;
const entries = () => page.getByRole("main").getByRole("listitem");

test.describe.configure({ mode: "serial" });
test.beforeAll(async ({ browser, sharedDemo }) => {
  demo = sharedDemo;
  page = await signedIn(browser, "Approver", 1280);
});
test.afterEach(() => expect(errors).toEqual([]));
test.afterAll(() => page?.context().close());

test("a flagged approval is found from the trail's first page, and shows on its plan", async () => {
  await expect.poll(async () => (await call("viewer", "/audit?kind=set-in-cluster")).items).not.toEqual([]);
  await page.getByRole("link", { name: "Show flagged entries" }).click();
  await expect(page.getByLabel("Only flagged")).toBeChecked();
  const flagged = entries().filter({ hasText: "with no commit behind it" }).filter({ hasText: "upload-quota" }).last();
  await expect(flagged).toContainText("Set in the cluster");
  await flagged.getByRole("link", { name: /^plan/ }).click();
  await expect(page.getByText("Flagged in the audit trail")).toBeVisible();
  await expect(page.getByText("with no commit behind it").first()).toBeVisible();
});

test("a search by person lives in the URL, and its export holds the same entries", async () => {
  await expect.poll(async () => (await call("viewer", "/audit?person=web@example")).items).toHaveLength(1);
  await page.goto("/audit");
  await page.getByLabel("Person").fill("WEB@example");
  await page.keyboard.press("Enter");
  await expect(entries()).toHaveText([/Approved by hand.*edge-cache.*Web team/]);
  await page.reload();
  await expect(page.getByLabel("Person")).toHaveValue("WEB@example");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: /CSV/ }).click(),
  ]);
  const [, ...rows] = (await readFile(await download.path(), "utf8")).trimEnd().split("\r\n");
  expect(rows.map((row) => row.split(",")[1])).toEqual(['"approved-by-hand"']);

  await entries().getByRole("link", { name: "Web team" }).click();
  await expect(page.getByLabel("Person")).toHaveValue('"web@example.com"');
  await expect(entries()).toHaveText([/Approved by hand.*edge-cache.*Web team/]);

  await page.goto("/audit?address=vault_policy.developers&kind=plan-seen");
  await expect(entries().first()).toContainText("Update vault_policy.developers");
  await page.goto("/audit?from=2026-03-02&to=2026-03-01");
  await expect(page.getByText("It is later than")).toBeVisible();
  await page.goto("/audit?from=yesterday");
  await expect(page.getByText("Give a date or a time")).toBeVisible();
});

test("an apply that nobody approved needs attention until an approver acknowledges it, and never turns green", async ({
  browser,
}) => {
  const row = page.locator("#attention").getByRole("listitem").filter({ hasText: "edge-cache" });
  await page.goto("/");
  await expect(row).toContainText("committed by hand");
  await row.getByRole("link").click();
  await page.getByRole("link", { name: "Open its plan" }).click();
  await expect(page.getByRole("region", { name: "Approval" })).toContainText("Nobody approved this apply");

  const viewer = await signedIn(browser, "Viewer", 390);
  await viewer.goto(page.url());
  await expect(viewer.getByText("Someone who may approve for this stack can acknowledge it.")).toBeVisible();
  await page.getByRole("button", { name: "Acknowledge" }).click();
  await page.getByLabel("Note").fill("<b>Agreed</b> in the incident call");
  await page.getByRole("dialog").getByRole("button", { name: "Acknowledge" }).click();
  await expect(viewer.getByText(/Acknowledged by Approver.*<b>Agreed<\/b> in the incident call/)).toBeVisible();
  await expect(viewer.getByText("Applied without approval")).toBeVisible();
  await viewer.context().close();

  await page.goto("/");
  await expect(page.locator("#attention")).toBeVisible();
  await expect(row).toHaveCount(0);
});

test("a comment made by keyboard reaches a phone live, as text, and stands by the Approve button until resolved", async ({
  browser,
}) => {
  const plan = `/plans/${await planOf("production/network/subnets")}`;
  const phone = await signedIn(browser, "Viewer", 390);
  await Promise.all([page, phone].map((one) => one.goto(plan)));
  await expect(page.getByRole("button", { name: "Approve", exact: true })).toBeVisible();

  const text = "<img src=x onerror=alert(1)> **Which** zone?";
  await page.keyboard.press("j");
  await expect(page.getByRole("article").first()).toBeFocused();
  await page.keyboard.press("t");
  await expect(page.getByRole("textbox", { name: /^Comment on/ })).toBeFocused();
  await page.keyboard.type(text);
  await page.keyboard.press("Control+Enter");
  await expect(page.getByRole("button", { name: /^Comment on/ }).first()).toBeFocused();
  const open = page.getByRole("region", { name: "Approval" }).getByRole("group", { name: "Open threads" });
  await expect(open).toContainText(`Approver: ${text}`);

  const onPhone = phone.getByRole("group", { name: "Thread by Approver" });
  await expect(onPhone).toContainText(text);
  await expect(onPhone.getByRole("button", { name: "Resolve" })).toHaveCount(0);
  await onPhone.getByRole("button", { name: "Reply" }).click();
  await onPhone.getByRole("textbox").fill("x".repeat(300));
  // The page refreshes under the draft.
  await call("secondApprover", `${plan}/threads`, { text: "Fine by me." });
  await expect(phone.getByRole("button", { name: "Discussion 2" })).toBeVisible();
  await onPhone.getByRole("button", { name: "Send" }).click();
  await expect(onPhone.getByRole("listitem")).toHaveCount(2);
  expect(await phone.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await phone.context().close();

  await open.getByRole("button", { name: "Read the discussion" }).click();
  const threads = page.getByRole("region", { name: "Discussion" }).getByRole("group");
  await expect(threads.first()).toContainText("x".repeat(300));
  for (const thread of [threads.first(), threads.last()]) {
    await thread.getByRole("button", { name: "Resolve" }).click();
    await expect(thread).toContainText("Resolved");
  }
  await expect(open).toHaveCount(0);
});

test("a thread that is carried to the next plan says so", async () => {
  await page.goto(`/plans/${await planOf("staging/access/members")}?view=discussion`);
  await expect(page.getByRole("group", { name: "Thread by viewer" })).toContainText("Carried from an earlier plan");
});

test("an auditor verifies an export, and the live database, with a plain clone", async () => {
  await call("approver", `/plans/${await planOf("production/network/subnets")}/approvals`, {});
  const clone = join(demo.folder, "clone");
  execFileSync("git", ["clone", "--quiet", demo.repo, clone]);
  const exported = await (await page.request.get("/api/v1/audit/export?format=jsonl")).text();
  const command = [join(PROJECT_ROOT, "dist", "countersign.js"), "audit", "verify", "--url", demo.url];
  const verify = (args: string[], input = "") =>
    spawnSync(process.execPath, [...command, ...args], { cwd: clone, input, encoding: "utf8" });

  const holds = { status: 0, stdout: expect.stringContaining("Git vouches for it") };
  expect(verify(["--file", "-"], exported)).toMatchObject(holds);
  expect(verify(["--data-dir", join(demo.folder, "countersign-demo", "server")])).toMatchObject(holds);
  const withoutFlag = exported.replace(/^.*"set-in-cluster".*\n/m, "");
  expect(verify(["--file", "-"], withoutFlag)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is missing"),
  });
});
