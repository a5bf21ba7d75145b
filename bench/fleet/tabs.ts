import { setTimeout as sleep } from "node:timers/promises";
import { EVERYWHERE } from "@/e2e/harness/fleet/cluster";
import { firstState } from "@/e2e/harness/fleet/stacks";
import { until } from "@/e2e/harness/processes";
import { type Claim, ms, quantile } from "../measure";
import { type Site, startSite, withCleanUp } from "./site";
import { noTraffic, read, Tab, type Traffic } from "./tab";
import { tourFor } from "./tour";

const TABS = 50;
const LISTS = ["/", "/stacks", "/approve"];
const RENDER_ROUNDS = 5;
const CHANGES = 5;
const WATCH_MS = 500;
/** A server that uses less than this in `WATCH_MS` has nothing to do. */
const IDLE_CPU_MS = 15;

/** The server's CPU time for `work` and all that follows from it. */
async function costOf(site: Site, traffic: Traffic, work: () => Promise<unknown>): Promise<number> {
  const before = await site.cpu();
  await work();
  let now = before;
  await until("the server to rest", async () => {
    const last = now;
    await sleep(WATCH_MS);
    now = await site.cpu();
    return now - last < IDLE_CPU_MS && traffic.underWay === 0;
  });
  return now - before;
}

/** One status change while 50 people have a tab open, ten on each of three lists, on plans and on stacks. */
export function manyTabsClaims(site: Site): Promise<Claim[]> {
  return withCleanUp(async (defer) => {
    const { server, cluster } = site;
    const traffic = noTraffic();
    const quiet = [...cluster.stacks.keys()].filter((index) => firstState(index) === "unchanged");
    const planAgain = (): Promise<void> => cluster.pass(quiet.pop() ?? NaN, "unchanged");
    const fail = (): Promise<void> => cluster.pass(quiet.shift() ?? NaN, "failed");
    async function typicalCost(change: () => Promise<void>, refreshes = 0): Promise<number> {
      const costs: number[] = [];
      for (let round = 0; round < CHANGES; round++) {
        const before = traffic.times.length;
        const isShown = async (): Promise<boolean> => traffic.times.length - before >= refreshes;
        costs.push(await costOf(site, traffic, () => change().then(() => until("the tabs to refresh", isShown))));
      }
      if (traffic.errors.length > 0) throw new Error(traffic.errors.slice(0, 5).join("\n"));
      return quantile(costs, 0.5);
    }
    await costOf(site, traffic, async () => undefined);
    const alone = { planAgain: await typicalCost(planAgain), fail: await typicalCost(fail) };

    const session = await server.signIn(EVERYWHERE);
    for (let reader = 0; reader < TABS; reader++) {
      const tab = new Tab(server.url, await server.signIn(EVERYWHERE), traffic);
      defer(() => tab.close());
      const tour = reader % 5 < LISTS.length ? [] : await tourFor(tab, reader);
      const own = tour.find(({ page }) => page.startsWith(reader % 5 === 3 ? "/plans/" : "/stacks/"));
      await tab.open(LISTS[reader % 5] ?? own?.page ?? "/");
    }
    await costOf(site, traffic, async () => undefined);

    const renders = Array.from({ length: RENDER_ROUNDS }, () => LISTS).flat();
    const allRenders = await costOf(site, traffic, async () => {
      for (const page of renders) await read(`${server.url}${page}?_rsc`, { ...session.headers, rsc: "1" });
    });
    const render = ms("one list's render", allRenders / renders.length);

    const bound = { atMost: 3 };
    const claim = "A change costs a few renders";
    return [
      {
        claim,
        over: ms(`${TABS} tabs, a stack plans and finds nothing`, await typicalCost(planAgain)),
        under: render,
        bound,
      },
      {
        claim,
        over: ms(`${TABS} tabs, a stack that 20 show fails`, await typicalCost(fail, 20)),
        under: render,
        bound,
      },
      {
        claim: "The same, with no tab open",
        over: ms("a stack plans and finds nothing", alone.planAgain),
        under: render,
      },
      { claim: "The same, with no tab open", over: ms("a stack fails", alone.fail), under: render },
    ];
  });
}

export function manyTabsAreCheap(size: number): Promise<Claim[]> {
  return withCleanUp(async (defer) => manyTabsClaims(await startSite(size, defer)));
}
