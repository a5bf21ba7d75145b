import { changesUnderWay } from "@/lib/actions/under-way";
import type { StackActions } from "@/lib/actions/stack-actions";
import type { Rulebook } from "@/lib/approval/rulebook";
import type { Access } from "@/lib/auth/access";
import { UnapprovedApplies, type UnapprovedView } from "@/lib/monitor/unapproved";
import type { User } from "@/lib/user";
import { awaitsGuard } from "@/lib/guard/readiness";
import { isProtected } from "@/lib/guard/protection";
import { findCode } from "@/lib/manifest/origin";
import { groupBy } from "@/lib/group-by";
import { isInProgress } from "@/lib/rules/approval";
import { identify, isSamePerson } from "@/lib/rules/identity";
import type { InboxQuery } from "@/lib/stack/inbox-query";
import { withoutMessage } from "@/lib/stack/message";
import { namespacesOf, stackKey } from "@/lib/stack/ref";
import type { Stack } from "@/lib/stack/stack";
import { isTrouble } from "@/lib/stack/state";
import { isArmed } from "@/lib/stack/warnings";
import type { PlanRecord } from "@/lib/archive/store";
import { type StackItem, toItems, type StackItemsDeps } from "./stack-items";
import type { ClusterView, Stacks } from "./stacks";
import { awaitsSync } from "@/lib/approval/awaits-sync";
import type { Brief, Briefs } from "./briefs";
import { byChange, byUrgency, inboxMatcher, type WaitingItem, wouldCount } from "./triage";

/** A stack's applies that nobody approved, and nobody has acknowledged. */
interface UnapprovedItem {
  newest: UnapprovedView;
  count: number;
  isGone: boolean;
}

export interface Inbox {
  /** The most urgent first. */
  waiting: WaitingItem[];
  /** The first of those, by change: the reader's, and the rest. */
  listed: { forMe: WaitingItem[][]; forOthers: WaitingItem[][] };
  /** How many rows the filters hide. */
  hiddenCount: number;
  /** How many plans a search could not look into yet. */
  unreadCount: number;
  namespaces: string[];
  underWay: StackItem[];
  /** Newest first. */
  unapproved: UnapprovedItem[];
  attention: (StackItem & { armed: boolean; held: boolean })[];
  rejected: WaitingItem[];
  applied: PlanRecord[];
  stackCount: number;
  manualCount: number;
  toSetUpCount: number;
  /** Those whose set-up is on its way into Git, which are not asked for again. */
  beingSetUpCount: number;
  clusters: ClusterView[];
}

/** As the controller reports them. No other stack can be in a state that the inbox lists. */
const CONCERNING: Stack["phase"][] = ["failed", "locked", "drifted", "awaiting-approval"];
const WAITING_SHOWN = 100;
const APPLIED_SHOWN = 8;
const APPLIED_SEARCHED = 300;

interface InboxDeps extends StackItemsDeps {
  access: Access;
  rules: Rulebook;
  briefs: Briefs;
}

async function recentlyApplied({ plans, access }: InboxDeps, user: User, query: InboxQuery): Promise<PlanRecord[]> {
  const matches = inboxMatcher(query);
  const applied = (await plans.newest(APPLIED_SEARCHED)).filter(
    ({ apply, stack }) => apply?.succeeded && matches(stack),
  );
  const visible = await access.visible(user, applied, ({ stack }) => stack);
  return visible.sort((a, b) => (b.apply?.at ?? "").localeCompare(a.apply?.at ?? "")).slice(0, APPLIED_SHOWN);
}

async function unapprovedOf(deps: InboxDeps, user: User): Promise<UnapprovedItem[]> {
  const open = await new UnapprovedApplies(deps).open(user);
  return [...groupBy(open, ({ stack }) => stackKey(stack)).values()].flatMap(([newest, ...earlier]) =>
    newest ? { newest, count: earlier.length + 1, isGone: deps.fleet.lacks(newest.stack) } : [],
  );
}

type Sections = Pick<Inbox, "waiting" | "underWay" | "unapproved" | "attention" | "rejected">;

function rowsIn({ waiting, underWay, unapproved, attention, rejected }: Sections): number {
  return waiting.length + underWay.length + unapproved.length + attention.length + rejected.length;
}

function filtered(all: Sections, query: InboxQuery): Sections {
  const matches = inboxMatcher(query);
  return {
    waiting: all.waiting.filter(matches),
    underWay: all.underWay.filter(matches),
    unapproved: all.unapproved.filter(({ newest }) => matches(newest.stack)),
    attention: all.attention.filter(matches),
    rejected: all.rejected.filter(matches),
  };
}

type Voter = Parameters<typeof identify>[0];

/** By stack: the plans that the reader has voted for, and those for which no rule would count their vote. */
function standingOf(
  reader: User,
  plans: { key: string; voters: Voter[]; brief: Brief | null }[],
  config: Rulebook["config"],
): { voted: string[]; uncounted: string[] } {
  const me = identify(reader, config);
  const isMe = (voter: Voter): boolean => isSamePerson(me, identify(voter, config));
  return {
    voted: plans.filter(({ voters }) => voters.some(isMe)).map(({ key }) => key),
    uncounted: plans.filter(({ brief }) => !wouldCount(me, brief)).map(({ key }) => key),
  };
}

