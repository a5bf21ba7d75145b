// Takes the README's picture from the demo: `npx tsx scripts/screenshot.ts`, after a build.
import { chromium } from "@playwright/test";
import { signInAs, startDemo } from "@/e2e/harness/demo";
import config from "@/playwright.config";

const demo = await startDemo();
const browser = await chromium.launch(config.use?.launchOptions);
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 }, deviceScaleFactor: 1.5 });
  await page.goto(demo.url);
  await signInAs(page, "Approver");
  await page.getByRole("link", { name: /vault-policies/ }).click();
  await page.getByText("Nothing changes until it is merged").waitFor();
  await page.getByRole("button", { name: "Code diff" }).waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: "docs/images/plan.png" });
} finally {
  await browser.close();
  await demo.stop();
}
