import { randomUUID } from "node:crypto";
import { listen } from "@/demo/listen";
import { type FleetCluster, startFleetCluster } from "@/e2e/harness/fleet/cluster";
import { commitFleet, type Repositories } from "@/e2e/harness/fleet/flux";
import { type FleetServer, startFleetServer } from "@/e2e/harness/fleet/server";
import { stackManifest } from "@/e2e/harness/fleet/stacks";
import { makeFolder, removeFolder } from "@/e2e/harness/processes";
import type { Claim } from "../measure";
import { type Probe, probeEnv, probeOf } from "../probe";

export const FLEET_SIZE = 5000;
export const CLUSTER = "production";
const MEMORY_LIMIT_MB = 500;

export interface Site extends Probe {
  cluster: FleetCluster;
  server: FleetServer;
  /** How many messages the notification channels have had. */
  notified(): number;
  /** A figure of `/metrics` that has no labels. */
  metric(name: string): Promise<number>;
  /** The lines that the server has logged as warnings or worse, or outside its log. */
  complaints(): string[];
}

/** Takes something to stop at the end. */
export type Defer = (stop: () => unknown) => void;

export async function withCleanUp<T>(work: (defer: Defer) => Promise<T>): Promise<T> {
  const stops: (() => unknown)[] = [];
  try {
    return await work((stop) => void stops.push(stop));
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}

/** A real API server with `size` stacks, and the built product in front of it. */
export async function startSite(size: number, defer: Defer): Promise<Site> {
  const folder = await makeFolder("fleet");
  defer(() => removeFolder(folder));
  const manifests = Array.from({ length: size }, (_, index) => stackManifest(index));
  const repositories = await commitFleet(folder, [CLUSTER], manifests);
  const cluster = await startFleetCluster(CLUSTER, size, repositories);
  defer(cluster.stop);
  return serveSite(cluster, repositories, defer);
}

export async function serveSite(cluster: FleetCluster, repositories: Repositories, defer: Defer): Promise<Site> {
  let notified = 0;
  const channel = await listen(async (request, response) => {
    notified++;
    request.resume().on("end", () => response.end("ok"));
  });
  defer(channel.stop);

  const kubeconfig = await cluster.kube.writeKubeconfig({ token: cluster.token });
  const url = { env: "CHANNEL_URL" };
  const server = await startFleetServer({
    repositories,
    clusters: [{ name: cluster.name, kubeconfig }],
    config: {
      notifications: [
        { name: "chat", type: "slack", url },
        { name: "hook", type: "webhook", url, signingKey: { env: "CHANNEL_KEY" } },
      ],
      rules: [{ name: "two-people", match: { labels: { stage: "prod" } }, approvers: 2 }],
    },
    env: {
      CHANNEL_URL: channel.url,
      CHANNEL_KEY: randomUUID(),
      ...probeEnv(),
    },
  });
  defer(server.stop);

  return {
    cluster,
    server,
    notified: () => notified,
    ...probeOf(server.log),
    async metric(name): Promise<number> {
      const text = await (await fetch(`${server.url}/metrics`)).text();
      return Number(new RegExp(`^${name} (.*)$`, "m").exec(text)?.[1]);
    },
    complaints: () =>
      server
        .log()
        .split("\n")
        .filter((line) => !/^($|probe |memory |cpu |\{"level":"(debug|info)",)/.test(line)),
  };
}

export async function memoryClaim(site: Site): Promise<Claim> {
  return {
    claim: "The server stays small",
    over: { what: "peak resident memory", value: (await site.memory()).peak, unit: "MB" },
    under: { what: "the limit", value: MEMORY_LIMIT_MB, unit: "MB" },
    bound: { atMost: 1 },
  };
}
