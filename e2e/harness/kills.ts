import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { until } from "./processes";
import { approveSomewhere, type Replica, type ReplicatedSite } from "./replicas";

export interface KillReport {
  kills: number;
  killsOfLeader: number;
  /** Each way in which a plan did not end in one pull request, one apply and one release. */
  faults: string[];
  pullRequests: number;
  auditEntries: number;
}

const AT_ONCE = 4;
/** At most. A restart costs as much as several approvals. */
const KILLS = 30;
const LIFE = ["approved", "merged", "applied", "released"];
const PATIENCE_MS = 600_000;

/** Takes turns between the leader and the other. It waits for a click to begin, so that each kill cuts off work. */
async function keepKilling(replicas: Replica[], clicks: () => number, gap: number, signal: AbortSignal) {
  const count = { kills: 0, killsOfLeader: 0 };
  while (!signal.aborted) {
    const due = Math.max(clicks() + 1, count.kills * gap);
    await until("a click", async () => signal.aborted || clicks() >= due, PATIENCE_MS);
    if (signal.aborted) break;
    await sleep((count.kills * 137) % 1000);
    const leads = await Promise.all(replicas.map((replica) => replica.leads()));
    const victim = Math.max(leads.indexOf(count.kills % 2 === 0), 0);
    count.kills++;
    count.killsOfLeader += Number(leads[victim]);
    await replicas[victim]?.restart("SIGKILL");
  }
  return count;
}

/** Approves each plan at both replicas at once, merges it and lets it be applied, while replicas are killed. */
export async function approveAmidKills(site: ReplicatedSite, plans: Map<string, string>): Promise<KillReport> {
  const { replicas, manifests } = site;
  const faults: string[] = [];
  const merging = pLimit(1);
  let clicks = 0;

  async function see(name: string, planId: string): Promise<void> {
    clicks++;
    const answers = await Promise.all([0, 1].map((first) => approveSomewhere(replicas, planId, first)));
    if (answers.some(({ status }) => status >= 300) || answers[0]?.body.id !== answers[1]?.body.id) {
      return void faults.push(`${name}: the two clicks gave ${JSON.stringify(answers)}`);
    }
    const opened = async (): Promise<unknown> => (await approveSomewhere(replicas, planId, clicks)).body.url;
    const url = answers[0]?.body.url ?? (await until(`the pull request of ${name}`, opened, PATIENCE_MS));
    const number = Number(String(url).split("/").at(-1));
    await merging(() => manifests.merge(number)).catch(async (error: Error) => {
      const pull = (await manifests.pulls()).find((one) => one.number === number);
      const { body } = await approveSomewhere(replicas, planId, 0);
      faults.push(`${name}: ${error.message} ${JSON.stringify([pull?.state, pull?.head.sha, body])}`);
    });
  }

  const approving = new AbortController();
  const killing = keepKilling(replicas, () => clicks, plans.size / KILLS, approving.signal);
  const applying = (async (): Promise<void> => {
    while (!approving.signal.aborted) await site.reconcile().then(() => sleep(2000));
  })();
  const limit = pLimit(AT_ONCE);
  await Promise.all([...plans].map(([name, id]) => limit(see, name, id))).finally(() => approving.abort());
  const [kills] = await Promise.all([killing, applying]);

  const releases = async (): Promise<boolean> => {
    await site.reconcile();
    const { body } = await replicas[0].call("GET", "/api/v1/audit?kind=released&limit=500");
    return (
      (body.items as { planId: string }[]).filter(({ planId }) => ids.has(planId)).length >= plans.size - faults.length
    );
  };
  const ids = new Set(plans.values());
  await until("every release", releases, PATIENCE_MS).catch((error: Error) => faults.push(error.message));

  const [pulls, trail] = [await manifests.pulls(), await site.verifiedTrail()];
  const ofApprovals = trail.filter(({ facts }) => facts.change !== "release");
  let pullRequests = 0;
  for (const [name, id] of plans) {
    const own = pulls.filter(({ body }) => body.includes(`/plans/${id}`));
    pullRequests += own.length;
    if (own.length !== 1 || !own[0]?.merged) faults.push(`${name} has ${own.length} pull requests`);
    const life = ofApprovals.filter(({ planId, kind }) => planId === id && LIFE.includes(kind)).map(({ kind }) => kind);
    if (life.toSorted().join() !== LIFE.toSorted().join()) faults.push(`${name} was ${life.join(", ")}`);
  }
  for (const { kind, flag } of trail) if (flag) faults.push(`An entry of the kind ${kind} is flagged: ${flag}`);
  return { ...kills, faults, pullRequests, auditEntries: trail.length };
}
