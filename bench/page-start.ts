import type { Page } from "@playwright/test";
import { type Claim, type Figure, ms, quantile } from "./measure";

const ROUNDS = 7;
/** Half of what the first release took and loaded. */
const LIMIT = { ms: 285, kB: 121 };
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

/** Presses `k` in each frame until a change is the current one. Next.js's router marks the history once it has started. */
const WATCH_START = `window.start = new Promise((done) => {
  let [answered, isMarked] = [0, false];
  const frame = () => {
    if (isMarked) answered ||= performance.now();
    if (history.state?.__NA && (answered || !document.querySelector("article .line"))) {
      const named = [...document.querySelectorAll("script[src]")].map(({ src }) => src);
      const scripts = performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".js") && named.includes(name));
      return done({ answered, started: performance.now(), kB: scripts.reduce((sum, one) => sum + one.encodedBodySize, 0) / 1000 });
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
  const script = kB("a small plan's script", median(plans, "kB"));
  const floor = kB("an empty Next.js page's", median(empties, "kB"));
  const claims: Claim[] = [
    {
      claim: "A small plan answers its first key soon",
      over: ms("a 20 kB plan's page", median(plans, "answered")),
      under: ms("the limit", LIMIT.ms),
      bound: { atMost: 1 },
    },
    {
      claim: "The same, until all its keys work",
      over: ms("a 20 kB plan's page", median(plans, "started")),
      under: ms("an empty Next.js page", median(empties, "started")),
    },
    { claim: "It loads little script", over: script, under: kB("the limit", LIMIT.kB), bound: { atMost: 1 } },
    { claim: "The same, beside the least", over: script, under: floor },
  ];
  for (const path of OTHER_PAGES) {
    const other = await visit((page) => start(page, origin + path))();
    claims.push({ claim: "Another page's script", over: kB(path, other.kB), under: floor });
  }
  return claims;
}
