import type { z } from "zod";
import type { Ledger } from "@/lib/approval/ledger";
import { hasEnded } from "@/lib/approval/records";
import { viewApproval } from "@/lib/approval/views";
import type { ObservedPlans } from "@/lib/archive/observed-plans";
import type { PlanStore } from "@/lib/archive/store";
import type { Fleet } from "@/lib/cluster/fleet";
import type { Guarding } from "@/lib/guard/guarding";
import { awaitsGuard } from "@/lib/guard/readiness";
import type { Problem } from "@/lib/outcome";
import type { Remotes } from "@/lib/proposal/remotes";
import { refOf, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import { whyOutdated } from "@/lib/stack/plan-state";
import { statusOf } from "@/lib/stack/state";
import type * as schema from "./schema";
import { knownBy, readStates, type StatesDeps } from "./states";

export type PendingPlan = z.output<typeof schema.pendingPlan>;

/** A stack as lists show it, and as the API gives it. */
export type StackItem = z.output<typeof schema.stackItem>;

const MESSAGE_LENGTH = 400;

const SHOWN_ONCE_GUARDED = "Its plans show here once Set up has guarded it: the guard receives each of them.";

/** For a stack that set-up will guard, storing a readable plan would be a pull request too many. */
export function shownUnreadable(
  deps: { guarding: Guarding; unguarded: "refuse" | "allow" },
  stack: Stack,
  problem: Problem | null,
): Problem | null {
  const isBySpec = problem?.reason === "no-readable-plan" || problem?.reason === "secrets-not-read";
  return isBySpec && awaitsGuard(deps, stack)
    ? { code: problem.code, reason: problem.reason, detail: SHOWN_ONCE_GUARDED }
    : problem;
}

export interface StackItemsDeps extends StatesDeps {
  unguarded: "refuse" | "allow";
  fleet: Fleet;
  observedPlans: ObservedPlans;
  guarding: Guarding;
  remotes: Remotes;
  plans: PlanStore;
  ledger: Ledger;
}

/** Reads the archive once for all of them: a query for each plan would be most of a list's time. */
async function pendingPlansOf(deps: StackItemsDeps, stacks: Stack[]): Promise<(PendingPlan | null)[]> {
  const { observedPlans, plans, ledger } = deps;
  const seen = stacks.map((stack) => (stack.pendingPlan === null ? null : observedPlans.observed(stack)));
  const ids = seen.flatMap((observed) => (observed?.state === "archived" ? observed.planId : []));
  const [records, rejections] = [await plans.records(ids), await ledger.read.rejections(ids)];
  return stacks.map((stack, index) => {
    const observed = seen[index];
    if (stack.pendingPlan === null || !observed || observed.state === "reading") return null;
    const record = observed.state === "archived" ? records.get(observed.planId) : undefined;
    return {
      id: record?.id ?? null,
      name: stack.pendingPlan,
      plannedAt: record?.plannedAt ?? stack.plannedAt,
      summary: record?.summary ?? null,
      risk: record?.risk ?? null,
      unreadable: observed.state === "unreadable" ? shownUnreadable(deps, stack, observed.problem) : null,
      stale: stack.phase === "awaiting-approval" && whyOutdated(stack, observed) !== null,
      rejection: (record && rejections.get(record.id)) ?? null,
    };
  });
}

export async function toItems(deps: StackItemsDeps, stacks: readonly Stack[]): Promise<StackItem[]> {
  const unsettled = await deps.ledger.read.unsettledApprovals();
  // One that is under way beats one that only waits for its release.
  const ordered = [...unsettled.filter(hasEnded), ...unsettled.filter((approval) => !hasEnded(approval))];
  const approvals = new Map(ordered.map((approval) => [stackKey(approval.stack), approval]));
  const unapproved = await deps.ledger.read.unapproved.openCounts();
  const stateOf = await readStates(deps, unsettled);
  const live = new Set(deps.fleet.health.flatMap(({ name, state }) => (state === "live" ? name : [])));

  // A stack may have changed while the caller waited for access reviews.
  const current = stacks.map((given) => deps.fleet.stack(given) ?? given);
  const known = knownBy(deps);
  const shown = current.map((stack) => ({ stack, state: stateOf(stack), status: statusOf(stack, known) }));
  const pending = await pendingPlansOf(deps, current);
  return Promise.all(
    shown.map(async ({ stack, state, status }, index) => {
      const { mode, lastApplied, lastApply } = stack;
      const approval = approvals.get(stackKey(stack));
      return {
        ...refOf(stack),
        phase: status.phase,
        state,
        mode,
        reason: status.reason,
        message: status.message.slice(0, MESSAGE_LENGTH),
        pendingPlan: pending[index] ?? null,
        lastApplied,
        lastAppliedAt: lastApply?.succeeded ? lastApply.at : null,
        approval: approval ? await viewApproval(deps, approval) : null,
        live: live.has(stack.cluster),
        guard: deps.guarding.stateOf(stack).state,
        unapprovedApplies: unapproved.get(stackKey(stack)) ?? 0,
        destroysOnDeletion: stack.destroysOnDeletion,
      };
    }),
  );
}
