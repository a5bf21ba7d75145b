import type { EditRequest } from "@/lib/manifest/edit";
import type { Proposal } from "@/lib/proposal/records";
import { overtakenNote } from "@/lib/proposal/overtaken";
import { approvedBy } from "@/lib/rules/approval";
import { stackKey } from "@/lib/stack/ref";
import { recordOf } from "@/lib/db/database";
import type { PlanRecord } from "@/lib/archive/store";
import type { Approval, PlanEvent } from "./records";
import type { Database } from "@/lib/db/tables";
import { type Actor, actorOf, applyKey, type Facts, type NewEntry } from "@/lib/audit/entry";
import type { Person } from "@/lib/user";

export const doneBy = ({ name, username }: Person): { by: string; username: string } => ({ by: name, username });

function forgeActor(login: string | null): Actor | null {
  return login === null ? null : { name: login, id: login, source: "forge" };
}

/** For a change that someone else's commit brought: who really made it. */
export function overtaken({ overtakenBy, base }: Proposal): Omit<NewEvent, "planId"> | null {
  if (!overtakenBy) return null;
  const { sha, author } = overtakenBy;
  const detail = overtakenNote(sha, base);
  return { kind: "closed", by: author.name, username: author.email || null, detail, facts: { commit: sha } };
}

function actorOfEvent({ kind, by = null, username, facts }: Omit<NewEvent, "planId">): Actor | null {
  if (kind === "closed" && facts?.commit && by !== null) return { name: by, id: username ?? null, source: "git" };
  if (kind === "merged" && !username) return forgeActor(by);
  return by === null ? null : { name: by, id: username ?? null, source: "countersign" };
}

/** `approval` is the one that was written with the event. */
export async function entryOfEvent(
  db: Database,
  event: NewEvent & PlanEvent,
  approval: Approval | undefined,
): Promise<NewEntry | null> {
  const { kind, planId, at, detail, url, address, flag, key, appliedAt } = event;
  const row = await db.selectFrom("plans").select("data").where("id", "=", planId).executeTakeFirstOrThrow();
  const plan = recordOf<PlanRecord>(row);
  const facts: Facts = { plan: approval?.planName ?? plan.name, ...(approval && { approval: approval.id }) };
  if (kind === "approved") facts.digest = plan.digest;
  const entry = { kind, stack: plan.stack, planId, at, actor: actorOfEvent(event), detail, url, address, flag, key };
  if (!approval || appliedAt === undefined || appliedAt === approval.priorApplyAt) {
    return { ...entry, facts: { ...facts, ...event.facts } };
  }
  const { appliedPlanId, withdrawn } = approval;
  // Only the apply of this very plan is the approval's to enter. The audit recorder judges any other, and files it.
  if (appliedPlanId === null || (appliedPlanId === planId && withdrawn)) return null;
  if (appliedPlanId !== planId) return { ...entry, kind: "passed-over", facts: { ...facts, appliedPlanId } };
  return {
    ...entry,
    kind: kind === "failed" ? "apply-failed" : kind,
    at: appliedAt,
    key: applyKey(plan.stack, appliedAt),
    facts: { ...facts, how: "countersign", approvedBy: approvedBy(approval), appliedPlanId, ...event.facts },
  };
}

async function planIdOf(db: Database, proposal: Proposal, { intent, stack }: EditRequest): Promise<string | undefined> {
  const ids = intent.kind === "release" ? [intent.approvalId] : proposal.approvalIds;
  if (ids.length === 0) return undefined;
  const found = db.selectFrom("approvals").select("plan_id").where("id", "in", ids);
  return (await found.where("stack", "=", stackKey(stack)).executeTakeFirst())?.plan_id;
}

type Step = Pick<NewEntry, "kind" | "actor" | "detail" | "facts">;

function stepsOf(before: Proposal | undefined, after: Proposal): Step[] {
  const { commit, state, by, requests } = after;
  const actor = by && actorOf(by);
  const steps: Step[] = [];
  // An approval's own events say that it was given, merged or closed.
  const hasEvents = after.kind === "approve";
  if (!before && !hasEvents && actor) steps.push({ kind: "requested", actor });
  if (commit?.pushed && !(before?.commit?.pushed && before.commit.sha === commit.sha)) {
    steps.push({ kind: "committed", actor, facts: { commit: commit.sha } });
  }
  if (hasEvents || state === before?.state) return steps;
  if (state === "merged") {
    const { kind, detail, facts, ...who } = overtaken(after) ?? { kind: "merged", by: after.mergedBy };
    steps.push({ kind, detail, facts, actor: actorOfEvent({ kind, facts, ...who }) });
  }
  // Where several stacks share a change, the reason can name one that the reader may not see.
  if (state === "closed") steps.push({ kind: "closed", detail: requests.length === 1 ? after.note : null });
  return steps;
}

/** What a write to a proposal means for the trail: an entry for each step and each stack. */
export async function entriesOfProposal(
  db: Database,
  before: Proposal | undefined,
  after: Proposal,
): Promise<NewEntry[]> {
  const entries: NewEntry[] = [];
  for (const step of stepsOf(before, after)) {
    for (const request of after.requests) {
      entries.push({
        ...step,
        stack: request.stack,
        planId: await planIdOf(db, after, request),
        url: after.pullRequest?.url ?? null,
        facts: { change: request.intent.kind, branch: after.base, ...step.facts },
      });
    }
  }
  return entries;
}

/** What only the audit trail keeps of an event. */
type ForAudit = Pick<NewEntry, "address" | "facts" | "flag" | "key"> & {
  username?: string | null;
  /** When the apply that it reports ended. */
  appliedAt?: string | undefined;
};

export type NewEvent = Pick<PlanEvent, "kind"> & Partial<PlanEvent> & ForAudit & { planId: string };
