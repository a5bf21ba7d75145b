import { setTimeout as sleep } from "node:timers/promises";
import { manyUpdates, oneLargeValue } from "@/lib/plan/testing/large-plans";
import { type Claim, type Figure, medians, ms } from "./measure";
import { type PlanServer, servePlans, stackThatPlans } from "./plan-server";

const MANY = 20_000;
const FEW = 200;
const IDLE_MS = 20;
/** Reading the CPU time costs a little itself, so a page is timed over several requests. */
const REQUESTS = 10;

async function cpuMs({ url }: PlanServer): Promise<number> {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return 1000 * Number(/^process_cpu_seconds_total (.+)$/m.exec(metrics)?.[1]);
}

/** Waits until the server uses next to no CPU, so that one measurement isn't billed for another. Gives its time so far. */
async function quiet(server: PlanServer): Promise<number> {
  for (let last = await cpuMs(server); ;) {
    await sleep(300);
    const now = await cpuMs(server);
    if (!(now - last > IDLE_MS)) return now;
    last = now;
  }
}

async function cpuOf(server: PlanServer, work: () => Promise<unknown>): Promise<number> {
  const start = await quiet(server);
  await work();
  return (await cpuMs(server)) - start;
}

async function claimsOf(server: PlanServer): Promise<Claim[]> {
  async function get(path: string): Promise<number> {
    const answer = await fetch(server.url + path, { headers: { authorization: `Bearer ${server.tokens.viewer}` } });
    if (!answer.ok) throw new Error(`${path} answered ${answer.status}.`);
    return (await answer.arrayBuffer()).byteLength;
  }
  const [few, value, earlier] = [await server.planId("few"), await server.planId("value"), await server.planId("many")];
  let many = "";
  const archiving = await cpuOf(server, async () => {
    await server.pushLateChanges();
    many = await server.planId("many", earlier);
    await quiet(server);
  });

  // The server loads its own code on the first request of each kind, whatever the plan.
  for (const path of [`/plans/${few}`, `/api/v1/plans/${few}/search?q=10`, `/plans/${few}/compare/${value}`])
    await get(path);
  const page = (id: string) => async () => {
    const all = await cpuOf(server, async () => {
      for (let request = 0; request < REQUESTS; request++) await get(`/plans/${id}`);
    });
    return all / REQUESTS;
  };
  const cpu = await medians(3, { few: page(few), many: page(many), value: page(value) });
  const size = async (what: string, id: string): Promise<Figure> => ({
    what,
    value: (await get(`/plans/${id}`)) / 1000,
    unit: "kB",
  });
  const [small, smallSize] = [ms("200 resources", cpu.few), await size("200 resources", few)];
  const [manySize, valueSize] = [await size("20,000 resources", many), await size("one value of 5 MB", value)];

  const search = await cpuOf(server, () => get(`/api/v1/plans/${many}/search?q=10`));
  const comparison = await cpuOf(server, () => get(`/plans/${earlier}/compare/${many}`));
  await get(`/plans/${earlier}`);
  const marked = await cpuOf(server, () => get(`/plans/${many}`));

  const [twice, tenth, archived] = [{ atMost: 2 }, { atMost: 0.1 }, ms("archiving it", archiving)];
  return [
    {
      claim: "A long plan's page costs little CPU",
      over: ms("20,000 resources", cpu.many),
      under: small,
      bound: twice,
    },
    { claim: "And few bytes", over: manySize, under: smallSize, bound: twice },
    {
      claim: "A huge value's page costs little CPU",
      over: ms("one value of 5 MB", cpu.value),
      under: small,
      bound: twice,
    },
    { claim: "And few bytes", over: valueSize, under: smallSize, bound: twice },
    { claim: "A long plan's first search", over: ms("the search", search), under: archived, bound: tenth },
    { claim: "Its first comparison", over: ms("the comparison's page", comparison), under: archived, bound: tenth },
    { claim: "Its first page after a look at the last plan", over: ms("the page", marked), under: small },
  ];
}

/** All times are the server's CPU. A plan's page is read from the database at every request, as at the first. */
export async function largePlansAreCheap(): Promise<Claim[]> {
  const server = await servePlans([
    stackThatPlans("few", manyUpdates(FEW)),
    stackThatPlans("value", oneLargeValue(5_000_000)),
    stackThatPlans("many", manyUpdates(MANY, 1), manyUpdates(MANY, 2)),
  ]);
  try {
    return await claimsOf(server);
  } finally {
    await server.stop();
  }
}
