import type { NewEntry } from "@/lib/audit/entry";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import { recordOf } from "./database";
import type { Approval, PlanEvent, Proposal, Rejection } from "./records";
import type { Database } from "./tables";

/** What only the audit trail keeps of an event. */
type ForAudit = Pick<NewEntry, "address" | "facts" | "flag" | "key"> & { username?: string | null };

export type NewEvent = Pick<PlanEvent, "kind"> & Partial<PlanEvent> & ForAudit & { planId: string };

/** Written all together or not at all. */
export interface Writes {
  /** A settled approval needs no more looking after. */
  approvals?: { approval: Approval; settled: boolean }[];
  proposal?: Proposal;
  events?: NewEvent[];
  /** Audit entries that are no event on a plan's timeline. */
  audit?: NewEntry[];
  /** Null takes a rejection back. */
  rejection?: { planId: string; rejection: Rejection | null };
}

async function writeProposal(db: Database, proposal: Proposal): Promise<void> {
  const row = { settled: Number(["merged", "closed"].includes(proposal.state)), data: JSON.stringify(proposal) };
  await db
    .insertInto("proposals")
    .values({ id: proposal.id, created_at: proposal.createdAt, ...row })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
    .execute();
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

/** Approvals, the changes to Git that carry them, and what happened to each plan. It checks no access. */
export class ApprovalStore {
  constructor(private readonly db: Database) {}

  async write({ approvals = [], proposal, events = [], rejection }: Writes): Promise<void> {
    await this.db.transaction().execute(async (db) => {
      if (proposal) await writeProposal(db, proposal);
      for (const { approval, settled } of approvals) await writeApproval(db, approval, settled);
      for (const { planId, ...given } of events) {
        const event: PlanEvent = { at: new Date().toISOString(), by: null, detail: null, url: null, ...given };
        await db
          .insertInto("events")
          .values({ plan_id: planId, data: JSON.stringify(event) })
          .execute();
      }
      if (rejection) await db.deleteFrom("rejections").where("plan_id", "=", rejection.planId).execute();
      if (rejection?.rejection) {
        const row = { plan_id: rejection.planId, data: JSON.stringify(rejection.rejection) };
        await db.insertInto("rejections").values(row).execute();
      }
    });
  }

  async approval(id: string): Promise<Approval> {
    return recordOf(
      await this.db.selectFrom("approvals").select("data").where("id", "=", id).executeTakeFirstOrThrow(),
    );
  }

  async latestApproval(planId: string): Promise<Approval | undefined> {
    const row = await this.db
      .selectFrom("approvals")
      .select("data")
      .where("plan_id", "=", planId)
      .orderBy("attempt", "desc")
      .executeTakeFirst();
    return row && recordOf(row);
  }

  /** The approval of another plan under which this one was applied, if there is one. */
  async approvalBehind({ id, stack }: { id: string; stack: StackRef }): Promise<Approval | undefined> {
    const rows = await this.db.selectFrom("approvals").select("data").where("stack", "=", stackKey(stack)).execute();
    return rows.map(recordOf<Approval>).find(({ planId, appliedPlanId }) => appliedPlanId === id && planId !== id);
  }

  /** Oldest first. */
  async unsettledApprovals(): Promise<Approval[]> {
    const rows = await this.db.selectFrom("approvals").select("data").where("settled", "=", 0).execute();
    return rows.map(recordOf<Approval>).sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  async proposal(id: string): Promise<Proposal> {
    return recordOf(
      await this.db.selectFrom("proposals").select("data").where("id", "=", id).executeTakeFirstOrThrow(),
    );
  }

  /** Oldest first. */
  async unsettledProposals(): Promise<Proposal[]> {
    const rows = await this.db
      .selectFrom("proposals")
      .select("data")
      .where("settled", "=", 0)
      .orderBy("created_at")
      .execute();
    return rows.map(recordOf<Proposal>);
  }

  async rejection(planId: string): Promise<Rejection | null> {
    const row = await this.db.selectFrom("rejections").select("data").where("plan_id", "=", planId).executeTakeFirst();
    return row ? recordOf(row) : null;
  }

  async events(planId: string): Promise<PlanEvent[]> {
    const rows = await this.db
      .selectFrom("events")
      .select("data")
      .where("plan_id", "=", planId)
      .orderBy("id")
      .execute();
    return rows.map(recordOf<PlanEvent>);
  }
}
