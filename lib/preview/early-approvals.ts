import { randomBytes } from "node:crypto";
import type { z } from "zod";
import type { ApprovalInput } from "@/lib/approval/approvals";
import { lacksAuthority, visiblePlan } from "@/lib/approval/authority";
import { type CaseFile, caseOf, voteLifeMs } from "@/lib/approval/case-file";
import { specMarkOf, whyNotAsPreviewed } from "@/lib/approval/previewed";
import { NO_CASE, type RulesView, viewCase } from "@/lib/approval/rules-view";
import { compareCode } from "@/lib/approval/stack-code";
import { lockStacks, type StackLock } from "@/lib/approval/stack-lock";
import type { Voting } from "@/lib/approval/views";
import { changeVotes } from "@/lib/approval/vote-store";
import { missingIn, recordRefusal, tryVote, whyUnconfirmed } from "@/lib/approval/voting";
import type { PlanRecord } from "@/lib/archive/store";
import { actorOf } from "@/lib/audit/entry";
import { NO_STACK } from "@/lib/auth/access";
import { done, fail, type Outcome } from "@/lib/outcome";
import { remoteFailure } from "@/lib/proposal/remotes";
import type { Replicas } from "@/lib/replicas/replicas";
import type { Cast } from "@/lib/rules/cast";
import { identify, isSamePerson } from "@/lib/rules/identity";
import type { StackRef } from "@/lib/stack/ref";
import { commitOf } from "@/lib/stack/revision";
import type { Stack } from "@/lib/stack/stack";
import { personOf, type User } from "@/lib/user";
import { type EarlyStore, type OpenApproval, saveEarly } from "./early-store";
import { checkPreview, type EarlyDeps, termsOf } from "./eligibility";
import { ATTEMPT, ended, type Ending, entryOf } from "./ending";
import type { Previews } from "./previews";
import type * as schema from "./schema";
import type { PreviewRecord } from "./store";

export type EarlyStatus = z.output<typeof schema.earlyStatus>;

type Answer = z.output<typeof schema.approvedEarly> | Voting;

interface Subject {
  plan: PlanRecord;
  record: PreviewRecord;
}

/** Approving a preview, under the real stack's rules. A decision gives null for a plan that is no preview. */
export class EarlyApprovals {
  constructor(
    private readonly deps: EarlyDeps & { replicas: Replicas },
    private readonly previews: Previews,
    private readonly store: EarlyStore,
  ) {}

  /** The latest. It checks no access. */
  ofPullRequest(stack: StackRef, number: number): Promise<schema.EarlyApproval | undefined> {
    return this.store.ofPullRequest(stack, number);
  }

  /** Of a preview, or of a real plan that was held against one. */
  async status(user: User, planId: string): Promise<Outcome<EarlyStatus>> {
    const { access, fleet, observedPlans } = this.deps;
    const found = await visiblePlan(this.deps, user, planId);
    if (!found.ok) return found;
    const approvals = await access.visible(user, await this.store.ofPlan(planId), ({ stack }) => stack);
    const record = await this.recordOf(planId);
    if (!record || !(await access.allows(user, "get", record.primary))) return done({ preview: null, approvals });
    const checked = await checkPreview(this.deps, found.value, record, {
      stack: fleet.stack(record.copy),
      observed: observedPlans.observed(record.copy),
    });
    const mayApprove = await access.allows(user, "approve", record.primary);
    const obstacle = checked.ok ? null : checked.problem;
    const stack = fleet.stack(record.primary);
    const spec = stack ? specMarkOf(stack) : null;
    return done({ preview: { stack: record.primary, mayApprove, obstacle, spec }, approvals });
  }

  rules(user: User, planId: string): Promise<Outcome<RulesView> | null> {
    return this.ofPreview(user, planId, async (subject) => {
      const stack = this.deps.fleet.stack(subject.record.primary);
      if (!stack || !this.deps.fleet.stack(subject.plan.stack)) return done(NO_CASE);
      return done(await viewCase(this.deps, user, await this.caseOf(subject, stack)));
    });
  }

  /** A vote, which approves the preview if the rules need no other. */
  give(user: User, planId: string, input: ApprovalInput): Promise<Outcome<Answer> | null> {
    return this.ofPreview(user, planId, async (subject) => {
      const given = await this.decide(user, subject, (lock) => this.vote(lock, user, subject, input));
      if (!given.ok && given.problem.code !== "unavailable") {
        await recordRefusal(this.deps.ledger, user, { ...subject.plan, stack: subject.record.primary }, given.problem);
      }
      return given;
    });
  }

