import { MessageSquare, MessageSquarePlus } from "lucide-react";
import dynamic from "next/dynamic";
import { type ReactNode, useMemo, useRef } from "react";
import { Badge } from "@/components/ui/badge";
import { visible } from "@/components/ui/visible-text";
import type { Card } from "@/lib/plan/review/cards";
import { CommentForm } from "./comment-form";
import { useForm } from "./use-form";
import { draftKey, isOpen, useDiscussion } from "./use-discussion";
import { untilLoaded } from "@/components/ui/until-loaded";

// Most plans have no comments, so their pages never load this. The form can't wait: keys typed meanwhile would be shortcuts.
const Thread = dynamic(async () => (await untilLoaded(() => import("./thread"))).Thread, { ssr: false });

interface CardDiscussion {
  /** For the card's head. */
  badge: ReactNode;
  button: ReactNode;
  foot: ReactNode;
}

/** The parts of a change's card that are about its threads. `planId` is null where two plans are compared. */
export function useCardDiscussion(
  planId: string | null,
  { entry, members }: Card,
  isExpanded: boolean,
): CardDiscussion | null {
  const all = useDiscussion(planId).data?.threads;
  const threads = useMemo(() => {
    const anchors = new Set(all?.length ? members.map(({ anchor }) => anchor) : []);
    return all?.filter(({ address }) => address !== null && anchors.has(address)) ?? [];
  }, [all, members]);
  const address = entry.anchor;
  const form = useForm(draftKey(planId ?? "", address));
  const opener = useRef<HTMLButtonElement>(null);
  if (planId === null) return null;

  const openCount = threads.filter(isOpen).length;
  return {
    badge: threads.length > 0 && (
      <Badge tone={openCount > 0 ? "warn" : "neutral"}>
        <MessageSquare aria-hidden className="size-3" />
        {openCount > 0 ? `${openCount} open` : `${threads.length} resolved`}
      </Badge>
    ),
    button: (
      <button
        ref={opener}
        type="button"
        data-comment
        title="Comment"
        aria-label={`Comment on ${visible(entry.address)}`}
        className="grid size-6 shrink-0 place-items-center rounded text-muted hover:bg-sunken hover:text-ink"
        onClick={({ currentTarget }) => {
          form.open();
          currentTarget.closest("article")?.querySelector<HTMLElement>(":scope > div > form textarea")?.focus();
        }}
      >
        <MessageSquarePlus aria-hidden className="size-4" />
      </button>
    ),
    foot: (form.isOpen || (isExpanded && threads.length > 0)) && (
      <div className="flex flex-col gap-2 border-t bg-page p-2">
        {threads.map((thread) => (
          <Thread key={thread.id} planId={planId} thread={thread} namesSubject={members.length > 1} />
        ))}
        {form.isOpen && (
          <CommentForm
            {...{ planId, to: { address } }}
            label={`Comment on ${visible(address)}`}
            draft={draftKey(planId, address)}
            takesFocus={form.isAsked}
            onClose={() => {
              opener.current?.focus({ preventScroll: true });
              form.close();
            }}
          />
        )}
      </div>
    ),
  };
}
