import type { Cluster } from "./cluster";
import { type Kind, TIMING, Watch, type WatchHandler, type WatchState } from "./watch";

/** Many installations will never grant the right, and each refusal is a line in their audit log. */
const FORBIDDEN_RETRY_MS = 120_000;

/** One kind, in each namespace of a cluster that we watch. Countersign works on without it. */
export class OptionalWatches<T> {
  private readonly watches: Watch<T>[];

  constructor({ client, config }: Cluster, kind: Kind, handler: WatchHandler<T>) {
    const timing = { ...TIMING, forbiddenRetryMs: FORBIDDEN_RETRY_MS };
    this.watches = (config.namespaces ?? [null]).map((scope) => new Watch(client, kind, scope, handler, timing));
  }

  start(signal: AbortSignal): void {
    for (const watch of this.watches) void watch.run(signal);
  }

  stateIn(namespace: string): WatchState["state"] {
    return this.watches.find((watch) => (watch.namespace ?? namespace) === namespace)?.status.state ?? "absent";
  }
}