/** What needs this user, most pressing first. */
export async function inboxOf(
  deps: InboxDeps,
  stacks: Stacks,
  actions: StackActions,
  user: User,
  query: InboxQuery = {},
): Promise<Inbox> {
  const visible = (await stacks.visible(user)).filter((stack) => !stack.isPreview);
  const followed = new Set((await deps.ledger.read.unsettledApprovals()).map(({ stack }) => stackKey(stack)));
  const armed = new Set<string>();
  for (const stack of visible.filter((one) => isArmed(one) && !isProtected(deps.guarding, one))) {
    if (!(await awaitsSync(deps.ledger.read, stack))) armed.add(stackKey(stack));
  }
  const concerning = visible.filter(
    (stack) => CONCERNING.includes(stack.phase) || followed.has(stackKey(stack)) || armed.has(stackKey(stack)),
  );

  const inbox: Sections = {
    ...{ waiting: [], underWay: [], attention: [], rejected: [] },
    unapproved: await unapprovedOf(deps, user),
  };
  const awaiting = concerning.filter(({ phase }) => phase === "awaiting-approval");
  const approvable = new Set((await deps.access.allowed(user, "approve", awaiting, (stack) => stack)).map(stackKey));
  const unguarded = new Set(concerning.filter((stack) => awaitsGuard(deps, stack)).map(stackKey));
  const items = await toItems(deps, concerning);
  const votes = await deps.rules.store.openVotes(items.flatMap(({ pendingPlan }) => pendingPlan?.id ?? []));
  const briefOf = (item: StackItem): Brief | null =>
    item.pendingPlan?.id ? deps.briefs.of(item, item.pendingPlan.id) : null;
  const votersOf = (item: StackItem): Voter[] => (votes.get(item.pendingPlan?.id ?? "") ?? []).map((vote) => vote.user);
  const plans = items.flatMap((item) =>
    item.pendingPlan?.id ? { key: stackKey(item), voters: votersOf(item), brief: briefOf(item) } : [],
  );
  const mine = deps.access.personal(user, (reader) => standingOf(reader, plans, deps.rules.config));
  const [voted, uncounted] = [new Set(mine.voted), new Set(mine.uncounted)];
  for (const item of items) {
    const { approval, pendingPlan, state } = item;
    const isArmedNow = armed.has(stackKey(item));
    const isUnderWay = isInProgress(approval);
    const isWaiting = state === "awaiting-approval" || state === "rejected";
    const isReleasing = approval?.hasEnded === true && approval.release.state !== "declined" && !approval.release.note;
    if (isWaiting) {
      const voters = votersOf(item).map(({ name }) => name);
      const hasMyVote = voted.has(stackKey(item));
      const needsGuard = unguarded.has(stackKey(item));
      const isOpen = Boolean(pendingPlan?.id) && !pendingPlan?.stale && !pendingPlan?.rejection && !needsGuard;
      const isForMe =
        isOpen && item.live && !hasMyVote && approvable.has(stackKey(item)) && !uncounted.has(stackKey(item));
      const waiting = { ...withoutMessage(item), voters, hasMyVote, isForMe, needsGuard, brief: briefOf(item) };
      (state === "rejected" ? inbox.rejected : inbox.waiting).push(waiting);
    }
    if (isUnderWay || isReleasing) inbox.underWay.push(item);
    const isLeftOver = !isReleasing && (approval !== null || (isArmedNow && !isWaiting));
    if (!isUnderWay && (isTrouble(state) || isLeftOver)) {
      const held = approval?.held != null && findCode(item, deps.fleet.objects)?.heldAt != null;
      inbox.attention.push({ ...item, armed: isArmedNow, held });
    }
  }
  inbox.waiting.sort(byUrgency);

  const changes = await changesUnderWay(deps.ledger);
  const lacking = visible.filter((stack) => actions.needsSetUp(stack));
  const beingSetUpCount = lacking.filter((stack) => changes(stack, "set-up") ?? changes(stack, "mount")).length;

  const shown = filtered(inbox, query);
  const listed = shown.waiting.slice(0, WAITING_SHOWN);
  // A search looks at the commits of plans that are not listed too.
  const searched = query.q ? inbox.waiting.filter(inboxMatcher({ ...query, q: undefined })) : [];
  for (const item of [...listed, ...shown.rejected.slice(0, WAITING_SHOWN), ...searched]) {
    if (item.pendingPlan?.id) deps.briefs.want(item, item.pendingPlan.id);
  }
  return {
    ...shown,
    listed: {
      forMe: byChange(listed.filter(({ isForMe }) => isForMe)),
      forOthers: byChange(listed.filter(({ isForMe }) => !isForMe)),
    },
    hiddenCount: rowsIn(inbox) - rowsIn(shown),
    unreadCount: searched.filter(({ pendingPlan, brief }) => pendingPlan?.id && !brief).length,
    applied: await recentlyApplied(deps, user, query),
    namespaces: namespacesOf(concerning),
    stackCount: visible.length,
    manualCount: visible.filter(({ mode }) => mode === "manual").length,
    toSetUpCount: lacking.length - beingSetUpCount,
    beingSetUpCount,
    clusters: stacks.clusters(),
  };
}
