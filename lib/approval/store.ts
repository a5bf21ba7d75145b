import { appendEntries, isRecorded, lockTrail, readHead } from "@/lib/audit/append";
import type { Head } from "@/lib/audit/chain";
import type { NewEntry } from "@/lib/audit/entry";
import { isUnderWay, type Proposal } from "@/lib/proposal/records";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { recordOf } from "@/lib/db/database";
import { readMarker } from "@/lib/db/markers";
import { entriesOfProposal, entryOfEvent, type NewEvent } from "./audit-entries";
import type { Approval, PlanEvent, Rejection } from "./records";
import type { Database } from "@/lib/db/tables";
import { UnapprovedStore } from "@/lib/audit/unapproved-store";

/** Written all together or not at all. */
export interface Writes {
  /** A settled approval needs no more looking after. */
  approvals?: { approval: Approval; settled: boolean }[];
  proposal?: Proposal;
  events?: NewEvent[];
  /** Audit entries that are no event on a plan's timeline. */
  audit?: NewEntry[];
  /** The caller's own writes, which come first. If it throws, nothing is written. */
  also?: (transaction: Database) => Promise<void>;
  /** Null takes a rejection back. */
  rejection?: { planId: string; rejection: Rejection | null };
}

const RECENT_PROPOSALS = 500;

const isRequested = ({ by, kind }: Proposal): boolean => by !== null && kind !== "approve" && kind !== "release";

/** Gives the proposal as it was. */
async function writeProposal(db: Database, proposal: Proposal): Promise<Proposal | undefined> {
  const before = await db.selectFrom("proposals").select("data").where("id", "=", proposal.id).executeTakeFirst();
  const row = { settled: Number(!isUnderWay(proposal)), data: JSON.stringify(proposal) };
  await db
    .insertInto("proposals")
    .values({ id: proposal.id, created_at: proposal.createdAt, ...row })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
    .execute();
  return before && recordOf(before);
}

async function writeApproval(db: Database, approval: Approval, settled: boolean): Promise<void> {
  const { id, planId, attempt, stack } = approval;
  const row = { settled: Number(settled), data: JSON.stringify(approval) };
  await db
    .insertInto("approvals")
    .values({ id, plan_id: planId, attempt, stack: stackKey(stack), ...row })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
    .execute();
}

type Rows = { execute(): Promise<{ data: string }[]> };

const recordsOf = async <T>(query: Rows): Promise<T[]> => (await query.execute()).map(recordOf<T>);

/** A batch's approvals have one time, and PostgreSQL gives rows in another order after each update. */
async function oldestFirst(query: Rows): Promise<Approval[]> {
  const approvals = await recordsOf<Approval>(query);
  return approvals.sort(
    (a, b) => a.createdAt.localeCompare(b.createdAt) || a.attempt - b.attempt || a.id.localeCompare(b.id),
  );
}

/** Approvals, the changes to Git that carry them, and what happened to each plan. It checks no access. */
export class ApprovalStore {
  readonly unapproved: UnapprovedStore;

  constructor(private readonly db: Database) {
    this.unapproved = new UnapprovedStore(db);
  }

  async write({ approvals = [], proposal, events = [], audit = [], also, rejection }: Writes): Promise<void> {
    const writeAll = async (db: Database): Promise<void> => {
      // Writers of all replicas take turns from here on, so what is read below stays true until the commit.
      await lockTrail(db);
      await also?.(db);
      const before = proposal && (await writeProposal(db, proposal));
      for (const { approval, settled } of approvals) await writeApproval(db, approval, settled);
      for (const event of events) {
        if (event.key !== undefined && (await isRecorded(db, event.key))) continue;
        const { planId, username, address, facts, flag, key, appliedAt, ...given } = event;
        const shown: PlanEvent = { at: new Date().toISOString(), by: null, detail: null, url: null, ...given };
        const row = { plan_id: planId, data: JSON.stringify(shown) };
        await db.insertInto("events").values(row).execute();
        const approval = approvals.find((one) => one.approval.planId === planId)?.approval;
        const entry = await entryOfEvent(db, { ...event, ...shown }, approval);
        if (entry) await appendEntries(db, [entry]);
      }
      await appendEntries(db, [...audit, ...(proposal ? await entriesOfProposal(db, before, proposal) : [])]);
      if (rejection) await db.deleteFrom("rejections").where("plan_id", "=", rejection.planId).execute();
      if (rejection?.rejection) {
        const row = { plan_id: rejection.planId, data: JSON.stringify(rejection.rejection) };
        await db.insertInto("rejections").values(row).execute();
      }
    };
    await (this.db.isTransaction ? writeAll(this.db) : this.db.transaction().execute(writeAll));
  }

