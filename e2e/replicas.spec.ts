import { expect, test } from "@playwright/test";
import { approveAmidKills } from "./harness/kills";
import { missingPostgres } from "./harness/postgres";
import { missing } from "./harness/programs";
import { type Replica, REPLICA_PROGRAMS, type ReplicatedSite, startReplicatedSite } from "./harness/replicas";

const reason = missing(...REPLICA_PROGRAMS) ?? missingPostgres();
test.skip(reason !== null, reason ?? "");
test.describe.configure({ mode: "serial", timeout: 400_000 });

let site: ReplicatedSite;
let plans: [name: string, id: string][];
const started: { stop(): Promise<unknown> }[] = [];

test.beforeAll(async () => {
  test.setTimeout(400_000);
  site = await startReplicatedSite(7, async (starting) => {
    const part = await starting;
    started.push(part);
    return part;
  });
  plans = [...(await site.waiting(site.replicas[0]))];
});
test.afterAll(async () => {
  for (const part of started.reverse()) await part.stop();
});

const leaders = () => Promise.all(site.replicas.map((replica) => replica.leads()));
const approve = (replica: Replica, id: string) => replica.call("POST", `/api/v1/plans/${id}/approvals`);

/** All that a page on this replica is told, until the stream ends. */
async function listenTo({ url, headers }: Replica) {
  const response = await fetch(`${url}/api/v1/events`, { headers });
  const heard = { text: "" };
  const collect = new WritableStream({ write: (text) => void (heard.text += text) });
  void response.body!.pipeThrough(new TextDecoderStream()).pipeTo(collect);
  return heard;
}

test("both know each plan by one id, one leads, and a page on the leader hears of a click on the other", async () => {
  expect(plans).toHaveLength(7);
  expect([...(await site.waiting(site.replicas[1]))]).toEqual(plans);
  await expect.poll(async () => (await leaders()).toSorted()).toEqual([false, true]);
  const leader = (await leaders()).indexOf(true);

  const heard = await listenTo(site.replicas[leader]);
  const [name, id] = plans.pop()!;
  expect((await approve(site.replicas[1 - leader], id)).body).toMatchObject({ state: "open", url: expect.any(String) });
  await expect.poll(() => heard.text).toContain(`prod/apps/${name}`);
});

test("while the database is away each says so, and afterwards all goes on by itself", async () => {
  const [, id] = plans.pop()!;
  const [{ number, body }] = await site.manifests.pulls();
  const merged = /\/plans\/(\w+)/.exec(body)![1];
  await site.postgres.shutDown("crash");
  for (const replica of site.replicas) {
    expect(await approve(replica, id)).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining("The database can't be reached") },
    });
  }
  await site.manifests.merge(number);
  await site.reconcile();
  await site.postgres.startAgain();

  expect((await approve(site.replicas[0], id)).body).toMatchObject({ state: "open" });
  const applies = async () => (await site.replicas[1].call("GET", "/api/v1/audit?kind=applied")).body.items;
  await expect.poll(applies, { timeout: 60_000 }).toMatchObject([{ planId: merged, flag: null }]);
  expect((await site.replicas[0].call("GET", `/api/v1/plans/${merged}/approval`)).body).toMatchObject({
    approval: { state: "applied", appliedPlanId: merged },
  });
  await expect.poll(async () => (await leaders()).toSorted()).toEqual([false, true]);
});

test("a rolling restart drops no request, not even a click on the replica that is leaving", async () => {
  const leader = site.replicas[(await leaders()).indexOf(true)];
  const other = site.replicas.find((replica) => replica !== leader)!;
  const isReady = async () => (await fetch(`${leader.url}/readyz`)).ok;
  const [, id] = plans.pop()!;

  // Only what is asked before the signal is sure to arrive within the delay, however busy the machine is.
  const click = approve(leader, id);
  expect(await isReady()).toBe(true);
  const restarted = leader.restart("SIGTERM");
  expect((await click).body).toMatchObject({ state: "open", url: expect.any(String) });
  await expect.poll(() => other.leads()).toBe(true);
  expect((await approve(other, id)).body.id).toBe((await click).body.id);
  await restarted;
  expect(leader.log()).not.toContain("still under way");
});

test("with replicas killed at work, each approval ends in one pull request, and the trail verifies", async () => {
  const report = await approveAmidKills(site, new Map(plans));
  expect(report).toMatchObject({ faults: [], pullRequests: 4 });
  expect(report.killsOfLeader).toBeGreaterThan(0);
});
