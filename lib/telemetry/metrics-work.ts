import { statfs } from "node:fs/promises";
import { Gauge, type Registry } from "prom-client";
import { ping } from "@/lib/db/database";
import { endOf, guardCertificates } from "@/lib/doctor/guard";
import { refOfKey } from "@/lib/stack/ref";
import { type Approval, hasEnded } from "@/lib/approval/records";
import type { Database } from "@/lib/db/tables";
import { promptly } from "./metrics";
import { toItems, type StackItemsDeps } from "@/lib/fleet/stack-items";

export interface Work {
  deps: StackItemsDeps;
  database: Database;
  dataDir: string;
  isLeader(): boolean;
}

type Sample = [labels: Record<string, string>, value: number];

/** `releasing`: it has ended, and its hold or its line is still in Git. */
const STAGES = ["open", "merged", "synced", "applying", "stalled", "releasing"];
const PING_PATIENCE_MS = 2000;

const stageOf = (approval: Approval): string => (hasEnded(approval) ? "releasing" : approval.state);
const secondsSince = (time: string): number => Math.max(0, Math.round((Date.now() - Date.parse(time)) / 1000));
const longest = (times: string[]): number => times.reduce((most, time) => Math.max(most, secondsSince(time)), 0);

/** The gauges of one scrape ask at once, and share one answer. */
function shared<T>(read: () => Promise<T>): () => Promise<T> {
  let running: Promise<T> | undefined;
  return () => (running ??= read().finally(() => (running = undefined)));
}

/** For each cluster, when each plan that waits for a person was made. */
async function waitingPlans(deps: StackItemsDeps): Promise<[cluster: string, plannedAt: string[]][]> {
  const { fleet } = deps;
  const items = await toItems(
    deps,
    fleet.stacks.filter(({ phase, isPreview }) => phase === "awaiting-approval" && !isPreview),
  );
  const waiting = items.filter(({ state }) => state === "awaiting-approval");
  return [...fleet.clusters.keys()].map((name) => [
    name,
    waiting.flatMap(({ cluster, pendingPlan }) => (cluster === name && pendingPlan?.plannedAt) || []),
  ]);
}

/** For each cluster and stage, when each approval got there. That is read from its events, so every replica agrees. */
function approvalStages({ ledger, fleet }: StackItemsDeps): () => Promise<[labels: Sample[0], since: string[]][]> {
  let known = new Map<string, string>();
  const keyOf = ({ id, state }: Approval): string => `${id} ${state}`;
  async function sinceOf({ planId, state, createdAt }: Approval): Promise<string> {
    const events = await ledger.read.events(planId);
    return events.reduce((latest, { kind, at }) => (kind === state && at > latest ? at : latest), createdAt);
  }
  return async () => {
    const unsettled = await ledger.read.unsettledApprovals();
    const since = new Map<string, string>();
    for (const approval of unsettled)
      since.set(keyOf(approval), known.get(keyOf(approval)) ?? (await sinceOf(approval)));
    known = since;
    return [...fleet.clusters.keys()].flatMap((cluster) =>
      STAGES.map((state): [Sample[0], string[]] => [
        { cluster, state },
        unsettled.flatMap(
          (one) => (one.stack.cluster === cluster && stageOf(one) === state && since.get(keyOf(one))) || [],
        ),
      ]),
    );
  };
}

async function unapprovedApplies({ ledger, fleet }: StackItemsDeps): Promise<Sample[]> {
  const counts = [...(await ledger.read.unapproved.openCounts())];
  return [...fleet.clusters.keys()].map((cluster) => [
    { cluster },
    counts.reduce((sum, [key, count]) => (refOfKey(key).cluster === cluster ? sum + count : sum), 0),
  ]);
}

function certificateEnds({ guarding, fleet }: StackItemsDeps): Sample[] {
  if (!guarding.config) return [];
  const { server, clientCa } = guardCertificates(guarding.config.tls);
  const callers = [...fleet.clusters.keys()].flatMap((cluster) => guarding.callerIn(cluster) ?? []);
  return [
    [{ certificate: "guard" }, endOf(server).getTime() / 1000],
    [{ certificate: "client-ca" }, endOf(clientCa).getTime() / 1000],
    ...callers.map(({ cluster, certificateExpiresAt }): Sample => [
      { certificate: "controller", cluster },
      Date.parse(certificateExpiresAt) / 1000,
    ]),
  ];
}

/** The metrics that are read from the database and the disk at each scrape. */
export function measureWork(registry: Registry, { deps, database, dataDir, isLeader }: Work): void {
  function gauge(name: string, help: string, labelNames: string[], read: () => Sample[] | Promise<Sample[]>): void {
    new Gauge({
      ...{ registers: [registry], name, help, labelNames },
      async collect() {
        const samples = await read();
        this.reset();
        for (const [labels, value] of samples) this.set(labels, value);
      },
    });
  }
  const plans = shared(() => waitingPlans(deps));
  const approvals = shared(approvalStages(deps));
  const isUp = shared(() => ping(database).then(() => 1));

  gauge("countersign_leader", "Whether this replica does the background work", [], () => [[{}, Number(isLeader())]]);
  gauge("countersign_database_up", "Whether the database answers", [], async () => [
    [{}, await promptly(isUp(), 0, PING_PATIENCE_MS)],
  ]);
  gauge("countersign_data_folder_free_bytes", "Free space where the data folder is", [], async () => {
    const { bavail, bsize } = await statfs(dataDir);
    return [[{}, bavail * bsize]];
  });
  gauge("countersign_waiting_plans", "Plans that wait for a person", ["cluster"], async () =>
    (await plans()).map(([cluster, times]) => [{ cluster }, times.length]),
  );
  gauge(
    "countersign_waiting_plan_oldest_seconds",
    "The age of the oldest plan that waits for a person",
    ["cluster"],
    async () => (await plans()).map(([cluster, times]) => [{ cluster }, longest(times)]),
  );
  gauge("countersign_approvals", "Approvals that are under way", ["cluster", "state"], async () =>
    (await approvals()).map(([labels, times]) => [labels, times.length]),
  );
  gauge(
    "countersign_approval_oldest_seconds",
    "The longest that an approval has been in its present state",
    ["cluster", "state"],
    async () => (await approvals()).map(([labels, times]) => [labels, longest(times)]),
  );
  gauge(
    "countersign_unapproved_applies",
    "Applies that nobody approved, and nobody has acknowledged",
    ["cluster"],
    () => unapprovedApplies(deps),
  );
  gauge(
    "countersign_certificate_expiry_timestamp_seconds",
    "When a certificate of the guard expires",
    ["certificate", "cluster"],
    () => certificateEnds(deps),
  );
}
