import { readFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import { addCommits, type Files, movedTo, readFiles } from "@/demo/git";
import type { StackDefinition } from "@/demo/platform/definition";
import { type StandIn, startStandIn } from "@/demo/start";
import type { Terraform } from "@/demo/tofu/terraform";
import { codeOf, planText, stack } from "@/lib/approval/testing/stacks";
import { type Countersign, startCountersign } from "./harness/countersign";
import { signInAs } from "./harness/demo";
import { freePort, makeFolder, removeFolder, until } from "./harness/processes";

// What stacks are called, wherever they show. Approvals go straight to Git, and the controllers act only when told to.

const of = (name: string, more: Partial<StackDefinition> = {}) =>
  stack(name, { cluster: "production", applied: codeOf(0), changes: stack(name).changes!.slice(0, 1), ...more });
const after = (name: string) => ({ spec: { dependsOn: [{ name }] } });
const STACKS = [
  ...["paused", "refused", "spent", "reverted"].map((name) => of(name)),
  of("drifting", { changes: [], drift: { text: planText(1) } }),
  of("writer", { outputs: ["url"], spec: { writeOutputsToSecret: { name: "url" } } }),
  ...[of("orphan", after("gone")), of("hen", after("egg")), of("egg", after("hen"))],
  ...["production", "staging"].map((cluster) => of("new", { cluster, applied: undefined })),
];

let dir: string;
let standIn: StandIn;
let server: Countersign;
let page: Page;
let aheadMs = 0;

test.describe.configure({ mode: "serial" });
test.beforeAll(async ({ browser }) => {
  dir = await makeFolder("states");
  standIn = await startStandIn({ dir, stacks: STACKS, port: await freePort(), manual: true });
  const { rules, guard, ...config } = JSON.parse(readFileSync(standIn.config, "utf8"));
  config.repositories[0].delivery = "direct";
  server = await startCountersign({ port: standIn.port, config: { ...config, approvals: { unguarded: "allow" } } });
  cluster().controllers.context.now = () => new Date(Date.now() + aheadMs);
  page = await (await browser.newContext({ baseURL: server.url })).newPage();
  await page.goto("/");
  await signInAs(page, "Approver");
});
test.afterAll(async () => {
  await page?.context().close();
  await server?.stop();
  await standIn?.stop();
  await removeFolder(dir);
});

const cluster = () => standIn.clusters[0]!;
const section = (name: string) => page.getByRole("region", { name, exact: true });
const rows = (name = "Stacks") => page.getByRole("list", { name, exact: true }).locator("> li");
const pathOf = (name: string) => `/stacks/production/apps/${name}`;
const statusOf = async (name: string) => ((await cluster().store.get("Terraform", "apps", name)) as Terraform).status!;

async function call(path: string, body?: object) {
  const answer = await fetch(`${server.url}/api/v1${path}`, {
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    headers: { authorization: `Bearer ${standIn.tokens.approver}`, "content-type": "application/json" },
  });
  return answer.ok ? ((await answer.json()) ?? {}) : null;
}
const decide = (name: string, route: string, body: object = {}) =>
  until(route, async () => call(`/plans/${(await call(pathOf(name)))?.pendingPlan?.id}/${route}`, body));

/** The controller's times are in whole seconds, and two plans must not share one. */
function settle() {
  aheadMs += 2000;
  return cluster().controllers.settle();
}
function commit(repository: string, files: Files) {
  const author = { name: "Maintainer", email: "maintainer@example.com" };
  return addCommits(repository, [{ branch: "main", message: "Change", author, date: new Date(), files }]);
}
const manifest = async (name: string) =>
  (await readFiles(standIn.repositories.manifests, "main"))[`clusters/production/apps/${name}.yaml`]!;

test("a stack that is Ready because it wrote its outputs still awaits approval", async () => {
  expect((await statusOf("writer")).conditions).toContainEqual(
    expect.objectContaining({ type: "Ready", status: "True" }),
  );
  await page.goto("/stacks?q=writer");
  await expect(rows()).toHaveText([/Awaiting approval/]);
});

test("a blocked stack's page names a missing dependency, and a circle", async () => {
  await page.goto(pathOf("orphan"));
  await expect(section("Failure")).toContainText("production/apps/gone doesn't exist.");
  await page.goto(pathOf("hen"));
  await expect(section("Failure")).toContainText(
    "cycle: production/apps/hen → production/apps/egg → production/apps/hen.",
  );
});

test("a stack is not armed between its release's merge and the sync", async () => {
  await decide("spent", "approvals");
  await until("the approval in Git", async () => (await manifest("spent")).includes("plan-main-"));
  await cluster().controllers.sync();
  await until("the sync", async () => (await call(pathOf("spent"))).approval?.state === "applying");
  await cluster().controllers.settleStacks();
  await until("the release", async () => (await call(pathOf("spent"))).approval === null);
  await page.goto(pathOf("spent"));
  await expect(page.getByText(/^approvePlan: plan-main-/)).toBeVisible();
  await expect(page.getByText("An approval is still armed")).toHaveCount(0);
  await page.goto("/");
  await expect(section("Needs attention").getByRole("listitem")).toHaveText([/drifting/]);
});

test("a suspended stack with an approval is Suspended, and Resume says that it applies the plan", async () => {
  const { planName } = await decide("paused", "approvals");
  await until("the approval in Git", async () => (await manifest("paused")).includes(planName));
  await page.goto(`/plans/${(await call(pathOf("paused"))).pendingPlan.id}?view=history`);
  await expect(section("History").getByRole("listitem").first()).toContainText("Approved");
  await expect(page.getByRole("main")).not.toContainText("Awaiting approval");
  await page.goto("/stacks?phase=approved");
  await expect(rows()).toHaveText([/paused.*Approved.*Merged/]);
  const suspended = (await manifest("paused")).replace("spec:", "spec:\n  suspend: true");
  await commit(standIn.repositories.manifests, { "clusters/production/apps/paused.yaml": suspended });
  await settle();
  await until("the sync", async () => (await call(pathOf("paused"))).approval?.state === "synced");

  for (const path of ["/stacks?phase=suspended", "/"]) {
    await page.goto(path);
    const row = page.getByRole("listitem").filter({ hasText: "paused" });
    await expect(row).toContainText("Suspended");
    await expect(row).not.toContainText("Synced");
  }
  await Promise.all([page.waitForRequest("**/api/v1/events*"), page.goto(pathOf("paused"))]);
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.getByRole("dialog")).toContainText(`Resuming applies the approved plan ${planName}.`);
});

