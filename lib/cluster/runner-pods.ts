import { EventEmitter } from "node:events";
import { z } from "zod";
import type { StackRef } from "@/lib/stack/ref";
import { runnerName, type RunnerPod } from "@/lib/stack/trouble/lock";
import type { Fleet } from "./fleet";
import { OptionalWatches } from "./optional-watches";
import type { Kind, WatchState } from "./watch";

export const RUNNER_CONTAINER = "tf-runner";

const PODS: Kind = {
  group: "",
  kind: "Pod",
  plural: "pods",
  versions: ["v1"],
  selector: { labelSelector: "app.kubernetes.io/name=tf-runner" },
};

const reason = z.object({ reason: z.string().optional() }).optional();
const pod = z.object({
  metadata: z.object({ namespace: z.string(), name: z.string(), uid: z.string(), creationTimestamp: z.string() }),
  status: z
    .object({
      phase: z.string().optional(),
      reason: z.string().optional(),
      conditions: z.array(z.object({ reason: z.string().optional() })).default([]),
      containerStatuses: z
        .array(
          z.object({
            name: z.string(),
            restartCount: z.number().default(0),
            state: z
              .object({ waiting: reason, terminated: reason, running: z.object({ startedAt: z.string() }).optional() })
              .default({}),
          }),
        )
        .default([]),
    })
    .catch({ conditions: [], containerStatuses: [] }),
});

/** What the control plane writes of a pod whose node it has lost. */
const LOST = ["NodeLost", "NodeNotReady", "DeletionByTaintManager", "DeletionByPodGC", "ContainerStatusUnknown"];

/** A pod's spec holds its environment, so none of it is kept. */
function toRunnerPod(raw: unknown): RunnerPod | null {
  const parsed = pod.safeParse(raw);
  if (!parsed.success) return null;
  const { metadata, status } = parsed.data;
  const own = status.containerStatuses.find(({ name }) => name === RUNNER_CONTAINER);
  const { waiting, running, terminated } = own?.state ?? {};
  const reasons = [status, terminated, ...status.conditions].map((part) => part?.reason ?? "");
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    uid: metadata.uid,
    createdAt: metadata.creationTimestamp,
    restarts: own?.restartCount ?? 0,
    container: running
      ? { state: "running", startedAt: running.startedAt }
      : terminated
        ? { state: "ended", reason: terminated.reason ?? null }
        : { state: "waiting", reason: waiting?.reason ?? null },
    isLost: status.phase === "Unknown" || reasons.some((each) => LOST.includes(each)),
  };
}

/** The stack whose runner a pod of this name is. */
export function stackOfRunner(cluster: string, namespace: string, podName: string): StackRef | null {
  const suffix = runnerName("");
  return podName.endsWith(suffix) ? { cluster, namespace, name: podName.slice(0, -suffix.length) } : null;
}

/** The runner pods of every cluster. */
export class RunnerPods extends EventEmitter<{ changed: [StackRef] }> {
  private readonly watches = new Map<string, OptionalWatches<RunnerPod>>();
  /** By name, and then by cluster and namespace. */
  private readonly pods = new Map<string, Map<string, RunnerPod>>();

  constructor(fleet: Fleet) {
    super();
    for (const [name, cluster] of fleet.clusters) {
      const changed = (before?: RunnerPod, after?: RunnerPod): void => this.changed(name, before, after);
      this.watches.set(name, new OptionalWatches(cluster, PODS, { reduce: toRunnerPod, changed }));
    }
  }

  start(signal: AbortSignal): void {
    for (const watches of this.watches.values()) watches.start(signal);
  }

  stateAt({ cluster, namespace }: StackRef): WatchState["state"] {
    return this.watches.get(cluster)?.stateIn(namespace) ?? "absent";
  }

  /** The pod of this name in the stack's namespace. */
  beside({ cluster, namespace }: StackRef, podName: string): RunnerPod | null {
    return this.pods.get(podName)?.get(`${cluster}/${namespace}`) ?? null;
  }

  /** The pods of this name everywhere else. */
  namesakes(stack: StackRef, podName: string): RunnerPod[] {
    const own = this.beside(stack, podName);
    return [...(this.pods.get(podName)?.values() ?? [])].filter((other) => other !== own);
  }

  private changed(cluster: string, before: RunnerPod | undefined, after: RunnerPod | undefined): void {
    const either = after ?? before;
    if (!either || JSON.stringify(before) === JSON.stringify(after)) return;
    const { namespace, name } = either;
    const places = this.pods.get(name) ?? new Map<string, RunnerPod>();
    if (after) places.set(`${cluster}/${namespace}`, after);
    else places.delete(`${cluster}/${namespace}`);
    if (places.size > 0) this.pods.set(name, places);
    else this.pods.delete(name);
    const stack = stackOfRunner(cluster, namespace, name);
    if (stack) this.emit("changed", stack);
  }
}
