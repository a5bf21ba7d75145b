import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import { recordPlanSeen } from "@/lib/audit/plan-seen";
import type { SealParts } from "@/lib/guard/call";
import { upTo } from "@/lib/cached";
import { judging, RULES_VERSION } from "@/lib/plan/findings/judge";
import { changeHead } from "@/lib/plan/head";
import { Shelf, unpackAttributes } from "@/lib/plan/shelf";
import { assessRisk, type Risk } from "@/lib/plan/review/risk";
import { sha256 } from "@/lib/sha256";
import type { Change, Diff, Plan, PlanHead } from "@/lib/plan/model";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { ApplyResult, Mode } from "@/lib/stack/stack";
import type { Cause } from "@/lib/stack/unapproved";
import { batches, pacedBatches } from "@/lib/db/batches";
import { recordOf } from "@/lib/db/database";
import { databaseProblem } from "@/lib/outage";
import type { PackedPlan, PlanFacts, Section } from "@/lib/plan/packed";
import type { Database, Tables } from "@/lib/db/tables";
import { eachChange } from "./each-change";
import { indexColumns, PlanIndexes } from "./index-store";
import { unpacking } from "./packed-text";
import { SharedBytes } from "./shared-bytes";

export interface PlanRecord extends PlanFacts {
  id: string;
  stack: StackRef;
  uid: string;
  /** The controller's name for it, and the revision that it was planned at, as last seen. */
  name: string;
  revision: string | null;
  /** The revision at which it was first shown, once it has been renamed. */
  firstRevision?: string | undefined;
  /** The revision that was applied before it, if we saw that. */
  baseRevision: string | null;
  /** The `contentHash` of the plan as it was last made. What is shown stays as it was once someone has approved it. */
  latestHash?: string;
  /** When the apply before it ended. */
  priorApplyAt: string | null;
  /** Where its code is. `url` is null unless the source is a Git repository that we could see. */
  code: { url: string | null; path: string };
  mode: Mode;
  seenAt: string;
  /** When its wait began. A new name doesn't move that, but coming back after another plan, or after none, does. */
  plannedAt: string;
  /** When its first wait began, if it has come back since. */
  firstPlannedAt?: string | undefined;
  apply: ApplyResult | null;
  /** A plan of its name was applied then, which we could not read. It may have been this one. */
  unseenApplyAt?: string;
  /** The guard stopped it then, and the controller has not made it again since. */
  refusedAt?: string | undefined;
  /** Retention removed the plan itself then. Only this record is left. */
  prunedAt?: string;
  /** It destroys a stack that is being deleted. */
  isFinal?: boolean | undefined;
  /** Why its apply counts as one that nobody approved. */
  unapproved?: Cause | undefined;
}

const UNAPPROVED = sql<Cause | null>`(select min(cause) from unapproved_applies where plan_id = plans.id)`;
const RECORD = ["data", "pruned_at", UNAPPROVED.as("unapproved")] as const;

export async function unpack(packed: Uint8Array): Promise<string> {
  return (await promisify(gunzip)(packed)).toString();
}

function planOf(row: Pick<Tables["plans"], "data" | "pruned_at"> & { unapproved: Cause | null }): PlanRecord {
  const { pruned_at: prunedAt, unapproved } = row;
  return { ...recordOf<PlanRecord>(row), ...(prunedAt && { prunedAt }), ...(unapproved && { unapproved }) };
}

/** In place of those that the plan had. */
export async function writeChanges(db: Database, id: string, bySection: PackedPlan["attributes"]): Promise<void> {
  await db.deleteFrom("plan_changes").where("plan_id", "=", id).execute();
  const rows = Object.entries(bySection).flatMap(([section, changes]) =>
    changes.map((attributes, position) => ({ plan_id: id, section, position, attributes })),
  );
  for await (const batch of pacedBatches(rows)) await db.insertInto("plan_changes").values(batch).execute();
}

/** The archive. It checks no access: callers do. */
export class PlanStore {
  /** Plans that other rules judged stay stored as they were, and are judged again as they are read. */
  private readonly rejudged = new LRUCache<string, PlanHead>({
    maxSize: 100_000,
    sizeCalculation: ({ changes }) => changes.length + 10,
  });
  private readonly risks = new LRUCache<string, Risk>(upTo(20_000));
  private readonly bytes = new SharedBytes();

  readonly indexes: PlanIndexes;

  constructor(private readonly db: Database) {
    this.indexes = new PlanIndexes(db, async (id) => this.shelved(id, await this.head(id)));
  }