test("a rejected plan's stack is Rejected everywhere, and keeps its phase in the API", async () => {
  await decide("refused", "rejection", { reason: "Not now" });
  await page.goto("/fleet");
  await page.getByRole("link", { name: "1 rejected" }).click();
  await expect(rows()).toHaveText([/refused.*Rejected/]);
  for (const path of [pathOf("refused"), "/fleet/revisions?q=refused", "/fleet/graph?q=refused"]) {
    await page.goto(path);
    await expect(page.getByRole("main").getByText("Rejected", { exact: true }).first()).toBeVisible();
    await expect(page.getByRole("main")).not.toContainText("Awaiting approval");
  }
  const { id } = (await call(pathOf("refused"))).pendingPlan;
  await page.goto(`/plans/${id}?view=history`);
  const badges = page.getByRole("main").getByText(/^(Rejected|Approved|Awaiting approval)$/);
  await expect(section("History").getByRole("listitem").first()).toContainText("Rejected");
  await expect(badges.first()).toHaveText("Rejected");
  await expect(page.getByRole("main")).not.toContainText("Awaiting approval");
  const { items } = await call("/stacks?phase=awaiting-approval&q=refused");
  expect(items).toMatchObject([{ phase: "awaiting-approval", state: "rejected" }]);
});

test("drift that is only planned again is not reconciled", async () => {
  await until("planning again", () => call(`${pathOf("drifting")}/actions/replan`, {}));
  await until("that in Git", async () => (await manifest("drifting")).includes("replan"));
  await settle();
  await page.goto("/stacks?q=drifting");
  await expect(rows()).toHaveText([/Awaiting approval/]);
  await page.goto(`${pathOf("drifting")}/scorecard`);
  await expect(section("Scorecard")).toContainText(/Reconciled: missed.*Drift was seen, and nothing has fixed it yet/);
});

test("a change that is reverted and lands again waits anew, at the newest revision that was reconciled", async () => {
  const { id } = (await call(pathOf("reverted"))).pendingPlan;
  const messages = async () => (await (await fetch(standIn.channelsUrl)).text()).split(`/plans/${id}"`).length - 1;
  await expect.poll(messages, { timeout: 30_000 }).toBe(1);
  const land = async (size: number, state: string) => {
    await commit(standIn.repositories.code, movedTo("apps/reverted", codeOf(size)));
    await settle();
    await until(state, async () => (await call(pathOf("reverted"))).state === state);
    return statusOf("reverted");
  };
  const { lastPlannedRevision: reconciled } = await land(0, "ready");
  const { lastPlanAt } = await land(1, "awaiting-approval");

  await page.goto("/?q=apps/reverted");
  await expect(section("Waiting for review").locator("time")).toHaveAttribute("datetime", lastPlanAt!);
  await page.goto("/fleet/revisions");
  await expect(page.getByRole("row", { name: /reverted/ }).getByTitle(reconciled!)).toBeVisible();
  await expect(page.getByRole("rowheader", { name: /new/ })).toHaveText("apps/newNever applied");
  await expect.poll(messages, { timeout: 30_000 }).toBe(2);
});

