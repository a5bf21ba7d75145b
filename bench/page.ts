import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type Browser, chromium, type Page } from "@playwright/test";
import { launchOptions } from "@/e2e/harness/browser";
import { type Claim, medians, ms, quantile, timed } from "./measure";
import { startClaims } from "./page-start";
import { recordedPlan, servePlans, stackThatPlans } from "./plan-server";

const PATIENCE_MS = 120_000;
const PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))";

/** A tab that draws nothing for this long is frozen: it is the most that Web Vitals calls a good response. */
const FROZEN_MS = 200;
/** How long a tab must go on without freezing, before we believe that it has stopped. */
const QUIET_MS = 1000;

/** Milliseconds since the navigation began. */
interface Opening {
  /** The plan's first lines are painted. */
  painted: number;
  /** They are painted, the document has loaded, and the tab freezes no more. */
  readable: number;
}

/** The one test for every page. It goes by the page's own clock, since a frozen tab answers no question. */
function watchOpening(firstLines: string): string {
  return `window.opening = new Promise((done) => {
    let [lastFrame, thawed, hasLines, painted] = [0, 0, false, 0];
    const frame = () => {
      const now = performance.now();
      if (now - lastFrame > ${FROZEN_MS}) thawed = now;
      lastFrame = now;
      if (hasLines) painted ||= now;
      hasLines ||= document.querySelector(${JSON.stringify(firstLines)})?.checkVisibility();
      const loaded = performance.getEntriesByType("navigation")[0]?.loadEventEnd;
      const readable = Math.max(painted, loaded, thawed);
      if (painted && loaded && now - readable > ${QUIET_MS}) done({ painted, readable });
      else requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  })`;
}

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
async function inNewTab<T>(browser: Browser, token: string, visit: (page: Page) => Promise<T>): Promise<T> {
  const extraHTTPHeaders = { authorization: `Bearer ${token}` };
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, extraHTTPHeaders });
  context.setDefaultTimeout(PATIENCE_MS);
  try {
    return await visit(await context.newPage());
  } finally {
    await context.close();
  }
}

async function show(page: Page, url: string, firstLines = "article .line"): Promise<Opening> {
  await page.addInitScript(watchOpening(firstLines));
  await page.goto(url);
  return page.evaluate<Opening>("opening");
}

/** Usable: the page has started, and its own handlers answer a key. */
function openPlan(page: Page, url: string): Promise<number> {
  return timed(async () => {
    await page.goto(url, { waitUntil: "commit" });
    // `k` makes the first change the current one, once the page listens.
    await page.waitForFunction(() => {
      document.dispatchEvent(new KeyboardEvent("keydown", { key: "k", cancelable: true }));
      return document.querySelector("article[aria-current]:not([data-early]) .line") !== null;
    });
    await page.evaluate(PAINTED);
  });
}

/** A `<pre>` that arrives with its text in it, which the browser lays out again and again as more comes. */
function servedPre(text: string): string {
  return `<pre>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</pre>`;
}

/** A `<pre>` that gets its text all at once, and is laid out once. */
const FILLED_PRE = `<pre></pre><script type="module">
  document.querySelector("pre").textContent = await (await fetch("/plan")).text();
</script>`;

async function showBare(page: Page, body: string, text: string): Promise<Opening> {
  const html = `<!doctype html>${body}`;
  const server = createServer((request, response) => {
    const isText = request.url === "/plan";
    response.setHeader("content-type", `text/${isText ? "plain" : "html"}; charset=utf-8`).end(isText ? text : html);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    return await show(page, `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, "pre:not(:empty)");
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
    const launched = (browser = await chromium.launch(launchOptions("chromium")));
    const visit =
      <T>(work: (page: Page) => Promise<T>) =>
      () =>
        inNewTab(launched, server.tokens.viewer, work);

    // The server loads its own code on its first request, whatever the plan.
    await visit((page) => openPlan(page, small))();
    const paints: number[] = [];
    const open = await medians(7, {
      largeShown: visit(async (page) => {
        const { painted, readable } = await show(page, large);
        paints.push(painted);
        return readable;
      }),
      smallShown: visit(async (page) => (await show(page, small)).readable),
      large: visit((page) => openPlan(page, large)),
      small: visit((page) => openPlan(page, small)),
    });
    const frames = await medians(3, {
      idle: visit((page) => slowFrame(page, small, () => page.waitForTimeout(1000))),
      scrolling: visit((page) => slowFrame(page, large, scroll)),
      searching: visit((page) => slowFrame(page, large, () => search(page, "東京-217 — Übersicht 19"))),
    });
    const served = await visit((page) => showBare(page, servedPre(text), text))();
    const filled = await visit((page) => showBare(page, FILLED_PRE, text))();

    const starting = await startClaims(visit, small);

    const [ours, idle] = [ms("the 10 MB plan's page", open.largeShown), ms("slow frame at rest", frames.idle)];
    return [
      {
        claim: "Readable sooner than bare text",
        over: ms("10 MB served in a `<pre>`", served.readable),
        under: ours,
        bound: { atLeast: 20 },
      },
      { claim: "The same, if a script fills it", over: ms("10 MB put in a `<pre>`", filled.readable), under: ours },
      {
        claim: "The first lines alone, painted",
        over: ms("10 MB served in a `<pre>`", served.painted),
        under: ms("the 10 MB plan's page", quantile(paints, 0.5)),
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
      ...starting,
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
