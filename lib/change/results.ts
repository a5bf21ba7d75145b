import type { Logger } from "pino";
import type { Fleet } from "@/lib/cluster/fleet";
import { recordOf } from "@/lib/db/database";
import type { Database } from "@/lib/db/tables";
import { findLive, findLiveSource } from "@/lib/manifest/fleet";
import { findOrigin } from "@/lib/manifest/origin";
import { WorkQueue } from "@/lib/queue/work-queue";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { hashIn } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";
import { breathe } from "@/lib/turns";
import { FINAL, type Manifests, observe, type Result, type Seen } from "./result";

const RESULTS_READ = 500;

type Unchanged = Pick<Result, "at" | "revision"> & { uid: string };

/** Which results each stack has had. The archive keeps only plans with changes that could be read. No access checks. */
export class Results {
  private readonly seen = new Map<string, Seen>();
  private readonly unsaved = new Set<{ stack: string; uid: string; result: Result }>();
  /** By stack, the last pass that found nothing to change. */
  private readonly unchanged = new Map<string, Unchanged>();
  private hasReadUnchanged = false;
  private readonly saves: WorkQueue;

  constructor(
    private readonly fleet: Fleet,
    private readonly db: Database,
    log: Logger,
  ) {
    const onError = (err: unknown): void => log.warn({ err }, "a stack's result was not saved");
    this.saves = new WorkQueue({ run: () => this.save(), onError }).start();
  }

  /** Every replica calls it, since each serves pages. */
  stackChanged(ref: StackRef): void {
    const [key, stack] = [stackKey(ref), this.fleet.stack(ref)];
    if (!stack) this.unchanged.delete(key);
    if (!stack || stack.isPreview) return void this.seen.delete(key);
    const { seen, past } = observe(this.seen.get(key), stack, () => this.manifestsOf(ref));
    this.seen.set(key, seen);
    const { uid } = stack;
    for (const result of past) {
      this.unsaved.add({ stack: key, uid, result });
      if (result.state === "no-changes") this.noteUnchanged(key, { ...result, uid });
    }
    if (past.length > 0) this.saves.add();
  }

  /** The past ones in no order, back to the last final one before `since`, and the one that holds now. */
  async of(ref: StackRef, since: Date): Promise<{ past: Result[]; latest: Result | null }> {
    const key = stackKey(ref);
    const { applied = null, latest = null } = this.seen.get(key) ?? {};
    const unsaved = [...this.unsaved].flatMap(({ stack, result }) => (stack === key ? result : []));
    const ofStack = this.db.selectFrom("stack_results").where("stack", "=", key).orderBy("at", "desc");
    const lastFinal = ofStack.where("at", "<", since.toISOString()).where("state", "in", FINAL).select("at").limit(1);
    const rows = await ofStack
      .select("data")
      .where("at", ">=", (row) => row.fn.coalesce(lastFinal, row.val("")))
      .limit(RESULTS_READ)
      .execute();
    return { past: [...rows.map(recordOf<Result>), ...unsaved, ...(applied ? [applied] : [])], latest };
  }

  /** For each stack, the last pass that found nothing to change before the status moved on to something else. */
  async lastUnchanged(): Promise<(stack: Stack) => Unchanged | undefined> {
    if (!this.hasReadUnchanged) {
      const unchanged = this.db.selectFrom("stack_results").where("state", "=", "no-changes");
      const newest = unchanged.select((row) => ["stack as key", row.fn.max("at").as("last")]).groupBy("stack");
      const rows = await unchanged
        .innerJoin(newest.as("newest"), (join) => join.onRef("key", "=", "stack").onRef("last", "=", "at"))
        .select(["stack", "data"])
        .execute();
      for (const row of rows) this.noteUnchanged(row.stack, recordOf(row));
      this.hasReadUnchanged = true;
    }
    return (stack) => {
      const found = this.unchanged.get(stackKey(stack));
      return found?.uid === stack.uid ? found : undefined;
    };
  }

  async stop(): Promise<void> {
    await this.saves.idle();
    await this.saves.stop();
  }

  private noteUnchanged(key: string, { at, revision, uid }: Unchanged): void {
    if (at >= (this.unchanged.get(key)?.at ?? "")) this.unchanged.set(key, { at, revision, uid });
  }

  private manifestsOf(stack: StackRef): Manifests {
    const { objects } = this.fleet;
    const origin = findOrigin(stack, objects);
    if (!origin.ok) return { fetched: null, synced: null };
    const { applier, syncedCommit: synced } = origin.value;
    const source = findLiveSource(objects, stack.cluster, findLive(objects, stack.cluster, applier)?.uses[0]);
    return { fetched: hashIn(source?.revision ?? null) ?? synced, synced };
  }

  private async save(): Promise<void> {
    for (const entry of this.unsaved) {
      const { stack, uid, result } = entry;
      const data = JSON.stringify({ ...result, uid });
      await this.db
        .insertInto("stack_results")
        .values({ stack, at: result.at, state: result.state, data })
        // A failure's condition is written a moment before its revision.
        .onConflict((conflict) =>
          result.state === "failed"
            ? conflict.columns(["stack", "at", "state"]).doUpdateSet({ data })
            : conflict.doNothing(),
        )
        .execute();
      this.unsaved.delete(entry);
      await breathe();
    }
  }
}