  /** What people decided shortly before this time may be lost. */
  restoredAt(): Promise<string | undefined> {
    return readMarker(this.db, "restored-at");
  }

  auditHead(): Promise<Head> {
    return readHead(this.db);
  }

  approvalsOf(stack: StackRef): Promise<Approval[]> {
    return oldestFirst(this.db.selectFrom("approvals").select("data").where("stack", "=", stackKey(stack)));
  }

  async approval(id: string): Promise<Approval> {
    return recordOf(await this.db.selectFrom("approvals").selectAll().where("id", "=", id).executeTakeFirstOrThrow());
  }

  async latestApproval(planId: string): Promise<Approval | undefined> {
    return (await this.latestApprovals([planId])).get(planId);
  }

  /** By plan id, of those that have one. */
  async latestApprovals(planIds: string[]): Promise<Map<string, Approval>> {
    const ofPlans = this.db.selectFrom("approvals").select(["plan_id", "data"]).where("plan_id", "in", planIds);
    return new Map((await ofPlans.orderBy("attempt").execute()).map((row) => [row.plan_id, recordOf(row)]));
  }

  /** The approval of another plan under which this one was applied, if there is one. */
  async approvalBehind({ id, stack }: { id: string; stack: StackRef }): Promise<Approval | undefined> {
    return (await this.approvalsOf(stack)).find(({ planId, appliedPlanId }) => appliedPlanId === id && planId !== id);
  }

  unsettledApprovals(): Promise<Approval[]> {
    return oldestFirst(this.db.selectFrom("approvals").select("data").where("settled", "=", 0));
  }

  async proposal(id: string): Promise<Proposal> {
    return recordOf(await this.db.selectFrom("proposals").selectAll().where("id", "=", id).executeTakeFirstOrThrow());
  }

  /** In no order. */
  proposals(ids: string[]): Promise<Proposal[]> {
    return recordsOf(this.db.selectFrom("proposals").select("data").where("id", "in", ids));
  }

  /** Newest first. */
  recentProposals(): Promise<Proposal[]> {
    return recordsOf(
      this.db.selectFrom("proposals").select("data").orderBy("created_at", "desc").limit(RECENT_PROPOSALS),
    );
  }

  /** The actions and set-ups that people have asked for, newest first. */
  async requestedSince(since: Date): Promise<Proposal[]> {
    const recent = this.db.selectFrom("proposals").select("data").where("created_at", ">", since.toISOString());
    // This only spares reading the many that are of approvals.
    const likely = recent.where("data", "like", '%"approvalIds":[]%').where("data", "not like", '%"by":null%');
    const found = await recordsOf<Proposal>(likely.orderBy("created_at", "desc").limit(RECENT_PROPOSALS));
    return found.filter(isRequested);
  }

  async requested(id: string): Promise<Proposal | undefined> {
    const found = await recordsOf<Proposal>(this.db.selectFrom("proposals").select("data").where("id", "=", id));
    return found.find(isRequested);
  }

  /** The files of a repository in which plans have lately been approved, or approvals released. */
  async approvalFiles(repository: string): Promise<Set<string>> {
    const proposals = await this.recentProposals();
    const ours = proposals.filter((one) => one.repository === repository && ["approve", "release"].includes(one.kind));
    return new Set(ours.flatMap(({ commit }) => commit?.paths ?? []));
  }

  /** Oldest first. */
  unsettledProposals(): Promise<Proposal[]> {
    const unsettled = this.db.selectFrom("proposals").select("data").where("settled", "=", 0);
    return recordsOf(unsettled.orderBy("created_at").orderBy("id"));
  }

  async rejection(planId: string): Promise<Rejection | null> {
    return (await this.rejections([planId])).get(planId) ?? null;
  }

  /** By plan id, of those that have one. */
  async rejections(planIds: string[]): Promise<Map<string, Rejection>> {
    const rows = await this.db.selectFrom("rejections").selectAll().where("plan_id", "in", planIds).execute();
    return new Map(rows.map((row) => [row.plan_id, recordOf(row)]));
  }

  async rejectedPlans(): Promise<Set<string>> {
    const rows = await this.db.selectFrom("rejections").select("plan_id").execute();
    return new Set(rows.map((row) => row.plan_id));
  }

  events(planId: string): Promise<PlanEvent[]> {
    return recordsOf(this.db.selectFrom("events").select("data").where("plan_id", "=", planId).orderBy("id"));
  }
}
