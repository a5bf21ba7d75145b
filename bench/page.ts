import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type Browser, chromium, type Page } from "@playwright/test";
import playwright from "@/playwright.config";
import { type Claim, medians, ms, quantile, timed } from "./measure";
import { recordedPlan, servePlans, stackThatPlans } from "./plan-server";

const PATIENCE_MS = 60_000;
const PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))";

/** By the page's own clock: asking from outside would wait for its scripts, which run after the lines are drawn. */
const NOTE_FIRST_LINES = `window.linesShown = new Promise((done) => {
  const look = () => {
    if (!document.querySelector("article .line")?.checkVisibility()) return requestAnimationFrame(look);
    requestAnimationFrame(() => done(performance.now()));
  };
  requestAnimationFrame(look);
})`;

/** From now on, the length of each frame goes into `frameLengths`. */
const RECORD_FRAMES = `{
  window.frameLengths = [];
  let last = performance.now();
  const tick = () => {
    frameLengths.push(performance.now() - last);
    last = performance.now();
    requestAnimationFrame(tick);
  };
  requestAnimationFrame(tick);
}`;

/** A new browser profile for each visit, so that nothing is cached. */
async function inNewTab(browser: Browser, token: string, visit: (page: Page) => Promise<number>): Promise<number> {
  const extraHTTPHeaders = { authorization: `Bearer ${token}` };
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, extraHTTPHeaders });
  context.setDefaultTimeout(PATIENCE_MS);
  try {
    return await visit(await context.newPage());
  } finally {
    await context.close();
  }
}

/** Readable: the first change's lines are painted, which is also where the bare `<pre>`'s time ends. */
async function showPlan(page: Page, url: string): Promise<number> {
  await page.addInitScript(NOTE_FIRST_LINES);
  await page.goto(url);
  return page.evaluate<number>("linesShown");
}

/** Usable: the page also answers a key. */
function openPlan(page: Page, url: string): Promise<number> {
  return timed(async () => {
    await page.goto(url, { waitUntil: "commit" });
    // `k` makes the first change the current one, once the page listens.
    await page.waitForFunction(() => {
      document.dispatchEvent(new KeyboardEvent("keydown", { key: "k", cancelable: true }));
      return document.querySelector("article[aria-current] .line") !== null;
    });
    await page.evaluate(PAINTED);
  });
}

/** As other dashboards do it: fetch the text, and put it in a `<pre>`. */
async function openBarePre(page: Page, text: string): Promise<number> {
  const html = `<!doctype html><meta charset="utf-8"><pre></pre><script>
    window.shown = fetch("/plan").then((answer) => answer.text()).then((text) => { document.querySelector("pre").textContent = text; })
      .then(() => ${PAINTED}).then(() => performance.now());
  </script>`;
  const server = createServer((request, response) => {
    const isText = request.url === "/plan";
    response.setHeader("content-type", `text/${isText ? "plain" : "html"}; charset=utf-8`).end(isText ? text : html);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    return await page.evaluate<number>("shown");
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

/** The length that 95% of frames stay under, while `act` runs. */
async function slowFrame(page: Page, url: string, act: (page: Page) => Promise<void>): Promise<number> {
  await openPlan(page, url);
  await page.evaluate(RECORD_FRAMES);
  await act(page);
  return quantile(await page.evaluate<number[]>("frameLengths"), 0.95);
}

async function scroll(page: Page): Promise<void> {
  await page.mouse.move(900, 600);
  for (let turn = 0; turn < 150; turn++) {
    await page.mouse.wheel(0, 120);
    await page.waitForTimeout(16);
  }
}

async function search(page: Page, query: string): Promise<void> {
  await page.getByRole("searchbox").pressSequentially(query, { delay: 100 });
  await page.keyboard.press("Enter");
  await page.locator("[data-target]").first().waitFor();
}

export async function pageIsQuick(): Promise<Claim[]> {
  const text = recordedPlan("size-10mb/tofu.txt.gz");
  const server = await servePlans([
    stackThatPlans("large", text),
    stackThatPlans("small", recordedPlan("grafana-update/tofu.txt")),
  ]);
  let browser: Browser | undefined;
  try {
    const [large, small] = [
      `${server.url}/plans/${await server.planId("large")}`,
      `${server.url}/plans/${await server.planId("small")}`,
    ];
    const launched = (browser = await chromium.launch(playwright.use?.launchOptions));
    const visit = (work: (page: Page) => Promise<number>) => () => inNewTab(launched, server.tokens.viewer, work);

    // The server loads its own code on its first request, whatever the plan.
    await visit((page) => openPlan(page, small))();
    const open = await medians(7, {
      largeShown: visit((page) => showPlan(page, large)),
      smallShown: visit((page) => showPlan(page, small)),
      large: visit((page) => openPlan(page, large)),
      small: visit((page) => openPlan(page, small)),
    });
    const frames = await medians(3, {
      idle: visit((page) => slowFrame(page, small, () => page.waitForTimeout(1000))),
      scrolling: visit((page) => slowFrame(page, large, scroll)),
      searching: visit((page) => slowFrame(page, large, () => search(page, "東京-217 — Übersicht 19"))),
    });
    const bare = await visit((page) => openBarePre(page, text))();

    const [ours, idle] = [ms("the 10 MB plan's page", open.largeShown), ms("slow frame at rest", frames.idle)];
    return [
      {
        claim: "Readable sooner than bare text",
        over: ms("10 MB in a `<pre>`", bare),
        under: ours,
        bound: { atLeast: 20 },
      },
      {
        claim: "A large plan opens like a small one",
        over: ours,
        under: ms("a 20 kB plan's page", open.smallShown),
        bound: { atMost: 2 },
      },
      {
        claim: "It answers keys as soon",
        over: ms("the 10 MB plan's page", open.large),
        under: ms("a 20 kB plan's page", open.small),
        bound: { atMost: 2 },
      },
      {
        claim: "Scrolling 10 MB is smooth",
        over: ms("slow frame", frames.scrolling),
        under: idle,
        bound: { atMost: 2.5 },
      },
      {
        claim: "Searching 10 MB is smooth",
        over: ms("slow frame", frames.searching),
        under: idle,
        bound: { atMost: 2.5 },
      },
    ];
  } finally {
    await browser?.close();
    await server.stop();
  }
}
