import { groupBy } from "@/lib/group-by";
import type { RiskLevel } from "@/lib/plan/review/risk";
import { type Identity, isAuthor } from "@/lib/rules/identity";
import { isInAny } from "@/lib/rules/quorum";
import { placeMatcher } from "@/lib/stack/filter";
import type { InboxQuery } from "@/lib/stack/inbox-query";
import type { WithoutMessage } from "@/lib/stack/message";
import { type StackRef, stackKey } from "@/lib/stack/ref";
import type { Brief } from "./briefs";
import type { StackItem } from "./stack-items";

export interface WaitingItem extends WithoutMessage<StackItem> {
  /** Who has voted for its plan. Only the plan's page checks whether each vote still counts. */
  voters: string[];
  hasMyVote: boolean;
  /** The reader can approve it, and has not voted. */
  isForMe: boolean;
  /** Its plan can't be approved until set-up has guarded it. */
  needsGuard: boolean;
  /** Null until it has been read. */
  brief: Brief | null;
}

/** Whether a rule could count this person's vote. With no rule on people, any counts. */
export function wouldCount(me: Identity, brief: Brief | null): boolean {
  if (!brief?.quorums.length) return true;
  const isMine = brief.commits?.authors.some((author) => isAuthor(me, author)) ?? false;
  return brief.quorums.some(({ groups, notAuthor }) => (!groups || isInAny(groups, me)) && !(notAuthor && isMine));
}

type Listed = StackRef & Partial<Pick<WaitingItem, "pendingPlan" | "brief" | "isForMe">>;

function textOf(item: Listed): string {
  const { newest, change } = item.brief?.commits ?? {};
  const commit = [newest?.sha, newest?.subject, newest?.author, change?.sha, change?.title];
  return [stackKey(item), item.pendingPlan?.risk?.headline, item.brief?.lead, ...commit].join(" ");
}

/** Only a row with a pending plan has a risk, and only one that waits is for anybody. */
export function inboxMatcher(query: InboxQuery): (item: Listed) => boolean {
  const isInPlace = placeMatcher(query, textOf);
  return (item) =>
    (query.risk === undefined || item.pendingPlan?.risk?.level === query.risk) &&
    (query.for === undefined || item.isForMe === (query.for === "me")) &&
    isInPlace(item);
}

const LEVELS: (RiskLevel | undefined)[] = ["danger", "caution", "routine", "none", undefined];

/** What waits for the reader, then what loses data, then by risk, then the oldest. */
export function byUrgency(a: WaitingItem, b: WaitingItem): number {
  const level = ({ pendingPlan }: WaitingItem): number =>
    pendingPlan?.risk?.holdingData ? -1 : LEVELS.indexOf(pendingPlan?.risk?.level);
  const [first, second] = [a.pendingPlan?.plannedAt ?? "", b.pendingPlan?.plannedAt ?? ""];
  return (
    Number(b.isForMe) - Number(a.isForMe) || level(a) - level(b) || Number(first > second) - Number(first < second)
  );
}

/** The plans of one commit or pull request together, where the most urgent of them stood. */
export function byChange(items: WaitingItem[]): WaitingItem[][] {
  return [...groupBy(items, (item) => item.brief?.commits?.change?.path ?? stackKey(item)).values()];
}
