import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type Page } from "@playwright/test";
import { EVERYWHERE } from "@/e2e/harness/fleet/cluster";
import { firstState } from "@/e2e/harness/fleet/stacks";
import { until } from "@/e2e/harness/processes";
import { DEFAULT_LIMIT } from "@/lib/stack/filter";
import { launchOptions } from "@/e2e/harness/browser";
import { type Claim, ms, quantile } from "../measure";
import type { Kubectl } from "./kubectl";
import { CLUSTER, type Site, withCleanUp } from "./site";

const WARM_UPS = 2;
const ROUNDS = 11;
const ALLOWANCE_MS = 250;
/** Between two changes, so that each meets a page and a server at rest. */
const REST_MS = 700;

/** `window.shown` gives the time, on the machine's clock, at which the stack's row was painted as drifted. */
function watchRow(href: string): string {
  return `void (window.shown = new Promise((done) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector('a[href="${href}"]').closest("li").textContent.includes("Drifted")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => done(Date.now())));
    });
    observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  }))`;
}

async function openList({ server }: Site, browser: Awaited<ReturnType<typeof chromium.launch>>): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  await context.addCookies((await server.signIn(EVERYWHERE)).cookies);
  const page = await context.newPage();
  await Promise.all([page.waitForResponse(/\/api\/v1\/events/), page.goto(`${server.url}/stacks`)]);
  return page;
}

/** One write to a stack's status, timed to the list in Chromium and to kubectl's watch at once. */
export function changeClaim(site: Site, kubectl: Kubectl): Promise<Claim> {
  return withCleanUp(async (defer) => {
    const browser = await chromium.launch(launchOptions("chromium"));
    defer(() => browser.close());
    const page = await openList(site, browser);
    const printedAt = new Map<string, number>();
    await kubectl.watch((line) => printedAt.set(line.split(/\s+/, 2).join("/"), Date.now()), defer);

    const onPage = [...site.cluster.stacks.entries()].slice(0, DEFAULT_LIMIT);
    const chosen = onPage.filter(([index]) => firstState(index) === "unchanged").slice(0, WARM_UPS + ROUNDS);
    const times = { page: [] as number[], kubectl: [] as number[] };
    for (const [index, { metadata }] of chosen) {
      const key = `${metadata.namespace}/${metadata.name}`;
      await page.evaluate(watchRow(`/stacks/${CLUSTER}/${key}`));
      await sleep(REST_MS);
      const sentAt = Date.now();
      await site.cluster.pass(index, "drifted");
      const shownAt = await Promise.race([page.evaluate<number>("shown"), sleep(30_000, null, { ref: false })]);
      if (shownAt === null) throw new Error(`The change to ${key} never reached the page.`);
      times.page.push(shownAt - sentAt);
      times.kubectl.push((await until("kubectl's line", async () => printedAt.get(key))) - sentAt);
    }
    const [toPage, toKubectl] = [
      quantile(times.page.slice(WARM_UPS), 0.5),
      quantile(times.kubectl.slice(WARM_UPS), 0.5),
    ];
    return {
      claim: "A change reaches an open page",
      over: ms("painted in Chromium", toPage),
      under: ms(`2 × kubectl's watch (${toKubectl} ms) + ${ALLOWANCE_MS}`, 2 * toKubectl + ALLOWANCE_MS),
      bound: { atMost: 1 },
    };
  });
}
