"use client";

import { MessageSquare } from "lucide-react";
import Link from "next/link";
import { Fragment, type ReactNode } from "react";
import { setParams } from "@/components/plan/url-state";
import { Prose } from "@/components/ui/visible-text";
import type { DiscussionView, ThreadView } from "@/lib/discussion/thread";
import { counted } from "@/lib/plan/review/wording";
import { shorten } from "@/lib/shorten";
import { isOpen, useDiscussion } from "./use-discussion";

const QUOTED = 3;

export function LeftBehind({ count, plans }: NonNullable<DiscussionView["leftBehind"]>): ReactNode {
  const link = (planId: string, words: string): ReactNode => (
    <Link prefetch={false} href={`/plans/${planId}?view=discussion`} className="link">
      {words}
    </Link>
  );
  const [newest, older] = plans;
  const threads = counted(count, "open thread");
  if (newest && !older) {
    return (
      <p className="text-xs">
        An earlier plan has {link(newest.planId, threads)} about something that is different now.
      </p>
    );
  }
  return (
    <p className="text-xs">
      Earlier plans have {threads} about something that is different now:{" "}
      {plans.map((plan, index) => (
        <Fragment key={plan.planId}>
          {index > 0 && ", "}
          {link(plan.planId, `${plan.count} on ${index === 0 ? "the newest" : "an older one"}`)}
        </Fragment>
      ))}
      .
    </p>
  );
}

function gistOf({ comments }: ThreadView): string {
  const first = comments.find(({ text }) => text !== null);
  return first ? `${first.by.name}: ${shorten(first.text ?? "", 200)}` : "Its comments were removed.";
}

function showDiscussion(): void {
  setParams({ view: "discussion" }, "");
  const tab = document.querySelector<HTMLElement>("[data-view=discussion]");
  tab?.focus({ preventScroll: true });
  tab?.scrollIntoView({ block: "center" });
}

/** For beside the Approve button. In a dialog, which covers the page, it leads nowhere. */
export function OpenThreads({ planId, inDialog = false }: { planId: string; inDialog?: boolean }): ReactNode {
  const { data, error } = useDiscussion(planId);
  if (error && !data)
    return <p className="text-xs text-warn">The discussion could not be loaded. Reload to see if threads are open.</p>;
  const open = data?.threads.filter(isOpen) ?? [];
  if (open.length === 0 && !data?.leftBehind) return null;
  return (
    <div
      role="group"
      aria-label="Open threads"
      className="flex flex-col gap-1 rounded-lg border border-warn/30 bg-warn-soft px-3 py-2"
    >
      {open.length > 0 && (
        <p className="flex items-center gap-2 font-medium">
          <MessageSquare aria-hidden className="size-4 text-warn" />
          {counted(open.length, "open thread")}
          {!inDialog && (
            <button type="button" className="link ml-auto min-h-6 font-normal" onClick={showDiscussion}>
              Read the discussion
            </button>
          )}
        </p>
      )}
      {open.slice(0, QUOTED).map((thread) => (
        <p key={thread.id} className="line-clamp-1 text-xs wrap-anywhere">
          <Prose text={gistOf(thread)} />
        </p>
      ))}
      {data?.leftBehind && <LeftBehind {...data.leftBehind} />}
    </div>
  );
}
