import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Browser, expect, type Page, test } from "@playwright/test";
import { git } from "@/demo/git";
import { sampleStacks } from "@/demo/platform/sample-stacks";
import { type Role, type StandIn, startStandIn } from "@/demo/start";
import { type Countersign, startCountersign } from "./harness/countersign";
import { signInAs } from "./harness/demo";
import { freePort, makeFolder, removeFolder } from "./harness/processes";
import { missing, PROJECT_ROOT, requireProgram } from "./harness/programs";

const REGO = `package main
deny contains sprintf("%s keeps a key on disk.", [r.address]) if {
  some r in input.resource_changes
  r.type == "local_sensitive_file"
}
warn contains "Tell <b>the payments team</b> first." if true
`;

let folder: string;
let standIn: StandIn;
let server: Countersign;
let page: Page;

async function signedIn(browser: Browser, role: string): Promise<Page> {
  const opened = await (await browser.newContext({ baseURL: server.url })).newPage();
  await opened.goto("/");
  await signInAs(opened, role);
  return opened;
}

async function call(role: Role, path: string, body?: object) {
  const headers = { authorization: `Bearer ${standIn.tokens[role]}` };
  const init = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`${server.url}/api/v1${path}`, { headers, ...init });
  return { status: response.status, ...(await response.json()) };
}

async function planOf(name: string): Promise<string> {
  const find = async () =>
    (await call("viewer", "/stacks")).items.find((item: any) => item.name === name)?.pendingPlan?.id;
  await expect.poll(find).toBeTruthy();
  return find();
}

const panel = (on = page) => on.getByRole("region", { name: "Approval", exact: true });
const button = (name: string, on = page) => on.getByRole("button", { name, exact: true });

test.skip(missing("conftest") !== null, missing("conftest") ?? "");
test.describe.configure({ mode: "serial" });
test.beforeAll(async ({ browser }) => {
  folder = await makeFolder("rules");
  const stacks = sampleStacks(join(PROJECT_ROOT, "demo", "plans")).filter(
    ({ namespace, name }) => namespace === "regulated" || name === "app-secrets",
  );
  standIn = await startStandIn({ dir: join(folder, "stand-in"), stacks, port: await freePort() });
  await writeFile(join(folder, "main.rego"), REGO);
  const policy = {
    ...{ name: "house-rules", engine: "conftest", program: requireProgram("conftest") },
    ...{ paths: [join(folder, "main.rego")], match: { namespaces: ["payments"] }, override: { groups: ["approvers"] } },
  };
  const config = { ...JSON.parse(await readFile(standIn.config, "utf8")), policies: [policy] };
  server = await startCountersign({ port: standIn.port, config });
  page = await signedIn(browser, "Approver");
});
test.afterAll(async () => {
  await page?.context().close();
  await server?.stop();
  await standIn?.stop();
  await removeFolder(folder);
});

test("two people approve, and one person in a browser and with a token doesn't", async ({ browser }) => {
  const id = await planOf("ledger");
  await page.goto(`/plans/${id}`);
  await expect(panel()).toContainText("Needs 2 approvals from the group approvers, not from the change's author");
  await button("Approve").click();
  await button("Vote to approve").click();
  await expect(panel()).toContainText("Needs 1 more approval from the group approvers");
  await expect(button("Approve")).toBeDisabled();
  expect(await call("approver", `/plans/${id}/approvals`, {})).toMatchObject({
    ...{ status: 200, id: `${id.slice(0, 16)}-1`, state: "voting", branch: null, url: null },
  });

  await button("Withdraw vote").click();
  await button("Withdraw your vote").click();
  await expect(panel()).toContainText("Needs 2 approvals");
  await call("approver", `/plans/${id}/approvals`, {});

  const second = await signedIn(browser, "Second approver");
  await expect(second.getByRole("main")).toContainText("approver@example.com voted for it.");
  await second.goto(`/plans/${id}`);
  await button("Approve", second).click();
  await button("Approve and push a branch", second).click();
  await expect(panel(second)).toContainText("Waiting for the merge");
  await second.context().close();
  await expect(panel()).toContainText("On the votes of approver@example.com, Second approver");
  await page.goto("/");
  await expect(page.getByRole("main")).toContainText("Approved by approver@example.com, Second approver.");
});

test("what may never be destroyed is marked, and neither the page nor the API approves it", async () => {
  const id = await planOf("archive");
  await page.goto(`/plans/${id}`);
  await expect(panel().getByRole("link", { name: "vault_mount.transit" })).toBeVisible();
  await expect(page.getByRole("list", { name: "Rules and policies" }).first()).toContainText(
    "Blocked by rule keep-the-vault",
  );
  await expect(button("Approve")).toBeDisabled();
  await expect(button("Emergency override")).toHaveCount(0);
  const approve = (more: object) => call("approver", `/plans/${id}/approvals`, { confirm: "archive", ...more });
  expect(await approve({})).toMatchObject({ status: 422, reason: "never-destroy" });
  expect(await approve({ override: "Please" })).toMatchObject({ status: 422, reason: "no-override" });
  expect(await approve({ override: " " })).toMatchObject({ status: 400 });
});

test("a policy's denial stands beside its resource, and an override needs a reason", async () => {
  await page.goto(`/plans/${await planOf("app-secrets")}`);
  await expect(panel()).toContainText("Warning: Tell <b>the payments team</b> first.");
  await expect(page.getByRole("list", { name: "Rules and policies" })).toHaveText(
    "Denied by policy house-rules: local_sensitive_file.key keeps a key on disk.",
  );
  await expect(button("Approve")).toBeDisabled();

  await button("Emergency override").click();
  await page.getByLabel(/^To confirm/).fill("app-secrets");
  await expect(button("Override and push a branch")).toBeDisabled();
  await page.getByLabel(/^Reason/).fill("The old key has leaked");
  await button("Override and push a branch").click();
  await expect(panel()).toContainText("Approver set aside house-rules: The old key has leaked");
  await expect.poll(async () => (await fetch(standIn.channelsUrl)).text()).toContain("The old key has leaked");
});

test("a harmless plan is applied with no click", async () => {
  const applied = async () => (await call("viewer", "/stacks")).items.find((item: any) => item.name === "status-page");
  await expect.poll(applied).toMatchObject({ phase: "ready", pendingPlan: null });
  const subjects = await git(standIn.repositories.manifests, "log", "--grep=Countersign-Rule:", "--format=%s", "main");
  expect(subjects).toMatch(/^Approve \S+ for production\/regulated\/status-page$/);
});
