import Link from "next/link";
import type { ReactNode } from "react";
import { NoStacks } from "@/components/fleet/no-stacks";
import { Notice } from "@/components/ui/notice";
import { Empty } from "@/components/ui/page";
import { counted } from "@/lib/plan/review/wording";
import type { Inbox } from "@/lib/fleet/inbox";
import type { InboxQuery } from "@/lib/stack/inbox-query";
import { stackKey } from "@/lib/stack/ref";
import { AppliedRow, AttentionRow, UnapprovedRow, UnderWayRow, WaitingRow } from "./inbox-rows";
import { Rows } from "./row";
import { Waiting } from "./waiting";

function NothingWaits({ inbox, isFiltered }: { inbox: Inbox; isFiltered: boolean }): ReactNode {
  const { stackCount, manualCount, clusters } = inbox;
  const isWhole = clusters.every(({ state, accessError }) => state === "live" && accessError === null);
  if (stackCount === 0) return <NoStacks unfiltered={null} />;
  if (isFiltered) return <Empty title="No waiting plan matches">Change the filters or the search, or show all.</Empty>;
  if (manualCount === 0) {
    return (
      <Empty title="No stack asks for approval">
        All of them apply by themselves or never. To review a stack&apos;s plans before they are applied, open it from{" "}
        <Link href="/stacks?mode=auto" className="link">
          the stacks on auto
        </Link>{" "}
        and choose Require approval.
      </Empty>
    );
  }
  return (
    <Empty title={isWhole ? "Nothing waits for review" : "Nothing is known to wait for review"}>
      A new plan appears here as soon as the controller has made it.
    </Empty>
  );
}

/** More waiting plans than this push the other sections off the first screen. */
const ROWS_IN_SIGHT = 5;

export function FurtherDown({ inbox }: { inbox: Inbox }): ReactNode {
  const { waiting, underWay } = inbox;
  const attention = inbox.unapproved.length > 0 ? [] : inbox.attention;
  if (waiting.length <= ROWS_IN_SIGHT || underWay.length + attention.length === 0) return null;
  return (
    <p className="flex flex-wrap gap-x-4">
      {attention.length > 0 && (
        <a href="#attention" className="link">
          {counted(attention.length, "stack needs", "stacks need")} attention
        </a>
      )}
      {underWay.length > 0 && (
        <a href="#under-way" className="link">
          {counted(underWay.length, "approval is", "approvals are")} on the way
        </a>
      )}
    </p>
  );
}

export function InboxView({ inbox, query }: { inbox: Inbox; query: InboxQuery }): ReactNode {
  const { waiting, underWay, attention, rejected, applied, toSetUpCount, beingSetUpCount, unapproved } = inbox;
  const needsAttention = (
    <Rows id="attention" title="Needs attention">
      {[
        ...unapproved.map((item) => <UnapprovedRow key={item.newest.id} item={item} />),
        ...attention.map((stack) => <AttentionRow key={stackKey(stack)} stack={stack} />),
      ]}
    </Rows>
  );
  const setUp = toSetUpCount + beingSetUpCount > 0 && (
    <Notice tone="accent">
      <p>
        {beingSetUpCount > 0 &&
          `The set-up of ${counted(beingSetUpCount, "stack")} is under way, and waits for its merge. `}
        {toSetUpCount > 0 &&
          `${counted(toSetUpCount, "stack needs", "stacks need")} a small change in Git before ${toSetUpCount === 1 ? "its" : "their"} plans can be read or approved here. `}
        <Link href="/set-up" className="link">
          {toSetUpCount > 0 ? "Set up" : "See how far it is"}
        </Link>
      </p>
    </Notice>
  );
  // On a new installation nothing in the list can be approved before that.
  const isSetUpFirst = waiting.some(({ needsGuard }) => needsGuard) && !waiting.some(({ isForMe }) => isForMe);
  return (
    <>
      {/* What was changed with no approval comes before all that only waits. */}
      {unapproved.length > 0 && needsAttention}
      {isSetUpFirst && setUp}
      {waiting.length === 0 && <NothingWaits inbox={inbox} isFiltered={Object.keys(query).length > 0} />}
      <Waiting inbox={inbox} query={query} />
      <Rows id="under-way" title="Approved, on the way">
        {underWay.map((stack) => (
          <UnderWayRow key={stackKey(stack)} stack={stack} />
        ))}
      </Rows>
      {unapproved.length === 0 && needsAttention}
      {!isSetUpFirst && setUp}
      <Rows title="Rejected">
        {rejected.map((stack) => (
          <WaitingRow key={stackKey(stack)} stack={stack} />
        ))}
      </Rows>
      <Rows title="Recently applied">
        {applied.map((plan) => (
          <AppliedRow key={plan.id} plan={plan} />
        ))}
      </Rows>
    </>
  );
}
