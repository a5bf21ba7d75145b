import { expect, type Page } from "@playwright/test";
import { merge, readProposal } from "@/demo/web/branches";
import { type Demo, signInAs } from "./harness/demo";
import { test } from "./harness/shared-demo";

let demo: Demo;
test.beforeAll(({ sharedDemo }) => {
  demo = sharedDemo;
});

const SOON = { timeout: 90_000, intervals: [250] };
const posts = (page: Page, text: string) => page.getByRole("article").filter({ hasText: text });

/** Opens the channel once it has exactly one post with this text. */
async function arrival(page: Page, channel: string, text: string) {
  await expect(async () => {
    await page.goto(`${demo.channelsUrl}/?channel=${channel}`);
    expect(await posts(page, text).count()).toBe(1);
  }).toPass(SOON);
  return posts(page, text);
}

async function approve(stack: string, body: object = {}): Promise<string> {
  const headers = { authorization: `Bearer ${demo.tokens.approver}` };
  const call = async (path: string, init = {}) =>
    (await fetch(`${demo.url}/api/v1/${path}`, { headers, ...init })).json();
  let approval: any;
  await expect(async () => {
    const { items } = await call("stacks?limit=1000");
    const { pendingPlan } = items.find(({ cluster, namespace, name }) => `${cluster}/${namespace}/${name}` === stack);
    approval = await call(`plans/${pendingPlan.id}/approvals`, { method: "POST", body: JSON.stringify(body) });
    expect(approval).toMatchObject({ branch: expect.any(String) });
  }).toPass(SOON);
  return approval.branch;
}

/** Countersign commits to main by itself too, and may get there first. */
async function land(branch: string) {
  await expect(async () => {
    expect(await merge(demo.repo, (await readProposal(demo.repo, branch))!)).toBe(true);
  }).toPass(SOON);
}

test("a team's channel hears of its plan once, leads to it, and hears that it was applied", async ({ page }) => {
  const waits = "A plan waits for approval: production/payments/vault-mounts";
  await expect(await arrival(page, "payments", waits)).toContainText("Destroys");
  await expect(page.getByRole("article").filter({ hasNotText: "/payments/" })).toHaveCount(0);
  const plan = (await page.getByRole("link", { name: waits }).getAttribute("href"))!;
  await land(await approve("production/payments/vault-mounts", { confirm: "vault-mounts" }));

  const applied = await arrival(page, "payments", "Applied: production/payments/vault-mounts");
  await expect(posts(page, waits)).toHaveCount(1);
  await applied.getByRole("link").click();
  await signInAs(page, "Payments approver");
  await expect(page).toHaveURL(plan);
});

test("the webhook gets drift, failures and the guard's refusal, signed, and an override's reason pings nobody", async ({
  page,
}) => {
  await approve("production/regulated/ledger", { override: "Wake <!channel> and <@U1>" });

  const override = await arrival(page, "production", "Emergency override: production/regulated/ledger");
  await expect(override).toContainText("Wake <!channel> and <@");
  await expect(page.locator("mark")).toHaveCount(0);

  const titles = [
    "Drift found: production/access/vault-shared",
    "Failed: staging/network/vpc",
    "The guard refused an apply: staging/web/gateway",
  ];
  for (const title of titles) await expect(await arrival(page, "on-call", title)).toContainText("Signature verified");
  await expect(posts(page, "A plan waits")).toHaveCount(0);
});
