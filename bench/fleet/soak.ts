import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { EVERYWHERE } from "@/e2e/harness/fleet/cluster";
import { teamName } from "@/e2e/harness/fleet/stacks";
import { until } from "@/e2e/harness/processes";
import { messageOf } from "@/lib/outcome";
import type { StackPage } from "@/lib/fleet/stacks";
import { MAX_LIMIT } from "@/lib/stack/filter";
import { type Claim, type Figure, ms, quantile, timed } from "../measure";
import { keepPlanning, type Planning, ROUND_MS } from "./plans";
import { openTabs } from "./readers";
import { memoryClaim, type Site, startSite, withCleanUp } from "./site";
import { noTraffic, read, Tab, type Traffic } from "./tab";
import { tourFor, visit } from "./tour";

const READERS = 50;
const IN_TEAMS = 20;
const IDLE_READERS = 5;
/** How long a reader stays on a page. */
const STAY_MS = 15_000;
const SAMPLE_MS = 2000;
/** What is live may grow by a twentieth, and what is resident, which swings more, by a tenth. */
const FLAT = { live: 1.05, resident: 1.1 };

interface Third {
  resident: number;
  live: number;
  /** The 95th percentile of the answers' times, and of those of opened pages. */
  slow: number;
  slowVisit: number;
}

const mb = (what: string, value: number): Figure => ({ what, value, unit: "MB" });

async function keepReading(tab: Tab, reader: number, signal: AbortSignal): Promise<void> {
  const stay = (length: number): Promise<void> => sleep(length, undefined, { signal }).catch(() => undefined);
  await stay((STAY_MS * reader) / READERS);
  for (let turn = reader; !signal.aborted; turn++) {
    const tour = await tourFor(tab, turn);
    await visit(tab, tour[turn % tour.length] ?? { page: "/" });
    await stay(STAY_MS);
  }
}

/** The 95th percentile of opened pages with no load: each screen, for as many of each kind of reader as the soak has. */
async function slowWhenIdle({ server }: Site): Promise<number> {
  const times: number[] = [];
  for (let reader = 0; reader < READERS; reader += READERS / IDLE_READERS) {
    const session = await server.signIn(reader < IN_TEAMS ? teamName(reader) : EVERYWHERE);
    const pages = (await tourFor(new Tab(server.url, session, noTraffic()), reader)).map(({ page }) => page);
    const open = (page: string): Promise<number> => timed(() => read(server.url + page, session.headers));
    // The first time, a page's code is loaded, RBAC is asked and plans are read.
    if (reader === 0 || reader === IN_TEAMS) for (const page of pages) await open(page);
    for (const page of pages) times.push(await open(page));
  }
  return quantile(times, 0.95);
}

/** A page that is being rendered is live too, and how many are is chance. The plans go on, so it is the least of three. */
async function liveAtRest(site: Site, traffic: Traffic): Promise<number> {
  await until("the readers' calls to end", async () => traffic.underWay === 0);
  return Math.min(...[await site.memory(), await site.memory(), await site.memory()].map(({ live }) => live));
}

async function watchFor(lengthMs: number, site: Site, traffic: Traffic): Promise<Third> {
  const [answeredBefore, visitedBefore] = [traffic.times.length, traffic.visits.length];
  const samples: number[] = [];
  for (const end = performance.now() + lengthMs; performance.now() < end; await sleep(SAMPLE_MS)) {
    samples.push((await site.metric("process_resident_memory_bytes")) / 1e6);
  }
  const slow = quantile(traffic.times.slice(answeredBefore), 0.95);
  const slowVisit = quantile(traffic.visits.slice(visitedBefore), 0.95);
  const live = liveAtRest(site, traffic);
  traffic.pause = live.catch(() => undefined);
  return { resident: quantile(samples, 0.5), live: await live, slow, slowVisit };
}

/** A server that fell behind, or dropped changes, has made no error that a reader would notice. */
async function checkCaughtUp({ server, cluster }: Site, { waiting }: Planning): Promise<void> {
  const { headers } = await server.signIn(EVERYWHERE);
  const names = waiting.map((index) => cluster.stacks[index]?.metadata).map((one) => `${one?.namespace}/${one?.name}`);
  await until("the list to show the plans that wait, and no others", async () => {
    const text = await read(`${server.url}/api/v1/stacks?phase=awaiting-approval&limit=${MAX_LIMIT}`, headers);
    const { items } = JSON.parse(text) as StackPage;
    const readable = items.flatMap(({ namespace, name, pendingPlan }) =>
      pendingPlan?.id ? `${namespace}/${name}` : [],
    );
    return items.length === names.length && readable.sort().join() === names.sort().join();
  });
}

/** The run has three thirds. The first warms up, and the last is held against what came before it. */
export async function soakSite(site: Site, minutes: number): Promise<Claim[]> {
  const traffic = noTraffic();
  const note = (error: unknown): null => (traffic.errors.push(messageOf(error)), null);
  const thirdMs = (minutes * 60_000) / 3;
  const idle = ms("an idle page's", await slowWhenIdle(site));
  const { first, middle, last, planning } = await withCleanUp(async (defer) => {
    const tabs = await openTabs(site, { count: READERS, inTeams: IN_TEAMS }, traffic, defer);
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    defer(() => ending.abort());
    const planner = keepPlanning(site.cluster, ending.signal).catch(note);
    const readers = tabs.map((tab, reader) => keepReading(tab, reader, ending.signal).catch(note));
    const third = (): Promise<Third> => watchFor(thirdMs, site, traffic);
    const thirds = { first: await third(), middle: await third(), last: await third() };
    ending.abort();
    await Promise.all(readers);
    return { ...thirds, planning: await planner };
  });
  if (planning) await checkCaughtUp(site, planning).catch(note);

  const errors = [...traffic.errors, ...site.complaints()];
  for (const error of errors.slice(0, 10)) console.error(error);
  const load = `${minutes} minutes, ${READERS} readers, ${planning?.made ?? 0} plans`;
  return [
    {
      claim: "Soak: no errors",
      over: { what: "failed, or logged", value: errors.length, unit: "errors" },
      under: { what: load, value: traffic.times.length, unit: "calls" },
      bound: { atMost: 0 },
    },
    {
      claim: "Soak: the plans kept coming",
      over: { what: "made", value: planning?.made ?? 0, unit: "plans" },
      under: { what: "due", value: (minutes * 60_000) / ROUND_MS, unit: "plans" },
      bound: { atLeast: 0.95 },
    },
    {
      claim: "Soak: live memory is flat",
      over: mb("at the end", last.live),
      under: mb("after the first third", first.live),
      bound: { atMost: FLAT.live },
    },
    {
      claim: "The same, in the last third",
      over: mb("at the end", last.live),
      under: mb("after the middle third", middle.live),
    },
    {
      claim: "Soak: resident memory is flat",
      over: mb("last third", last.resident),
      under: mb("middle third", middle.resident),
      bound: { atMost: FLAT.resident },
    },
    await memoryClaim(site),
    {
      claim: "Soak: answers stay quick",
      over: ms("95th percentile, the worse of the last two thirds", Math.max(middle.slow, last.slow)),
      under: idle,
      bound: { atMost: 3 },
    },
    {
      claim: "Soak: pages open quickly",
      over: ms("the same, of opened pages", Math.max(middle.slowVisit, last.slowVisit)),
      under: idle,
      bound: { atMost: 3 },
    },
  ];
}

export function soak(minutes: number, size: number): Promise<Claim[]> {
  return withCleanUp(async (defer) => soakSite(await startSite(size, defer), minutes));
}