test("the audit trail finds an apply by its approver's name and whole address, and says what it did to a resource", async ({
  browser,
}) => {
  const { id, name } = (await call(pathOf("writer"))).pendingPlan;
  const comment = "👩\u200d💻 می\u200cخواهم";
  // Only a sign-in gives a name.
  const colleague = await browser.newPage({ baseURL: server.url });
  await colleague.goto(`/plans/${id}`);
  await signInAs(colleague, "Second approver");
  await colleague.getByRole("button", { name: "Approve", exact: true }).click();
  await colleague.getByRole("dialog").getByRole("textbox").fill(comment);
  await colleague.getByRole("dialog").locator("[type=submit]").click();
  await until("the approval in Git", async () => (await manifest("writer")).includes(name));
  await until("the apply", () => settle().then(async () => (await call(`/audit?kind=applied&plan=${id}`)).items[0]));
  await colleague.close();
  const entries = page.getByRole("main").getByRole("listitem");

  await page.goto("/audit");
  await expect(entries.filter({ hasText: comment }).first()).toContainText("Second approver");
  await page.getByLabel("Person").fill("Second approver");
  await page.locator("select[name=kind]").selectOption({ label: "Applies" });
  await page.getByLabel("Person").press("Enter");
  await expect(entries).toHaveText([/Applied.*apps\/writer/]);

  await page.goto("/audit");
  await entries.getByRole("link", { name: "approver@example.com", exact: true }).first().click();
  await expect(page.getByLabel("Person")).toHaveValue('"approver@example.com"');
  await expect(entries.filter({ hasText: /Applied.*apps\/spent/ })).toHaveCount(1);
  await expect(entries.filter({ hasText: "apps/writer" })).toHaveCount(0);

  const query = "address=terraform_data.pool&kind=applied&stack=production/apps/writer";
  await page.goto(`/audit?${query}`);
  await expect(entries).toHaveText([/Update terraform_data.pool.*second-approver@example.com/]);
  const exported = await (await page.request.get(`/api/v1/audit/export?format=csv&${query}`)).text();
  const [head = [], row = []] = exported
    .trim()
    .split("\r\n")
    .map((line) =>
      line
        .replaceAll('""', "'")
        .split(/,(?=(?:[^"]*"[^"]*")*[^"]*$)/)
        .map((cell) => cell.slice(1, -1)),
    );
  expect(["actor", "address", "action"].map((column) => row[head.indexOf(column)])).toEqual([
    expect.stringContaining("second-approver@example.com"),
    "terraform_data.pool",
    "update",
  ]);
});

test("the filters always say what the rows are filtered by", async () => {
  const field = (name: string) => page.getByRole("search").getByLabel(name, { exact: true });
  await page.goto("/stacks?phase=Blocked&namespace=apps&mode=nonsense");
  await expect(page).toHaveURL(/stacks\?phase=blocked&namespace=apps$/);
  await expect(field("State")).toHaveValue("blocked");
  await expect(rows()).toHaveCount(3);

  await Promise.all([page.waitForRequest("**/api/v1/events*"), page.goto("/stacks?namespace=gone&q=egg")]);
  await expect(field("Namespace")).toHaveValue("gone");
  await page.getByRole("banner").getByRole("link", { name: "Stacks" }).click();
  await expect(rows()).toHaveCount(STACKS.length);
  for (const name of ["Namespace", "Search stacks"]) {
    await field(name).focus();
    await page.goBack();
    await expect(rows()).toHaveCount(0);
    await expect(field("Namespace")).toHaveValue("gone");
    await expect(field("Search stacks")).toHaveValue("egg");
    await page.goForward();
    await expect(rows()).toHaveCount(STACKS.length);
    await expect(field(name)).toHaveValue("");
  }
});

test("a click just after typing is not lost", async () => {
  // The pause after typing would end while the stack's page is still on its way.
  await page.route(/apps\/hen\?_rsc/, async (route) => {
    await new Promise((resolve) => setTimeout(resolve, 300));
    await route.continue();
  });
  await page.getByLabel("Search stacks").focus();
  await page.evaluate((path) => {
    document.execCommand("insertText", false, "h");
    document.querySelector<HTMLElement>(`a[href="${path}"]`)!.click();
  }, pathOf("hen"));
  await expect(page.getByRole("heading", { level: 1 })).toContainText("hen");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a palette that is first opened with no network says so, and leaves the page as it is", async () => {
  await Promise.all([page.waitForRequest("**/api/v1/events*"), page.goto("/fleet")]);
  await page.context().setOffline(true);
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("alert").filter({ hasText: "The search could not be loaded" })).toBeVisible();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Fleet");
  await page.context().setOffline(false);
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("dialog")).toBeVisible();
});