  /** With `content`, this also stores the plan itself: in place of what it had, or with `keep` only if it was pruned. */
  async save({ prunedAt, unapproved, ...record }: PlanRecord, content?: PackedPlan, keep = false): Promise<void> {
    const { id, seenAt, apply, unseenApplyAt } = record;
    const row = { seen_at: seenAt, applied: Number(Boolean(apply ?? unseenApplyAt)), data: JSON.stringify(record) };
    await this.db.transaction().execute(async (db) => {
      // Whoever needs both takes the trail's lock before the plan's.
      if (content && !keep) await recordPlanSeen(db, record, content.head);
      const { pruned_at } = await db
        .insertInto("plans")
        .values({ id, stack: stackKey(record.stack), ...row })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
        .returning("pruned_at")
        .executeTakeFirstOrThrow();
      if (!content || (keep && pruned_at === null)) return;
      if (pruned_at !== null) await db.updateTable("plans").set({ pruned_at: null }).where("id", "=", id).execute();
      await db.deleteFrom("plan_contents").where("plan_id", "=", id).execute();
      const { head, text, sealParts: seal_parts } = content;
      await db
        .insertInto("plan_contents")
        .values({ plan_id: id, head, text, seal_parts, ...indexColumns(content.index) })
        .execute();
      await writeChanges(db, id, content.attributes);
    });
  }

  async record(id: string): Promise<PlanRecord | undefined> {
    const row = await this.db.selectFrom("plans").select(RECORD).where("id", "=", id).executeTakeFirst();
    return row && this.withTodaysRisk(planOf(row));
  }

  /** By id. One that is not there is left out. */
  async records(ids: string[]): Promise<Map<string, PlanRecord>> {
    const rows = await this.db.selectFrom("plans").select(RECORD).where("id", "in", ids).execute();
    const records = new Map<string, PlanRecord>();
    for (const plan of rows.map(planOf)) records.set(plan.id, await this.withTodaysRisk(plan));
    return records;
  }

  /** Newest first: of one stack, or of all. Each has the `risk` that it was archived with. */
  async newest(limit: number, stack?: StackRef): Promise<PlanRecord[]> {
    const all = this.db.selectFrom("plans").select(RECORD).orderBy("seen_at", "desc").limit(limit);
    const rows = await (stack ? all.where("stack", "=", stackKey(stack)) : all).execute();
    return rows.map(planOf);
  }

  async head(id: string): Promise<PlanHead> {
    const stored = await unpack(await this.content(id, "head"));
    const head = JSON.parse(stored) as PlanHead;
    if (head.judgedBy === RULES_VERSION) return head;
    const key = `${id} ${sha256(stored)}`;
    const today = this.rejudged.get(key) ?? (await this.judgedAgain(await this.shelved(id, head)));
    this.rejudged.set(key, today);
    return today;
  }

  /** The masked text, or the masked JSON. */
  async text(id: string): Promise<string> {
    return unpack(await this.packedText(id));
  }

  /** Null if it is longer. */
  async textUpTo(id: string, maxBytes: number): Promise<string | null> {
    const pieces: Buffer[] = [];
    let size = 0;
    for await (const piece of unpacking(await this.packedText(id))) {
      if ((size += piece.length) > maxBytes) return null;
      pieces.push(piece);
    }
    return Buffer.concat(pieces).toString();
  }

  packedText(id: string): Promise<Uint8Array> {
    return this.content(id, "text");
  }

  /** The attributes of `count` changes from position `from`, each as gzipped JSON. */
  async packedAttributes(id: string, section: Section, from: number, count: number): Promise<Uint8Array[]> {
    const rows = await this.db
      .selectFrom("plan_changes")
      .select("attributes")
      .where((where) => where.and({ plan_id: id, section }))
      .where((where) => where.between("position", from, from + count - 1))
      .orderBy("position")
      .execute();
    return rows.map(({ attributes }) => this.bytes.share(attributes));
  }

  /** The attributes of the changes at `positions`, in that order. A position that the plan lacks gives none. */
  async attributes(id: string, section: Section, positions: number[]): Promise<Diff[][]> {
    const rows = await this.db
      .selectFrom("plan_changes")
      .select(["position", "attributes"])
      .where((where) => where.and({ plan_id: id, section }))
      .where("position", "in", positions.filter(Number.isSafeInteger))
      .execute();
    const packed = new Map(rows.map((row) => [row.position, row.attributes]));
    const result: Diff[][] = [];
    for (const position of positions) {
      const attributes = packed.get(position);
      result.push(attributes ? unpackAttributes(attributes) : []);
    }
    return result;
  }

