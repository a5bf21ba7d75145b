import { expect, test } from "@playwright/test";
import { git } from "@/demo/git";
import { type Demo, signInAs, startDemo } from "./harness/demo";

let demo: Demo;
test.beforeAll(async () => {
  demo = await startDemo();
});
test.afterAll(() => demo?.stop());

test("a team's channel hears of its plan once, leads to it, and hears that it was applied", async ({ page }) => {
  const posts = (text: string) => page.getByRole("article").filter({ hasText: text });
  async function arrival(channel: string, text: string) {
    await expect(async () => {
      await page.goto(`${demo.channelsUrl}/?channel=${channel}`);
      expect(await posts(text).count()).toBe(1);
    }).toPass({ timeout: 90_000, intervals: [250] });
  }

  await arrival("on-call", "Drift found: production/access/vault-shared");
  await expect(posts("vault-shared")).toContainText("Signature verified");
  await arrival("on-call", "Failed: staging/network/vpc");
  await expect(posts("A plan waits")).toHaveCount(0);

  const waits = "A plan waits for approval: production/payments/vault-mounts";
  await arrival("payments", waits);
  await expect(posts(waits)).toContainText("Destroys");
  await expect(page.getByRole("article").filter({ hasNotText: "/payments/" })).toHaveCount(0);
  const plan = (await page.getByRole("link", { name: waits }).getAttribute("href"))!;
  await page.getByRole("link", { name: waits }).click();
  await signInAs(page, "Payments approver");
  await expect(page).toHaveURL(plan);

  const approvals = `${plan.replace("/plans/", "/api/v1/plans/")}/approvals`;
  const { branch } = await (await page.request.post(approvals, { data: { confirm: "vault-mounts" } })).json();
  await git(demo.repo, "update-ref", "refs/heads/main", `refs/heads/${branch}`);
  const applied = "Applied: production/payments/vault-mounts";
  await arrival("payments", applied);
  await expect(page.getByRole("link", { name: applied })).toHaveAttribute("href", plan);
  await expect(posts(waits)).toHaveCount(1);
});
