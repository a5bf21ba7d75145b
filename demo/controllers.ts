import { setTimeout as sleep } from "node:timers/promises";
import { hasLostStack, reconcileKustomizations } from "./flux/kustomizations";
import { findSource, reconcileSources } from "./flux/sources";
import { reconcilePreviews } from "./tofu/branch-planner";
import { Pass, type TofuContext } from "./tofu/pass";
import type { Terraform } from "./tofu/terraform";

export type ControllersOptions = Pick<TofuContext, "store" | "origins" | "runner"> & Partial<TofuContext>;

interface Visit {
  /** The generation, the revision and the request to reconcile that the last pass saw. */
  seen: string;
  dueAt: number;
}

/** Plays source-controller, kustomize-controller and tofu-controller for one cluster. */
export class Controllers {
  readonly context: TofuContext;
  private readonly visits = new Map<string, Visit>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly stopped = new AbortController();
  private loop?: Promise<void>;
  private round: Promise<unknown> = Promise.resolve();

  constructor(options: ControllersOptions) {
    this.context = { now: (): Date => new Date(), pace: { planMs: 0, applyMs: 0 }, lastPasses: new Map(), ...options };
  }

  /** Polls the repositories and acts on what it finds, until `stop`. */
  start(everyMs = 500): void {
    const { signal } = this.stopped;
    this.loop = (async (): Promise<void> => {
      while (!signal.aborted) {
        await this.step().catch((error: unknown) => signal.aborted || console.error(error));
        await sleep(everyMs, undefined, { signal }).catch(() => undefined);
      }
    })();
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    await this.loop;
    await Promise.all(this.running.values());
  }

  /** Syncs from Git, and returns once no stack has anything left to do. */
  async settle(): Promise<void> {
    await this.step();
    await this.settleStacks();
    const lost = await Promise.all([...this.context.lastPasses.keys()].map((uid) => hasLostStack(this.context, uid)));
    if (!lost.includes(true)) return;
    await this.step();
    await this.settleStacks();
  }

  /** Runs tofu-controller alone, so that a test can choose what it sees first. It doesn't wait for a retry interval. */
  async settleStacks(): Promise<void> {
    let before;
    do {
      await Promise.all(this.running.values());
      before = await this.blockedStacks();
      for (const uid of before) this.visits.delete(uid);
      await this.startPasses();
      await Promise.all(this.running.values());
    } while (String(await this.blockedStacks()) !== String(before));
  }

  /** Runs Flux and the Branch Planner alone. A hold lands before any stack sees the merge that carried it. */
  async sync(): Promise<void> {
    do await reconcileSources(this.context);
    while ((await reconcileKustomizations(this.context)) || (await reconcilePreviews(this.context)));
  }

  /** Makes a stack due, as the end of its interval would. */
  async wake({ namespace, name }: { namespace: string; name: string }): Promise<void> {
    const uid = (await this.context.store.get("Terraform", namespace, name))?.metadata.uid ?? "";
    await this.running.get(uid);
    this.visits.delete(uid);
  }

  private step(): Promise<void> {
    const step = this.round.then(() => this.sync()).then(() => this.startPasses());
    this.round = step.catch(() => undefined);
    return step;
  }

  private async stacks(): Promise<Terraform[]> {
    return (await this.context.store.list("Terraform")) as Terraform[];
  }

  private async blockedStacks(): Promise<string[]> {
    return (await this.stacks())
      .filter(({ status }) =>
        status?.conditions?.some(({ reason }) => /^(DependencyNotReady|DeletionBlocked)/.test(reason)),
      )
      .map(({ metadata }) => metadata.uid ?? "");
  }

  private async startPasses(): Promise<void> {
    // A stack that is busy now may be done, and its listed status old, by the time its turn comes.
    const busy = new Set(this.running.keys());
    for (const stack of await this.stacks()) {
      const uid = stack.metadata.uid ?? "";
      const source = await findSource(this.context.store, stack, stack.spec.sourceRef);
      const revision = source?.status?.artifact?.revision;
      const requestedAt = stack.metadata.annotations?.["reconcile.fluxcd.io/requestedAt"];
      const seen = `${stack.metadata.generation} ${revision} ${requestedAt}`;
      const last = this.visits.get(uid);
      if (busy.has(uid) || this.running.has(uid)) continue;
      if (last?.seen === seen && this.context.now().getTime() < last.dueAt) continue;

      const artifact = source && revision ? { url: source.spec.url, revision } : undefined;
      const pass = new Pass(this.context, stack, artifact).run().catch((error: unknown) => {
        if (!this.stopped.signal.aborted) console.error(error);
        return 5000;
      });
      const done = pass.then((waitMs) => {
        this.visits.set(uid, { seen, dueAt: this.context.now().getTime() + waitMs });
        this.running.delete(uid);
      });
      this.running.set(uid, done);
    }
  }
}
