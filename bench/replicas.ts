import { approveAmidKills } from "@/e2e/harness/kills";
import { startReplicatedSite } from "@/e2e/harness/replicas";
import { withCleanUp } from "./fleet/site";
import type { Claim } from "./measure";

/** Two replicas on PostgreSQL, which are killed again and again while `approvals` plans are approved. */
export function replicasSurviveKills(approvals: number): Promise<Claim[]> {
  return withCleanUp(async (defer) => {
    const site = await startReplicatedSite(approvals, async (starting) => {
      const part = await starting;
      defer(() => part.stop());
      return part;
    });
    const plans = await site.waiting(site.replicas[0]);
    const { kills, killsOfLeader, faults, pullRequests, auditEntries } = await approveAmidKills(site, plans);
    for (const fault of faults.slice(0, 10)) console.error(fault);
    const load = `${kills} kills, ${killsOfLeader} of the leader`;
    return [
      {
        claim: "Kills: one pull request each",
        over: { what: "opened", value: pullRequests, unit: "pull requests" },
        under: { what: load, value: approvals, unit: "approvals" },
        bound: { atLeast: 1 },
      },
      {
        claim: "Kills: each is applied and released once",
        over: { what: "otherwise, or flagged", value: faults.length, unit: "faults" },
        under: { what: "in a trail that verifies", value: auditEntries, unit: "entries" },
        bound: { atMost: 0 },
      },
    ];
  });
}
