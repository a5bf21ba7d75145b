import type { z } from "zod";
import pLimit from "p-limit";
import { type ProposalView, viewProposal } from "@/lib/proposal/views";
import { breathe } from "@/lib/turns";
import type { User } from "@/lib/user";
import { done, fail, type Outcome } from "@/lib/outcome";
import type { PlanRecord } from "@/lib/archive/store";
import type { ApprovalInput, Approvals } from "./approvals";
import { approvablePlan, type AuthorityDeps, visiblePlan } from "./authority";
import { type Draft, type DraftDeps, draftTogether } from "@/lib/proposal/draft";
import type { Replicas } from "@/lib/replicas/replicas";
import { whyTooLate } from "./previewed";
import type { Proposer } from "./proposer";
import { lockStacks } from "./stack-lock";
import { type Preview, previewOf } from "@/lib/proposal/preview";
import type * as schema from "./schema";

export interface BatchInput {
  plans: ({ id: string } & Pick<ApprovalInput, "confirm" | "revision" | "previewed">)[];
  comment?: string | undefined;
}

/** `stack` is null where the plan is unknown, or not the caller's to see. */
export type PlanResult = z.output<typeof schema.batchResult>["plans"][number];

/** `changes` has one for each repository and branch. */
export type BatchResult<Change> = { changes: Change[]; later?: Preview[]; plans: PlanResult[] };

const PLANS_AT_ONCE = 4;
const HELD_BACK = fail("stale", "Nothing was done, since another of the plans is no longer as it was shown.", {
  reason: "held-back",
});

const about = (planId: string, plan: Outcome<PlanRecord>): Pick<PlanResult, "planId" | "stack"> => ({
  planId,
  stack: plan.ok ? plan.value.stack : null,
});

const distinct = ({ plans }: BatchInput): BatchInput["plans"] =>
  plans.filter(({ id }, index) => plans.findIndex((other) => other.id === id) === index);

/** Approving many plans at once. Each passes the checks that it would pass alone; only the change to Git is shared. */
export class Batches {
  constructor(
    private readonly deps: AuthorityDeps & DraftDeps & { replicas: Replicas },
    private readonly approvals: Approvals,
    private readonly proposer: Proposer,
  ) {}

  async preview(user: User, input: BatchInput): Promise<BatchResult<Preview>> {
    const plans: PlanResult[] = [];
    const drafts: Record<"now" | "later", { draft: Draft }[]> = { now: [], later: [] };
    for (const { id, ...read } of distinct(input)) {
      await breathe();
      const plan = await approvablePlan(this.deps, user, id);
      const foreseen = plan.ok ? await this.approvals.foresee(user, plan.value, read) : plan;
      if (!foreseen.ok) {
        plans.push({ ...about(id, plan), result: "left-out", problem: foreseen.problem });
        continue;
      }
      const { draft, missing } = foreseen.value;
      const of = { ...about(id, plan), fingerprint: previewOf(draft).fingerprint };
      plans.push(missing.length > 0 ? { ...of, result: "voted", missing } : { ...of, result: "ready" });
      drafts[missing.length > 0 ? "later" : "now"].push({ draft });
    }
    const shown = async (some: { draft: Draft }[]): Promise<Preview[]> =>
      (await this.combined(some)).map((group) => previewOf(group.draft));
    return { changes: await shown(drafts.now), later: await shown(drafts.later), plans };
  }

  /** Plans that were previewed together go together, or not at all. */
  async give(user: User, input: BatchInput): Promise<BatchResult<ProposalView>> {
    const { approvals, deps } = this;
    const limit = pLimit(PLANS_AT_ONCE);
    const each = <T, R>(all: T[], task: (one: T) => Promise<R>): Promise<R[]> =>
      Promise.all(all.map((one) => limit(task, one)));
    // The right to approve is checked with the rest, where a refusal is audited.
    const asked = await each(distinct(input), async (one) => ({ ...one, plan: await visiblePlan(deps, user, one.id) }));
    const stacks = asked.flatMap(({ plan }) => (plan.ok ? plan.value.stack : []));
    return lockStacks(deps.replicas.fencedLocks, stacks, async (lock) => {
      const { comment } = input;
      const checked = await each(asked, async ({ id, plan, ...read }) => ({
        of: about(id, plan),
        weighed: plan.ok ? await approvals.weigh(user, plan.value, { ...read, comment }) : plan,
      }));
      const isHeldBack = asked.some(({ previewed }) => previewed) && checked.some(({ weighed }) => !weighed.ok);
      const votes = await each(checked, async ({ of, weighed }) => {
        if (!weighed.ok) return { of, given: weighed };
        return { of, given: isHeldBack ? HELD_BACK : done(await approvals.record(lock, user, weighed.value, input)) };
      });
      const changes: ProposalView[] = [];
      const ready = votes.flatMap(({ given }) => (given.ok && given.value.kind === "ready" ? given.value : []));
      for (const { draft, items } of await this.combined(ready)) {
        const given = items.map(({ approval }) => approval);
        changes.push(viewProposal(deps.remotes, await this.proposer.enter(lock, draft, given, user)));
      }
      const plans = await each(votes, async ({ of, given }): Promise<PlanResult> => {
        const outcome = given.ok ? await approvals.outcomeOf(given.value) : given;
        if (!outcome.ok) return { ...of, result: "left-out", problem: outcome.problem };
        const { value } = outcome;
        if (value.state === "voting") return { ...of, result: "voted", missing: value.missing };
        const note = given.ok && given.value.kind === "under-way" && whyTooLate(given.value.approval, user, comment);
        const { id: approvalId, branch, url } = value;
        return { ...of, result: "approved", approvalId, branch, url, ...(note && { note }) };
      });
      return { changes, plans };
    });
  }

  /** Edits that can't be proved together stay apart. */
  private async combined<T extends { draft: Draft }>(all: T[]): Promise<{ draft: Draft; items: T[] }[]> {
    return (await draftTogether(this.deps, all)).flatMap(({ items, drafted }) =>
      drafted.ok ? [{ draft: drafted.value, items }] : items.map((item) => ({ draft: item.draft, items: [item] })),
    );
  }
}
