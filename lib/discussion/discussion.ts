import { randomBytes } from "node:crypto";
import { visiblePlan } from "@/lib/approval/authority";
import type { Ledger } from "@/lib/approval/ledger";
import { actorOf } from "@/lib/audit/entry";
import type { Access } from "@/lib/auth/access";
import type { Replicas } from "@/lib/replicas/replicas";
import { type User, personOf } from "@/lib/user";
import { done, fail, type Failure, type Outcome } from "@/lib/outcome";
import type { Entry } from "@/lib/plan/review/entry";
import { stackKey } from "@/lib/stack/ref";
import type { PlanRecord, PlanStore } from "@/lib/archive/store";
import type { Database } from "@/lib/db/tables";
import { commentsOf, saveComment, saveThread, threadsOf } from "./store";
import type { Comment, DiscussionView, Thread, ThreadView } from "./thread";

interface Changes {
  plan(record: PlanRecord): Promise<{ entries: Entry[] }>;
}

/** A plan's discussion as it is now. */
interface Standing {
  plan: PlanRecord;
  threads: Thread[];
  comments: Map<string, Comment[]>;
}

const MAX_PER_PLAN = 500;
/** So that nobody can use up a plan's room alone. */
const MAX_PER_PERSON = 100;
const RECENT_PLANS = 100;

const newId = (): string => randomBytes(8).toString("hex");

function newComment(user: User, text: string, key: string | undefined): Comment {
  return { id: newId(), by: personOf(user), at: new Date().toISOString(), text, key };
}

/** What an earlier request with this key posted. */
function repeated(
  { comments }: Standing,
  { username }: User,
  { text, key }: { text: string; key?: string | undefined },
): Outcome<{ thread: string; comment: string }> | null {
  for (const [thread, ofThread] of key === undefined ? [] : comments) {
    const comment = ofThread.find((one) => one.key === key && one.by.username === username);
    if (!comment) continue;
    if (comment.text === text || comment.text === null) return done({ thread, comment: comment.id });
    const detail = "An earlier version of this comment did arrive, and is posted. This one is not.";
    return fail("stale", detail, { reason: "posted-already" });
  }
  return null;
}

function lacksRoom({ comments }: Standing, { username }: User): Failure | null {
  const all = [...comments.values()].flat();
  const isFull = all.length >= MAX_PER_PLAN;
  if (!isFull && all.filter(({ by }) => by.username === username).length < MAX_PER_PERSON) return null;
  const limit = isFull
    ? `A plan takes ${MAX_PER_PLAN} comments`
    : `A plan takes ${MAX_PER_PERSON} comments from one person`;
  return fail("too-large", `${limit}. Go on in the pull request, or in your team's chat.`, {
    reason: "discussion-full",
  });
}

interface DiscussionDeps {
  access: Access;
  plans: PlanStore;
  ledger: Ledger;
  replicas: Replicas;
}

/** Comments on plans. Whoever may see a stack may take part. */
export class Discussion {
  constructor(
    private readonly deps: DiscussionDeps,
    private readonly db: Database,
    private readonly changes: Changes,
  ) {}

  async view(user: User, planId: string): Promise<Outcome<DiscussionView>> {
    const plan = await visiblePlan(this.deps, user, planId);
    if (!plan.ok) return plan;
    const all = await threadsOf(this.db, plan.value.stack);
    if (all.length === 0) return done({ threads: [], leftBehind: null });

    const threads = await this.threadsOn(plan.value, all);
    const comments = await commentsOf(this.db, threads);
    const mayApprove = await this.deps.access.allows(user, "approve", plan.value.stack);
    const viewOf = ({ id, address, resolved, by, planId: origin }: Thread): ThreadView => ({
      ...{ id, address, resolved },
      carriedFrom: origin === planId ? null : origin,
      comments: (comments.get(id) ?? []).map(({ key, ...one }) =>
        one.by.username === user.username ? { ...one, isOwn: true, key } : { ...one, isOwn: false },
      ),
      mayResolve: mayApprove || by.username === user.username,
    });
    return done({ threads: threads.map(viewOf), leftBehind: await this.leftBehind(plan.value, all, threads) });
  }

  open(
    user: User,
    planId: string,
    input: { text: string; address?: string | undefined; key?: string | undefined },
  ): Promise<Outcome<{ id: string }>> {
    return this.locked(user, planId, async (standing) => {
      const earlier = repeated(standing, user, input);
      if (earlier) return earlier.ok ? done({ id: earlier.value.thread }) : earlier;
      const { plan } = standing;
      const address = input.address ?? null;
      const likeness = (await this.likenesses(plan)).get(address);
      if (likeness === undefined) {
        return fail("invalid", "address: The plan has no such change. Copy it from the plan, or leave it out.");
      }
      const refusal = lacksRoom(standing, user);
      if (refusal) return refusal;
      const comment = newComment(user, input.text, input.key);
      const subject = { planId, uid: plan.uid, address, likeness };
      const thread: Thread = { id: newId(), ...subject, by: comment.by, createdAt: comment.at, resolved: null };
      await this.enter(user, plan, thread, ["commented"], comment);
      return done({ id: thread.id });
    });
  }

  /** It reopens a resolved thread, which would otherwise fold the reply away unread. */
  reply(user: User, planId: string, threadId: string, text: string, key?: string): Promise<Outcome<{ id: string }>> {
    return this.onThread(user, planId, threadId, async (standing, thread) => {
      const earlier = repeated(standing, user, { text, key });
      if (earlier) return earlier.ok ? done({ id: earlier.value.comment }) : earlier;
      const refusal = lacksRoom(standing, user);
      if (refusal) return refusal;
      const comment = newComment(user, text, key);
      const kinds = thread.resolved ? ["commented", "thread-reopened"] : ["commented"];
      await this.enter(user, standing.plan, { ...thread, resolved: null }, kinds, comment);
      return done({ id: comment.id });
    });
  }

