import type { z } from "zod";
import { changesUnderWay } from "@/lib/actions/under-way";
import { specMarkOf } from "@/lib/approval/previewed";
import { viewProposal } from "@/lib/proposal/views";
import type { Ledger } from "@/lib/approval/ledger";
import type { RecheckDeps } from "@/lib/approval/recheck";
import { viewApproval } from "@/lib/approval/views";
import type { User } from "@/lib/user";
import { awaitsGuard } from "@/lib/guard/readiness";
import { done, type Outcome } from "@/lib/outcome";
import { approverNames } from "@/lib/rules/approval";
import type { StackRef } from "@/lib/stack/ref";
import type { PlanState } from "@/lib/stack/plan-state";
import type { PlanRecord } from "@/lib/archive/store";
import type { Plans } from "./plans";
import type * as schema from "./schema";
import { inOrderOfCause } from "./timeline";

/** All that has been decided about a plan, and what can be decided next. */
export type PlanStatus = z.output<typeof schema.planStatus>;

type PlanStatusDeps = Omit<RecheckDeps, "plans" | "rules" | "notifier">;

export async function planStatusOf(
  deps: PlanStatusDeps,
  plans: Plans,
  user: User,
  planId: string,
): Promise<Outcome<PlanStatus>> {
  const found = await plans.find(user, planId);
  if (!found.ok) return found;
  const { id, name, revision, unparsedLines, stack, summary, risk, mode, plannedAt, apply, unapproved } = found.value;
  const { read } = deps.ledger;
  const approval = await read.latestApproval(id);
  const live = deps.fleet.stack(stack);
  const needsSetUp = live !== undefined && awaitsGuard(deps, live);
  const setUp = needsSetUp && (await changesUnderWay(deps.ledger))(stack, "set-up");
  return done({
    ...{ id, name, revision, unparsedLines, stack, summary, risk, mode, plannedAt, apply, unapproved },
    standing: plans.standing(found.value),
    mayApprove: await deps.access.allows(user, "approve", stack),
    needsSetUp,
    setUp: setUp ? viewProposal(deps.remotes, setUp) : null,
    spec: live ? specMarkOf(live) : null,
    approval: approval ? await viewApproval(deps, approval) : null,
    rejection: await read.rejection(id),
    approvedPlanId: (await read.approvalBehind(found.value))?.planId ?? null,
    timeline: inOrderOfCause(await read.events(id)),
  });
}

export interface PastPlan extends PlanRecord {
  standing: PlanState;
  /** Who approved it here, if that approval was merged. */
  approvedBy: string | null;
  /** It was approved, and the guard stopped what the controller made in its place. */
  wasStopped: boolean;
}

/** A stack's plans, newest first. */
export async function pastPlansOf({ read }: Ledger, plans: Plans, user: User, stack: StackRef): Promise<PastPlan[]> {
  const history = await plans.history(user, stack);
  const approvals = await read.latestApprovals(history.map(({ id }) => id));
  const proposals = await read.proposals([...approvals.values()].map(({ proposalId }) => proposalId));
  const merged = new Set(proposals.flatMap(({ id, state }) => (state === "merged" ? id : [])));
  return history.map((plan) => {
    const approval = approvals.get(plan.id);
    const wasMerged = approval !== undefined && merged.has(approval.proposalId);
    const standing = plans.standing(plan);
    return {
      ...plan,
      standing,
      approvedBy: wasMerged && !approval.withdrawn && !plan.unapproved ? approverNames(approval) : null,
      wasStopped: approval?.state === "refused" && standing.state === "superseded",
    };
  });
}
