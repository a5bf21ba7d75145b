import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import { PROJECT_ROOT } from "@/e2e/harness/programs";
import { type Claim, type Figure, ms, quantile } from "./measure";

const ROUNDS = 7;
const QUIET_MS = 1000;
/** Half of what the first release sent. */
const LIMIT_KB = 121;
/** Next.js builds this for its own faults, with none of our components in it. */
const EMPTY_PAGE = "/_global-error";
const OTHER_PAGES = ["/", "/stacks", "/approve", "/fleet/graph", "/audit"];

type Visit = <T>(work: (page: Page) => Promise<T>) => () => Promise<T>;

interface Start {
  /** Milliseconds since the navigation began, until a key's answer is painted. */
  answered: number;
  /** The same, until the page's scripts have taken it over. */
  started: number;
  /** The scripts that it had fetched by then, as they were sent. */
  kB: number;
}

const SCRIPTS = `performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".js"))`;
const SCRIPT_KB = `${SCRIPTS}.reduce((sum, one) => sum + one.encodedBodySize / 1000, 0)`;

/** Presses `k` in each frame until a change is the current one. Next.js's router marks the history once it has started. */
const WATCH_START = `window.start = new Promise((done) => {
  let [answered, isMarked] = [0, false];
  const frame = () => {
    if (isMarked) answered ||= performance.now();
    if (history.state?.__NA && (answered || !document.querySelector("article .line"))) {
      return done({ answered, started: performance.now(), kB: ${SCRIPT_KB} });
    }
    if (!isMarked && document.querySelector("article .line"))
      document.dispatchEvent(new KeyboardEvent("keydown", { key: "k", cancelable: true }));
    isMarked = document.querySelector("article[aria-current] .line") !== null;
    requestAnimationFrame(frame);
  };
  requestAnimationFrame(frame);
})`;

async function start(page: Page, url: string): Promise<Start> {
  await page.addInitScript(WATCH_START);
  await page.goto(url, { waitUntil: "commit" });
  return page.evaluate<Start>("start");
}

/** With what the page fetches after it has started, such as its dialogs. The first release sent gzip, and no Brotli. */
async function allScriptOf(page: Page, url: string): Promise<{ sent: number; gzipped: number }> {
  await start(page, url);
  let [before, now] = [-1, 0];
  while (now > before) {
    await page.waitForTimeout(QUIET_MS);
    [before, now] = [now, await page.evaluate<number>(SCRIPT_KB)];
  }
  const paths = await page.evaluate<string[]>(`${SCRIPTS}.map(({ name }) => new URL(name).pathname)`);
  const files = paths.map((path) => join(PROJECT_ROOT, decodeURIComponent(path).replace("/_next/", "/.next/")));
  return { sent: now, gzipped: files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length / 1000, 0) };
}

/** React and Next.js themselves, which every page loads. */
function frameworkKB(): number {
  const built = join(PROJECT_ROOT, ".next");
  const manifest = JSON.parse(readFileSync(join(built, "build-manifest.json"), "utf8")) as { rootMainFiles: string[] };
  return manifest.rootMainFiles.reduce((sum, file) => sum + statSync(join(built, `${file}.br`)).size / 1000, 0);
}

/** How soon a small plan's page answers, and how much script it and the others load, beside an empty Next.js page. */
export async function startClaims(visit: Visit, planUrl: string): Promise<Claim[]> {
  const { origin } = new URL(planUrl);
  const [plans, empties]: [Start[], Start[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    plans.push(await visit((page) => start(page, planUrl))());
    empties.push(await visit((page) => start(page, origin + EMPTY_PAGE))());
  }
  const median = (starts: Start[], of: keyof Start): number =>
    quantile(
      starts.map((one) => one[of]),
      0.5,
    );
  const kB = (what: string, value: number): Figure => ({ what, value, unit: "kB" });
  const { sent, gzipped } = await visit((page) => allScriptOf(page, planUrl))();
  const limit = kB("the limit", LIMIT_KB);
  const floor = kB("React and Next.js alone", frameworkKB());
  const claims: Claim[] = [
    {
      claim: "A small plan answers its first key soon",
      over: ms("a 20 kB plan's page", median(plans, "answered")),
      // In the first release, no key was answered before that.
      under: ms("until its scripts have started", median(plans, "started")),
      bound: { atMost: 0.5 },
    },
    {
      claim: "The same, until all its keys work",
      over: ms("a 20 kB plan's page", median(plans, "started")),
      under: ms("an empty Next.js page", median(empties, "started")),
    },
    {
      claim: "It loads little script",
      over: kB("all of a small plan's, as sent", sent),
      under: limit,
      bound: { atMost: 1 },
    },
    { claim: "The same, in gzip", over: kB("all of a small plan's", gzipped), under: limit },
    { claim: "The same, until it has started", over: kB("a small plan's script", median(plans, "kB")), under: floor },
  ];
  for (const path of OTHER_PAGES) {
    const other = await visit((page) => start(page, origin + path))();
    claims.push({ claim: "Another page's, until it has started", over: kB(path, other.kB), under: floor });
  }
  return claims;
}
