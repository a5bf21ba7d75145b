import { collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { Fleet } from "@/lib/cluster/fleet";
import { PHASES } from "@/lib/stack/stack";
import type { EventStream } from "./http/event-stream";

/** Counts and cluster names, never a stack's name. docs/security.md says who gets which. */
export function createMetrics(fleet: Fleet, events: EventStream): Registry {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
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
    name: "countersign_stacks",
    help: "Stacks by phase",
    labelNames: ["cluster", "phase"],
    collect() {
      for (const cluster of fleet.clusters.keys()) for (const phase of PHASES) this.set({ cluster, phase }, 0);
      for (const { cluster, phase } of fleet.stacks) this.inc({ cluster, phase });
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