  /** Any approver may take back the whole approval. A vote that is part of one takes that with it. */
  withdraw(
    user: User,
    planId: string,
    what: "approval" | "vote",
    reason = "",
    shown?: string | null,
  ): Promise<Outcome<null> | null> {
    const { rules, ledger } = this.deps;
    return this.ofPreview(user, planId, (subject) =>
      this.decide(user, subject, async (lock) => {
        const early = (await this.store.open(subject.record.primary)).find((one) => one.planId === planId);
        if (!early) return this.nothingToWithdraw(planId);
        const votes = await rules.store.votes(planId, ATTEMPT);
        const yours = votes.filter((vote) =>
          isSamePerson(identify(user, rules.config), identify(vote.user, rules.config)),
        );
        if (what === "vote" && yours.length === 0) {
          return fail("stale", "You have no vote on this plan to withdraw.", { reason: "no-vote" });
        }
        if (shown !== undefined && shown !== (early.state === "approved" ? early.id : null)) {
          return fail("stale", "The preview's approval has changed meanwhile. Nothing was done.", {
            reason: "changed",
          });
        }
        const detail = reason.trim() || null;
        if (what === "approval" || early.state === "approved" || yours.length === votes.length) {
          await ledger.save(lock, ended(early, votes, { state: "withdrawn", detail }, actorOf(user)));
          return done(null);
        }
        const approvers = votes.filter((vote) => !yours.includes(vote)).map((vote) => personOf(vote.user));
        await ledger.save(lock, {
          audit: [{ ...entryOf({ ...early, approvers, detail }, "vote-withdrawn"), actor: actorOf(user) }],
          also: (db) => saveEarly({ ...early, approvers })(db).then(() => changeVotes(yours)(db)),
        });
        return done(null);
      }),
    );
  }

  private async nothingToWithdraw(planId: string): Promise<Outcome<null>> {
    const [latest] = await this.store.ofPlan(planId);
    if (latest?.state !== "used") return fail("stale", "This preview has no approval to withdraw.");
    const detail = `The approval has gone on to the real plan, ${latest.realPlanId}. Withdraw it there.`;
    return fail("stale", detail, { reason: "used" });
  }

  /** Another plan of the same commit takes a preview's record over, while its approval can still be in force. */
  private async recordOf(planId: string): Promise<PreviewRecord | undefined> {
    const { store } = this.previews;
    const record = await store.ofPlan(planId);
    const early = record ? undefined : (await this.store.ofPlan(planId)).find((one) => one.planId === planId);
    if (!early) return record;
    const records = await store.ofPullRequest(early.stack, early.pullRequest);
    return records.find(({ revision }) => commitOf(revision) === early.head);
  }

  private async ofPreview<T>(
    user: User,
    planId: string,
    answer: (subject: Subject) => Promise<Outcome<T>>,
  ): Promise<Outcome<T> | null> {
    const record = await this.recordOf(planId);
    if (!record) return null;
    const found = await visiblePlan(this.deps, user, planId);
    if (!found.ok) return found;
    return (await this.deps.access.allows(user, "get", record.primary))
      ? answer({ plan: found.value, record })
      : NO_STACK;
  }

  private async decide<T>(
    user: User,
    { record: { primary } }: Subject,
    decision: (lock: StackLock) => Promise<Outcome<T>>,
  ): Promise<Outcome<T>> {
    return (
      (await lacksAuthority(this.deps, user, primary)) ??
      lockStacks(this.deps.replicas.fencedLocks, [primary], decision)
    );
  }

  private async caseOf({ plan, record: { revision } }: Subject, stack: Stack): Promise<CaseFile> {
    const round = { plan, stack, revision, attempt: ATTEMPT };
    return caseOf(this.deps, round, await this.deps.rules.store.votes(plan.id, ATTEMPT));
  }