  setResolved(user: User, planId: string, threadId: string, isResolved: boolean): Promise<Outcome<null>> {
    return this.onThread(user, planId, threadId, async ({ plan }, thread) => {
      if (thread.by.username !== user.username && !(await this.deps.access.allows(user, "approve", plan.stack))) {
        return fail(
          "forbidden",
          "Only whoever opened a thread, or an approver, can resolve or reopen it. Reply instead.",
        );
      }
      if (isResolved === (thread.resolved !== null)) return done(null);
      const resolved = isResolved ? { by: personOf(user), at: new Date().toISOString() } : null;
      await this.enter(user, plan, { ...thread, resolved }, [isResolved ? "thread-resolved" : "thread-reopened"]);
      return done(null);
    });
  }

  /** The text goes, and a note that there was one stays. */
  remove(user: User, planId: string, threadId: string, commentId: string): Promise<Outcome<null>> {
    return this.onThread(user, planId, threadId, async ({ plan, comments }, thread) => {
      const comment = comments.get(thread.id)?.find(({ id }) => id === commentId);
      if (!comment) return fail("not-found", "The thread has no such comment.");
      if (comment.by.username !== user.username) return fail("forbidden", "Only its author can remove a comment.");
      if (comment.text !== null) await this.enter(user, plan, thread, ["comment-removed"], { ...comment, text: null });
      return done(null);
    });
  }

  /** The trail can never be changed, so it doesn't get the text: a secret that was pasted must be removable. */
  private enter(user: User, plan: PlanRecord, thread: Thread, kinds: string[], comment?: Comment): Promise<void> {
    const { stack, id: planId, name } = plan;
    const facts = { plan: name, thread: thread.id };
    return this.deps.ledger.enter({
      audit: kinds.map((kind) => ({ kind, stack, planId, actor: actorOf(user), address: thread.address, facts })),
      also: async (transaction) => {
        await saveThread(transaction, stack, thread);
        if (comment) await saveComment(transaction, thread.id, comment);
      },
    });
  }

  /** By address, with null for the plan as a whole. */
  private async likenesses(plan: PlanRecord): Promise<Map<string | null, string>> {
    const { entries } = await this.changes.plan(plan);
    return new Map([
      [null, plan.digest],
      ...entries.map(({ anchor, mark }): [string | null, string] => [anchor, mark]),
    ]);
  }

  /** A plan's own threads, and those of earlier plans whose subject is the same in this one. */
  private async threadsOn(plan: PlanRecord, all: Thread[]): Promise<Thread[]> {
    if (all.every(({ planId }) => planId === plan.id)) return all;
    const likenesses = await this.likenesses(plan);
    const alike = all.filter(({ uid, address, likeness }) => uid === plan.uid && likenesses.get(address) === likeness);
    const earlier = new Set<string>();
    for (const id of new Set(alike.map(({ planId }) => planId))) {
      if (((await this.deps.plans.record(id))?.seenAt ?? "") <= plan.seenAt) earlier.add(id);
    }
    const carried = new Set(alike.filter(({ planId }) => earlier.has(planId)));
    return all.filter((thread) => thread.planId === plan.id || carried.has(thread));
  }

  /** An objection must not vanish just because a later commit touched the resource. */
  private async leftBehind(plan: PlanRecord, all: Thread[], here: Thread[]): Promise<DiscussionView["leftBehind"]> {
    let missing = all.filter((thread) => !thread.resolved && !here.includes(thread));
    if (missing.length === 0) return null;
    const recent = await this.deps.plans.newest(RECENT_PLANS, plan.stack);
    const earlier = recent.filter(({ uid, seenAt }) => uid === plan.uid && seenAt < plan.seenAt);
    const end = earlier.findIndex(({ apply, prunedAt }) => apply?.succeeded || prunedAt);
    const plans: { planId: string; count: number }[] = [];
    // Oldest first, so that each thread counts once, where it was opened.
    for (const before of earlier.slice(0, end < 0 ? undefined : end).reverse()) {
      if (!missing.some(({ planId }) => planId === before.id)) continue;
      const threads = await this.threadsOn(before, missing);
      missing = missing.filter((thread) => !threads.includes(thread));
      plans.unshift({ planId: before.id, count: threads.length });
    }
    const count = plans.reduce((sum, one) => sum + one.count, 0);
    return plans[0] ? { planId: plans[0].planId, count, plans } : null;
  }

  private onThread<T>(
    user: User,
    planId: string,
    threadId: string,
    act: (standing: Standing, thread: Thread) => Promise<Outcome<T>>,
  ): Promise<Outcome<T>> {
    return this.locked(user, planId, async (standing) => {
      const thread = standing.threads.find(({ id }) => id === threadId);
      return thread ? act(standing, thread) : fail("not-found", "This plan has no such thread. Reload the page.");
    });
  }

  private async locked<T>(
    user: User,
    planId: string,
    act: (standing: Standing) => Promise<Outcome<T>>,
  ): Promise<Outcome<T>> {
    const found = await visiblePlan(this.deps, user, planId);
    if (!found.ok) return found;
    const plan = found.value;
    return this.deps.replicas.locks.take(`discussion ${stackKey(plan.stack)}`, async () => {
      const threads = await this.threadsOn(plan, await threadsOf(this.db, plan.stack));
      return act({ plan, threads, comments: await commentsOf(this.db, threads) });
    });
  }
}
