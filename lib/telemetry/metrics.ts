import { collectDefaultMetrics, Counter, Gauge, Registry } from "prom-client";
import type { Fleet } from "@/lib/cluster/fleet";
import { within } from "@/lib/doctor/findings";
import { PHASES } from "@/lib/stack/stack";
import { type Known, statusOf } from "@/lib/stack/state";
import { onTally } from "@/lib/tally";
import manifest from "@/package.json";

/** Prometheus waits ten seconds for a scrape by default. */
const COLLECT_PATIENCE_MS = 3000;
const CLUSTER_STATES = ["live", "connecting", "absent", "forbidden", "unreachable"];
const VERDICTS = ["passed", "refused", "error"];

/** The work's result, or `instead` if it fails or takes too long for a scrape. */
export function promptly<T>(work: Promise<T>, instead: T, patienceMs = COLLECT_PATIENCE_MS): Promise<T> {
  return within(patienceMs, work, instead).catch(() => instead);
}

/** A scrape matters most when the database is down, so a metric that can't be had is left out of it. */
class ForgivingRegistry extends Registry {
  override async metrics(): Promise<string> {
    const texts = await Promise.all(
      this.getMetricsAsArray().map(({ name }) => promptly(this.getSingleMetricAsString(name), "")),
    );
    return `${texts.filter(Boolean).join("\n\n")}\n`;
  }
}

/** Series start at zero where their labels are known, since `increase` misses the first count of one that doesn't. */
function countOccurrences(registry: Registry, clusters: string[]): void {
  const counter = (name: string, help: string, labelNames: string[]): Counter =>
    new Counter({ registers: [registry], name, help, labelNames });
  const counters = {
    "remote-error": counter("countersign_remote_errors_total", "Failed calls to Git or to a forge's API", [
      "via",
      "repository",
    ]),
    "guard-verdict": counter("countersign_guard_verdicts_total", "The guard's answers", ["cluster", "verdict"]),
    "archive-failure": counter("countersign_archive_failures_total", "Failed tries to fetch or store a plan", [
      "cluster",
    ]),
    "notification-sent": counter("countersign_notifications_sent_total", "Posts that a channel took", ["channel"]),
    "limit-refusal": counter("countersign_limit_refusals_total", "Requests that a limit turned away", ["limit"]),
    "log-line": counter("countersign_log_lines_total", "Lines written to the log", ["level"]),
  };
  for (const cluster of clusters) {
    counters["archive-failure"].inc({ cluster }, 0);
    for (const verdict of VERDICTS) counters["guard-verdict"].inc({ cluster, verdict }, 0);
  }
  for (const level of ["warn", "error"]) counters["log-line"].inc({ level }, 0);
  onTally(({ kind, ...labels }) => counters[kind].inc(labels));
}

/** Counts and cluster names, never a stack's name. docs/operations.md lists them all, and says who gets which. */
export function createMetrics(fleet: Fleet, events: { size: number }, known: Known): Registry {
  const registry = new ForgivingRegistry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  countOccurrences(registry, [...fleet.clusters.keys()]);
  new Gauge({
    registers,
    name: "countersign_build_info",
    help: "The release that runs. Always 1",
    labelNames: ["version"],
  }).set({ version: manifest.version }, 1);
  new Gauge({
    registers,
    name: "countersign_cluster_up",
    help: "Whether the cluster's stacks are being watched",
    labelNames: ["cluster"],
    collect() {
      for (const { name, state } of fleet.health) this.set({ cluster: name }, Number(state === "live"));
    },
  });
  new Gauge({
    registers,
    name: "countersign_cluster_state",
    help: "1 for the state of the watch of the cluster's stacks, and 0 for the others",
    labelNames: ["cluster", "state"],
    collect() {
      for (const { name: cluster, state: now } of fleet.health) {
        for (const state of CLUSTER_STATES) this.set({ cluster, state }, Number(state === now));
      }
    },
  });
  new Gauge({
    registers,
    name: "countersign_stacks",
    help: "Stacks by phase",
    labelNames: ["cluster", "phase"],
    collect() {
      for (const cluster of fleet.clusters.keys()) for (const phase of PHASES) this.set({ cluster, phase }, 0);
      for (const stack of fleet.stacks) this.inc({ cluster: stack.cluster, phase: statusOf(stack, known).phase });
    },
  });
  new Gauge({
    registers,
    name: "countersign_event_streams",
    help: "Open pages that follow changes",
    collect() {
      this.set(events.size);
    },
  });
  return registry;
}