  private async vote(lock: StackLock, user: User, subject: Subject, input: ApprovalInput): Promise<Outcome<Answer>> {
    const { plan, record } = subject;
    const live = await this.deps.observedPlans.confirm(plan.stack);
    const checked = live.ok ? await checkPreview(this.deps, plan, record, live.value) : live;
    if (!checked.ok) return checked;
    const { stack, head } = checked.value;
    const sealed = await termsOf(this.deps.guarding, plan, stack);
    if (!sealed.ok) return sealed;
    const terms = sealed.value;
    const revisions = { from: input.revision ?? plan.firstRevision ?? record.revision, to: record.revision };
    if ((await compareCode(this.deps, stack, revisions).catch(remoteFailure)) !== "same") {
      const detail = `The pull request's code has changed, or can't be compared. Look at what changed, and approve again. Its revision is ${record.revision}.`;
      return fail("stale", detail, { reason: "renamed" });
    }

    const earlier = await this.stillOpen(lock, subject, (one) => one.head === head && one.terms.spec === terms.spec);
    const file = await this.caseOf(subject, stack);
    const tried = tryVote(this.deps.rules, user, file, input);
    if (!tried.ok) return tried;
    if (input.previewed && earlier?.state === "approved" && tried.value.added) {
      const detail = `This preview is approved already, by ${earlier.approvers.map(({ name }) => name).join(", ")}. Your vote was not recorded.`;
      return fail("stale", detail, { reason: "approved-already" });
    }
    const refusal =
      whyNotAsPreviewed(input.previewed, { stack, cast: tried.value, comment: input.comment }) ??
      whyUnconfirmed(plan, stack, input.confirm);
    if (refusal) return refusal;

    const opened = earlier ?? {
      ...{ id: randomBytes(8).toString("hex"), state: "voting" as const, detail: null, approvers: [] },
      ...{ stack: record.primary, planId: plan.id, pullRequest: record.pullRequest, link: this.previews.link(record) },
      ...{ head, createdAt: file.now.toISOString(), expiresAt: "", realPlanId: null, addresses: [], moreAddresses: 0 },
    };
    const { id, state, expiresAt } = await this.count(lock, user, { ...opened, terms }, file, tried.value);
    const answer = { id, branch: null, url: null, planId: plan.id };
    if (state === "approved") return done({ ...answer, state: "early", expiresAt });
    return done({ ...answer, state: "voting", missing: missingIn(tried.value.assessment) });
  }

  /** The pull request's approval, if this vote can join it. Any other gives way, so that there is one at a time. */
  private async stillOpen(
    lock: StackLock,
    { plan, record }: Subject,
    hasSameTerms: (early: OpenApproval) => boolean,
  ): Promise<OpenApproval | undefined> {
    const early = (await this.store.open(record.primary)).find(({ pullRequest }) => pullRequest === record.pullRequest);
    const isOver = early && Date.parse(early.expiresAt) <= Date.now();
    if (!early || (!isOver && early.planId === plan.id && hasSameTerms(early))) return early;
    const ending: Ending = isOver
      ? { state: "expired", detail: null }
      : { state: "ended", detail: "The pull request has a newer preview." };
    await this.deps.ledger.save(lock, ended(early, await this.deps.rules.store.votes(early.planId, ATTEMPT), ending));
    return undefined;
  }

  private async count(
    lock: StackLock,
    user: User,
    early: OpenApproval,
    file: CaseFile,
    cast: Cast,
  ): Promise<OpenApproval> {
    const { added, replaced, assessment } = cast;
    const state = assessment.isSatisfied ? "approved" : "voting";
    if (!added && state === early.state) return early;
    const votes = assessment.counted.map(({ vote }) => vote);
    const oldest = Math.min(...votes.map(({ at }) => Date.parse(at)));
    const next: OpenApproval = {
      ...{ ...early, state, approvers: votes.map((vote) => personOf(vote.user)) },
      expiresAt: new Date(oldest + voteLifeMs(file.rules)).toISOString(),
    };
    const entry = entryOf(
      { ...next, detail: added?.vote.comment ?? null },
      state === "approved" ? "early-approved" : "voted",
    );
    const override = assessment.overriding?.vote.override;
    const flag = override ? `An emergency override set aside ${override.waived.join(", ")}.` : null;
    const removed = replaced.map(({ vote }) => vote);
    await this.deps.ledger.save(lock, {
      audit: [{ ...entry, actor: actorOf(user), flag, facts: { ...entry.facts, digest: file.plan.digest } }],
      also: (db) => saveEarly(next)(db).then(() => changeVotes(removed, added?.vote)(db)),
    });
    return next;
  }
}
