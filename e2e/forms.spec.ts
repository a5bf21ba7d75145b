import { readFileSync } from "node:fs";
import { expect, type Locator, type Page, test } from "@playwright/test";
import { addCommits, type Files, git, movedTo } from "@/demo/git";
import { codePath, type StackDefinition } from "@/demo/platform/definition";
import { type Role, type StandIn, startStandIn } from "@/demo/start";
import { close, merge, openBranches, readProposal } from "@/demo/web/branches";
import { codeOf, destroying, planText, stack } from "@/lib/approval/testing/stacks";
import { violations } from "./harness/axe";
import { type Countersign, startCountersign } from "./harness/countersign";
import { signInAs } from "./harness/demo";
import { freePort, makeFolder, removeFolder } from "./harness/processes";

const changes = [1, 2, 3].map((size) => ({
  message: "",
  code: codeOf(size),
  plan: { text: planText(size) },
  late: size > 1,
}));
const STACKS = [
  ...["raced", "moved", "paused"].map((name) => stack(name, { changes })),
  stack("talked", { changes }),
  destroying("db", "é 1", { namespace: "team-a" }),
  destroying("db", "b", { namespace: "team-b" }),
  ...["one", "two"].map((name) => stack(name, { namespace: "ruled", changes })),
  stack("unread", { changes, spec: { storeReadablePlan: undefined } }),
];

let dir: string;
let standIn: StandIn;
let server: Countersign;
let page: Page;
const errors: string[] = [];

const button = (name: string | RegExp, within: Page | Locator = page) =>
  within.getByRole("button", { name, exact: true });
const dialog = () => page.getByRole("dialog");
const submit = () => dialog().locator("[type=submit]");
const comment = () => dialog().getByLabel(/^Comment/);
const panel = () => page.getByRole("region", { name: "Approval" });
const kept = () => page.getByRole("complementary", { name: "Kept text" });
const branches = () => openBranches(standIn.repositories.manifests);
const proposalOf = async (branch: string) => (await readProposal(standIn.repositories.manifests, branch))!;
const definitionOf = (name: string): StackDefinition => STACKS.find((one) => one.name === name)!;