  /** Null for a plan that has none. They never leave the server. */
  async sealParts(id: string): Promise<SealParts | null> {
    const row = await this.db
      .selectFrom("plan_contents")
      .select("seal_parts")
      .where("plan_id", "=", id)
      .executeTakeFirst();
    return row?.seal_parts ? (JSON.parse(await unpack(row.seal_parts)) as SealParts) : null;
  }

  /** As objects, a plan takes ten times its size: this is for small ones. */
  async whole(id: string): Promise<Plan> {
    const plan = await this.shelved(id, await this.head(id));
    const unpacked = (change: Change): Change => ({ ...change, attributes: change.attributes });
    return { ...plan, changes: plan.changes.map(unpacked), outside: plan.outside.map(unpacked) };
  }

  private async withTodaysRisk(record: PlanRecord): Promise<PlanRecord> {
    if (record.judgedBy === RULES_VERSION || record.prunedAt) return record;
    const key = `${record.id} ${record.contentHash}`;
    // One plan that can't be read must not take a list down. Its own page says what is wrong.
    const risk = this.risks.get(key) ?? (await this.head(record.id).then(assessRisk, () => undefined));
    this.risks.set(key, risk);
    return risk ? { ...record, risk } : record;
  }

  /** Its changes unpack their attributes when they are asked for. */
  private async shelved(id: string, head: PlanHead): Promise<Plan> {
    const shelf = new Shelf();
    const fill = async (section: Section): Promise<Change[]> => {
      const changes: Change[] = [];
      for (const heads of batches(head[section])) {
        const rows = await this.packedAttributes(id, section, changes.length, heads.length);
        for (const [at, one] of heads.entries()) {
          const packed = rows[at];
          if (!packed) throw new Error("The plan was replaced or pruned while it was being read.");
          changes.push(shelf.changeOf(one, packed));
        }
      }
      return changes;
    };
    return { ...head, changes: await fill("changes"), outside: await fill("outside") };
  }

  private async judgedAgain(plan: Plan): Promise<PlanHead> {
    const judge = judging();
    const head: PlanHead = { ...plan, judgedBy: RULES_VERSION, changes: [], outside: [] };
    await eachChange(plan, (change, section) => head[section].push(changeHead(judge(change, section))));
    return head;
  }

  /** A stack's status shows only its last apply, and a plan's id needs the one before the plan. True if it is new. */
  async noteApply(cluster: string, uid: string, at: string): Promise<boolean> {
    const { numInsertedOrUpdatedRows } = await this.db
      .insertInto("applies")
      .values({ cluster, uid, at })
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirst();
    return Boolean(numInsertedOrUpdatedRows);
  }

  /** The last apply that we saw end, or the last one before `before`. */
  async lastApplyAt(cluster: string, uid: string, before: string | null): Promise<string | null> {
    const all = this.db
      .selectFrom("applies")
      .select("at")
      .where((where) => where.and({ cluster, uid }))
      .orderBy("at", "desc");
    const row = await (before === null ? all : all.where("at", "<", before)).limit(1).executeTakeFirst();
    return row?.at ?? null;
  }

  /** Skipped if the database takes no writes: a plan must stay readable on a full disk. */
  async noteLook(username: string, plan: PlanRecord): Promise<void> {
    const at = new Date().toISOString();
    await this.db
      .insertInto("looks")
      .values({ username, stack: stackKey(plan.stack), plan_id: plan.id, at })
      .onConflict((conflict) => conflict.columns(["username", "stack", "plan_id"]).doUpdateSet({ at }))
      .execute()
      .catch((error: unknown) => {
        if (!databaseProblem(error)) throw error;
      });
  }

  /** The earlier plan of the same stack that the user opened last. */
  async lastLook(username: string, plan: PlanRecord): Promise<PlanRecord | null> {
    const row = await this.db
      .selectFrom("looks")
      .innerJoin("plans", "plans.id", "looks.plan_id")
      .select("plans.data")
      .where("looks.username", "=", username)
      .where("looks.stack", "=", stackKey(plan.stack))
      .where("plans.seen_at", "<", plan.seenAt)
      .where("plans.pruned_at", "is", null)
      .orderBy("looks.at", "desc")
      .limit(1)
      .executeTakeFirst();
    return row ? recordOf(row) : null;
  }

  private async content(id: string, column: "head" | "text"): Promise<Uint8Array> {
    const row = await this.db
      .selectFrom("plan_contents")
      .select(column)
      .where("plan_id", "=", id)
      .executeTakeFirstOrThrow();
    return this.bytes.share(row[column]);
  }
}
