import { setImmediate as breathe, setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { WorkQueue } from "@/lib/queue/work-queue";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { FleetIndexStore, PlanRow } from "./index-store";
import type { PlanStore } from "@/lib/archive/store";

/** A query reads through the whole history of each. */
const STACKS_AT_ONCE = 10;
const PLANS_AT_ONCE = 20;
/** Changes that come together share a transaction. */
const GATHER_MS = 500;
const PATIENCE_MS = 1000;
const RETRY_MS = 10_000;

/** Keeps the index of addresses and of waits for approval up with the archive, in the background. */
export class Indexer {
  private readonly due = new Set<string>();
  private readonly retrying = { onError: (error: unknown) => this.failed(error), backOff: () => RETRY_MS };
  private readonly work = new WorkQueue<"archive" | "due">({
    run: (job) => (job === "archive" ? this.indexArchive() : this.indexDue()),
    ...this.retrying,
  });
  /** Apart from the plans, so that no chart waits for those. */
  private readonly waits = new WorkQueue<string>({ run: (key) => this.store.addWaits([key]), ...this.retrying });

  constructor(
    private readonly store: FleetIndexStore,
    private readonly plans: PlanStore,
    private readonly log: Logger,
  ) {}

  /** Catches up with whatever was archived, but not indexed, before this start. */
  start(): void {
    this.waits.start();
    this.work.start().add("archive");
  }

  approvalChanged(ref: StackRef): void {
    this.waits.add(stackKey(ref));
  }

  /** Resolves once every approval that was announced has been indexed. */
  waitsIndexed(): Promise<void> {
    return this.waits.idle();
  }

  planSeen(ref: StackRef): void {
    if (this.work.isOn) this.due.add(stackKey(ref));
    this.work.addAfter(GATHER_MS, "due");
  }

  /** For a reader, who should see what has just happened, but not wait for a whole archive to be indexed. */
  async catchUp(): Promise<void> {
    await Promise.race([this.work.addAndWait("due"), sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  async stop(): Promise<void> {
    await Promise.all([this.work.stop(), this.waits.stop()]);
  }

  private failed(error: unknown): void {
    this.log.error({ err: error }, "indexing failed, and will be tried again");
    this.work.addAfter(RETRY_MS, "archive");
  }

  private async indexArchive(): Promise<void> {
    const stacks = await this.store.plannedStacks();
    for (const key of stacks) this.due.add(key);
    while (stacks.length > 0 && this.work.isOn) {
      await this.store.addWaits(stacks.splice(0, STACKS_AT_ONCE));
      await breathe();
    }
    await this.indexDue();
  }

  private async indexDue(): Promise<void> {
    const due = [...this.due];
    this.due.clear();
    while (due.length > 0 && this.work.isOn) {
      const stacks = due.splice(0, STACKS_AT_ONCE);
      const plans = await this.store.unindexedPlans(stacks);
      while (plans.length > 0 && this.work.isOn) await this.index(plans.splice(0, PLANS_AT_ONCE));
      await breathe();
    }
  }

  private async index(plans: PlanRow[]): Promise<void> {
    const read = [];
    for (const plan of plans) {
      // One plan that can't be read must not keep the others out of the index.
      const head = await this.plans.head(plan.id).catch((error: unknown) => {
        this.log.warn({ err: error, plan: plan.id }, "a plan was not indexed");
      });
      if (!head) continue;
      // A deposed object shares its resource's address, and gives way to it.
      const isDeposed = ({ deposed }: { deposed?: string }): number => Number(deposed !== undefined);
      read.push({ ...plan, changes: head.changes.toSorted((a, b) => isDeposed(b) - isDeposed(a)) });
    }
    await this.store.addAddresses(read);
  }
}