async function call(path: string, body?: object, role: Role = "secondApprover", method = body ? "POST" : "GET") {
  const headers = { authorization: `Bearer ${standIn.tokens[role]}`, "content-type": "application/json" };
  return (await fetch(`${server.url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) })).json();
}

/** The path of the plan that waits, once it is another than `former`. */
async function planOf(key: string, former?: string): Promise<string> {
  let path = "";
  await expect(async () => {
    const { pendingPlan } = await call(`/stacks/prod/${key}`);
    path = `/plans/${pendingPlan.id}`;
    expect([pendingPlan.id, pendingPlan.stale]).toEqual([expect.any(String), false]);
    expect(path).not.toBe(former);
  }).toPass({ intervals: [100] });
  return path;
}

async function commit(repository: "code" | "manifests", files: Files): Promise<void> {
  const author = { name: "Developer", email: "developer@example.com" };
  await addCommits(standIn.repositories[repository], [
    { branch: "main", message: "Edit", author, date: new Date(), files },
  ]);
  await standIn.clusters[0]!.controllers.settle();
}

/** The request arrives, and its answer doesn't. */
const loseAnswer = (url: RegExp) =>
  page.route(url, async (route) => {
    if (route.request().method() === "GET" || route.request().postDataJSON().preview) return route.fallback();
    await route.fetch();
    await route.abort();
  });

test.describe.configure({ mode: "serial" });
test.beforeAll(async ({ browser }) => {
  dir = await makeFolder("forms");
  standIn = await startStandIn({ dir, stacks: STACKS, port: await freePort(), manual: true });
  const config = JSON.parse(readFileSync(standIn.config, "utf8"));
  config.rules = [{ name: "two", approvers: 2, match: { namespaces: ["ruled"] } }];
  config.approvals = { unguarded: "allow" };
  server = await startCountersign({ port: standIn.port, config });
  await standIn.planned;
  await standIn.clusters[0]!.controllers.settle();
  page = await (await browser.newContext({ baseURL: server.url })).newPage();
  page.on("pageerror", (error) => errors.push(error.message));
});
test.afterEach(async () => {
  await page.unrouteAll({ behavior: "ignoreErrors" });
  expect(errors).toEqual([]);
});
test.afterAll(async () => {
  await page?.context().close();
  await server?.stop();
  await standIn?.stop();
  await removeFolder(dir);
});

test("a link that is opened signed out leads to its line, whatever its fragment, and after a failed attempt", async () => {
  const plan = await planOf("team-a/db");
  const links = {
    '#terraform_data.old["é 1"]:L1': "id",
    "?view=changes#terraform_data.pool:L2": "input",
    "#text:L4": "will be destroyed",
  };
  for (const [link, line] of Object.entries(links)) {
    await page.context().clearCookies();
    await page.goto("about:blank");
    await page.goto(plan + link);
    if (link.startsWith("#text")) {
      await button(/^Sign in with/).click();
      await expect(page.getByRole("button", { name: /^Approver/ })).toBeVisible();
      await page.goto("/signin?error=OAuthCallback");
    }
    await signInAs(page, "Approver");
    await expect(page.locator("[data-target]")).toContainText(line);
    await expect(page.locator("[data-target]")).toBeInViewport();
    expect(new URL(page.url()).hash).toBe(new URL(link, server.url).hash);
  }

  // The session ends under the open page, which finds that out at its next update.
  await page.context().clearCookies();
  await call(`${plan}/threads`, { text: "Which keys?" });
  await signInAs(page, "Approver");
  await expect(page.locator("[data-target]")).toContainText("will be destroyed");
});

test("typed text outlasts a colleague's rejection and approval, a reload and the session's end", async () => {
  const plan = await planOf("apps/raced");
  await page.goto(plan);
  await button("Approve").click();
  await comment().fill("Read it twice");
  await call(`${plan}/rejection`, { reason: "Not today" });
  await expect(dialog()).toContainText("second-approver@example.com rejected this plan: Not today");
  await expect(comment()).toHaveValue("Read it twice");
  await expect(submit()).toBeDisabled();
  await page.reload();
  await expect(kept()).toContainText(/rejected this plan: Not today.*Read it twice/);
  expect(await violations(page)).toEqual([]);

  await button("Reopen").click();
  await button("Reject").click();
  await dialog().getByLabel("Reason").fill("Wrong pool");
  await call(`${plan}/approvals`, {});
  await expect(dialog()).toContainText("second-approver@example.com approved this plan.");
  await expect(dialog().getByLabel("Reason")).toHaveValue("Wrong pool");
  await expect(submit()).toBeDisabled();

  // Another person at this tab is shown none of it.
  for (const [role, count] of [
    ["Viewer", 0],
    ["Approver", 2],
  ] as const) {
    await page.context().clearCookies();
    await page.reload();
    await signInAs(page, role);
    await expect(panel()).toContainText("Waiting for the merge");
    await expect(kept().getByRole("listitem")).toHaveCount(count);
  }
  for (let left = 2; left > 0; left--) await button("Discard").first().click();
  await expect(kept()).toBeHidden();
  await call(`${plan}/approval`, {}, "secondApprover", "DELETE");
});

test("the approve dialog follows Git, refuses another spec, and reports a lost answer truly", async () => {
  const plan = await planOf("apps/moved");
  const line = dialog().locator(".d2h-ins").filter({ hasText: "approvePlan" });
  const nameIn = (text: string | null) => /plan-main-\w+/.exec(text ?? "")![0];
  await page.goto(plan);
  await button("Approve").click();
  await comment().fill("Fine");
  const before = nameIn(await line.textContent());
  await commit("code", { "README.md": "Renames every plan." });
  await expect(line).not.toContainText(before);
  await expect(dialog().getByRole("status")).toContainText(
    new RegExp(`has changed since you opened it.*Before.*${before}`),
  );

  const file = "clusters/prod/apps/moved.yaml";
  const manifest = await git(standIn.repositories.manifests, "show", `main:${file}`);
  await commit("manifests", { [file]: `${manifest}\n  workspace: other\n` });
  await expect.poll(async () => (await call(`${plan}/approval`)).spec.workspace).toBe("other");
  await submit().click();
  await expect(dialog().getByRole("alert")).toContainText('its workspace was "default" and is "other"');
  expect(await branches()).toEqual([]);

  await Promise.all([page.waitForEvent("load"), button("Read the plan and its code again").click()]);
  await button("Approve").click();
  await expect(comment()).toHaveValue("Fine");
  const shown = nameIn(await line.textContent());
  await loseAnswer(/\/approvals$/);
  await submit().click();
  await expect(panel()).toContainText("Waiting for the merge");
  await expect(kept()).toBeHidden();
  const [branch, ...others] = await branches();
  expect([nameIn(await git(standIn.repositories.manifests, "show", `${branch}:${file}`)), others]).toEqual([shown, []]);
  await call(`${plan}/approval`, {}, "secondApprover", "DELETE");
});

test("a comment is posted once, removed only on purpose, read as it was written, and never lost from sight", async () => {
  const first = await planOf("apps/talked");
  const text = "👨\u200d👩\u200d👧 می\u200cخواهم";
  const field = page.getByRole("textbox", { name: "Comment on the whole plan" });
  const threads = page.getByRole("group", { name: /^Thread by/ });
  await page.goto(`${first}?view=discussion`);
  await field.fill(text);
  await page.reload();
  await expect(field).toHaveValue(text);
  await button("Send").evaluate((send: HTMLElement) => [send.click(), send.click()]);
  await expect(field).toHaveValue("");
  await expect(threads.locator("li > p")).toHaveText([text]);

  await button("Reply").click();
  await threads.getByRole("textbox").fill("One more thing");
  await call(`${first}/threads/${(await call(`${first}/threads`)).threads[0].id}/resolution`, {});
  await expect(threads).toContainText("Resolved");
  await loseAnswer(/\/comments$/);
  await button("Send", threads).click();
  await expect(threads.locator("li > p")).toHaveText([text, "One more thing"]);
  await expect(threads).toContainText(/^Open/);
  await expect(threads.getByRole("textbox").or(threads.getByRole("alert"))).toHaveCount(0);

  await button("Remove").last().dblclick();
  await expect(button("Remove permanently")).toBeVisible();
  expect((await call(`${first}/threads`)).threads[0].comments[1].text).toBe("One more thing");
  await button("Remove permanently").click();
  await expect(threads).toContainText("Removed by its author.");

  await commit("code", movedTo(codePath(definitionOf("talked")), codeOf(2)));
  const second = await planOf("apps/talked", first);
  await call(`${second}/threads`, { text: "Too small" });
  await commit("code", movedTo(codePath(definitionOf("talked")), codeOf(3)));
  await page.goto(await planOf("apps/talked", second));
  const open = panel().getByRole("group", { name: "Open threads" });
  await expect(open).toContainText("Earlier plans have 2 open threads");
  await expect(open.getByRole("link")).toHaveCount(2);
});

test("approving many keeps its ticks, warns and follows as one plan's dialog does, and confirms each stack", async () => {
  const [one, two] = [await planOf("ruled/one"), await planOf("ruled/two")];
  const keys = ["ruled/one", "ruled/two", "team-a/db", "team-b/db", "apps/raced"].map((key) => `prod/${key}`);
  const row = (key: string) => dialog().getByRole("listitem").filter({ hasText: key });
  await call(`${one}/threads`, { text: "Is this sized right?" });
  await page.goto("/approve");
  for (const key of keys) await page.getByLabel(key).check();
  await page.getByRole("link", { name: "Read the plan" }).first().click();
  await expect(panel()).toBeVisible();
  await page.goBack();
  for (const key of keys) await expect(page.getByLabel(key)).toBeChecked();

  await button("Approve together").click();
  await expect(row("ruled/one")).toContainText(/^Vote only.*1 open thread.*Is this sized right\?/);
  await expect(dialog().locator(".d2h-ins").filter({ hasText: "approvePlan" })).toHaveCount(5);
  await comment().fill("All read");
  await dialog()
    .getByLabel(/for prod\/team-a\/db/)
    .fill("db");
  await expect(submit()).toBeDisabled();
  await dialog()
    .getByLabel(/for prod\/team-b\/db/)
    .fill("db");

  // The colleague acts while the click is on its way.
  const raced = await planOf("apps/raced");
  await page.route(/v1\/approvals$/, async (route) => {
    if (!route.request().postDataJSON().preview)
      await Promise.all([one, raced].map((plan) => call(`${plan}/approvals`, {})));
    await route.continue();
  });
  await submit().click();
  await expect(dialog().getByRole("alert")).toContainText("No plan was approved");
  await page.unrouteAll({ behavior: "wait" });
  await expect(row("ruled/one")).toContainText(/^Goes in/);
  await expect(row("apps/raced")).toContainText("second-approver@example.com has approved this plan already");
  await expect(comment()).toHaveValue("All read");
  expect([(await branches()).length, (await call(`${two}/approval/rules`)).votes]).toEqual([1, []]);

  await button("Approve 4 plans").click();
  await expect(row("ruled/two")).toContainText(/^Vote only/);
  await button("Done").click();
  await expect(page.getByLabel("prod/ruled/two")).toBeDisabled();
  await expect(page.getByRole("main")).toContainText("You have voted");
});

test("a withdrawal says that others share the branch, and that the merge came first", async () => {
  await page.goto(await planOf("team-a/db"));
  await button("Withdraw").click();
  await expect(dialog()).toContainText("It shares that with 2 other plans");
  await submit().click();
  await expect(panel()).toContainText("The approval shared its branch with 2 other plans");

  const plan = await planOf("apps/raced");
  await page.goto(plan);
  await button("Withdraw").click();
  await page.route(/\/approval$/, async (route) => {
    if (route.request().method() === "DELETE") {
      await merge(standIn.repositories.manifests, await proposalOf((await call(`${plan}/approval`)).approval.branch));
    }
    await route.continue();
  });
  await submit().click();
  await expect(panel()).toContainText("The withdrawal came too late to stop the merge");
});

test("set-up and actions are shown as under way or closed, and can be withdrawn", async () => {
  const main = page.getByRole("main");
  await page.goto("/set-up");
  await button(/^Preview the change for/).click();
  await submit().click();
  await expect(main).toContainText("Under way");
  await page.goto("/");
  await expect(main).toContainText("The set-up of 1 stack is under way");
  await expect(main).not.toContainText("a small change in Git");
  await page.goto("/stacks/prod/apps/unread");
  await expect(button("Suspend")).toBeVisible();
  await expect(button("Store readable plans")).toBeHidden();

  await page.goto("/stacks/prod/apps/paused");
  const suspend = async () => {
    await button("Suspend").click();
    await submit().click();
    await expect(main).toContainText(/Suspend\s*Under way/);
    // It is under way from the click on, and the dialog closes once its branch is pushed.
    await expect(dialog()).toBeHidden();
    const find = async () => (await branches()).find((branch) => branch.includes("suspend"))!;
    await expect.poll(find).toBeDefined();
    return find();
  };
  await close(standIn.repositories.manifests, await proposalOf(await suspend()));
  await expect(main).toContainText(/Suspend\s*Closed unmerged/);
  const branch = await suspend();
  await button("Withdraw").click();
  await submit().click();
  await expect(main).toContainText(/Suspend\s*Closed unmerged.*Withdrawn by Approver/);
  expect(await branches()).not.toContain(branch);
});

test("a change that someone else pushes first is entered as closed, under their name", async () => {
  // A colleague asks for it while our dialog is open.
  await page.goto("/stacks/prod/apps/paused");
  await button("Suspend").click();
  await expect(submit()).toBeEnabled();
  const { branch } = await call("/stacks/prod/apps/paused/actions/suspend", {});
  await expect(page.locator("main")).toContainText(/Suspend\s*Under way/);
  await expect(dialog()).toContainText("under way already: second-approver@example.com asked for it");
  await expect(submit()).toBeDisabled();

  const file = "clusters/prod/apps/paused.yaml";
  await commit("manifests", { [file]: `${await git(standIn.repositories.manifests, "show", `${branch}:${file}`)}\n` });
  const entries = page.getByRole("main").getByRole("listitem");
  await expect(async () => {
    await page.goto("/audit?stack=prod/apps/paused");
    await expect(entries.filter({ hasText: "brought the same change" })).toHaveText([/Closed.*Developer/], {
      timeout: 500,
    });
  }).toPass();
  await expect(entries.getByText("Merged", { exact: true })).toHaveCount(0);
});

test("the header fits large text on a phone, and says when signing out fails", async () => {
  await page.setViewportSize({ width: 320, height: 640 });
  await page.goto("/");
  await page.addStyleTag({ content: "html { font-size: 200% }" });
  const header = page.getByRole("banner");
  for (const control of await header.locator("a:visible, button:visible").all()) {
    await expect(control).toBeInViewport({ ratio: 1 });
  }
  await expect(button("Sign out")).toBeEnabled();
  await page.context().setOffline(true);
  await button("Sign out").click();
  await expect(header.getByRole("alert")).toContainText("you may still be signed in");
  await page.context().setOffline(false);
  await button("Sign out").click();
  await expect(page).toHaveURL(/signin/);
  expect((await page.request.get("/api/v1/session")).status()).toBe(401);
});
