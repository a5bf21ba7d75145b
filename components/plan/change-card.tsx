"use client";

import clsx from "clsx";
import { ChevronDown, ChevronRight, Layers } from "lucide-react";
import { memo, type ReactNode, useEffect, useRef } from "react";
import { PolicyFindings } from "@/components/approval/policy-findings";
import { useRules } from "@/components/approval/use-rules";
import { useCardDiscussion } from "@/components/discussion/card-discussion";
import { useDiscussion } from "@/components/discussion/use-discussion";
import { Badge } from "@/components/ui/badge";
import { VisibleText, visible } from "@/components/ui/visible-text";
import { type Card, changesIn, NAMED_MEMBERS } from "@/lib/plan/review/cards";
import { hashOf, isDestructive, verbOf } from "@/lib/plan/review/entry";
import { counted, grouped } from "@/lib/plan/review/wording";
import { type BodyProps, ChangeBody } from "./change-body";
import { ActionBadge, SinceBadge, TraitBadges } from "./entry-badges";
import { MarkedText } from "./marked-text";
import { ChangeOrigin } from "./origin";
import { isDue } from "./use-navigation";

export interface CardActions {
  /** Asks for the whole list. */
  need(): void;
  focus(card: Card): void;
  setOpen(card: Card, open: boolean): void;
  /** Absent where there is nothing to mark. */
  setViewed?(card: Card, viewed: boolean): void;
  separate(card: Card): void;
}

export interface CardProps extends Omit<BodyProps, "entry"> {
  card: Card;
  open: boolean;
  viewed: boolean;
  current: boolean;
  actions: CardActions;
}

export const ChangeCard = memo(function ChangeCard(props: CardProps): ReactNode {
  const { card, open, viewed, current, actions, ...body } = props;
  const { entry, members } = card;
  const { jump } = body;
  const article = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!isDue(jump, "card")) return;
    // Someone who steps through matches from the search box goes on typing there.
    if (!document.activeElement?.matches("[role=search] *")) article.current?.focus({ preventScroll: true });
    if (!article.current?.querySelector("[data-target]")) article.current?.scrollIntoView({ block: "start" });
  }, [jump]);

  // A comparison's cards belong to neither plan.
  const planId = body.source.against === undefined ? body.source.planId : null;
  const discussion = useCardDiscussion(planId, card, open);

  const name = visible(entry.address);
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <article
      ref={article}
      tabIndex={-1}
      data-anchor={entry.anchor}
      aria-label={`${verbOf(entry)} ${name}`}
      aria-current={current || undefined}
      onFocus={() => actions.focus(card)}
      className={clsx(
        "scroll-mt-[calc(var(--stuck)+0.25rem)] overflow-clip rounded-lg border bg-surface outline-none",
        entry.since === "gone" && "border-dashed border-line-strong",
        current ? "border-accent ring-1 ring-accent" : isDestructive(entry) && "border-danger/40",
      )}
    >
      <div
        className={clsx(
          "top-(--stuck) z-10 flex items-start gap-1.5 bg-surface px-2 py-1.5 md:sticky",
          open && "border-b",
        )}
      >
        <button
          type="button"
          aria-expanded={open}
          aria-label={`${open ? "Collapse" : "Expand"} ${name}`}
          onClick={() => actions.setOpen(card, !open)}
          className="grid size-6 shrink-0 place-items-center rounded text-muted hover:bg-sunken"
        >
          <Chevron aria-hidden className="size-4" />
        </button>
        <div className="flex min-h-6 min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1">
          <SinceBadge entry={entry} />
          <ActionBadge entry={entry} />
          <h3 className="min-w-0 font-mono text-[0.8125rem] font-semibold whitespace-pre-wrap wrap-anywhere">
            <a href={hashOf(entry)} className="hover:text-accent hover:underline">
              <MarkedText text={entry.address} />
            </a>
          </h3>
          {members.length > 1 && (
            <Badge tone="accent">
              <Layers aria-hidden className="size-3" /> and {grouped(changesIn([card]) - 1)} alike
            </Badge>
          )}
          {card.unlike && <Badge tone="warn">Unlike the other {grouped(card.unlike)}</Badge>}
          <TraitBadges entry={entry} />
          {discussion?.badge}
          {entry.notes.length > 0 && (
            <p className="min-w-0 text-xs wrap-anywhere text-muted">
              <MarkedText text={entry.notes.join(" · ")} />
            </p>
          )}
        </div>
        {discussion?.button}
        {actions.setViewed && (
          <label className="flex h-6 shrink-0 cursor-pointer items-center gap-1.5 rounded px-1.5 text-xs text-muted hover:bg-sunken">
            <input
              type="checkbox"
              className="accent-accent"
              checked={viewed}
              onChange={(event) => actions.setViewed?.(card, event.target.checked)}
            />
            <span className="max-sm:sr-only">Viewed</span>
          </label>
        )}
      </div>
      {planId !== null && entry.section === "changes" && (
        <PolicyFindings planId={planId} address={members.map(({ address }) => address)} />
      )}
      {planId !== null && card.more && <NeedsMembers planId={planId} need={actions.need} />}
      {open && members.length > 1 && <Alike card={card} onSeparate={() => actions.separate(card)} />}
      {open && <ChangeBody entry={entry} {...body} />}
      {open && planId !== null && entry.section === "changes" && (
        <ChangeOrigin source={body.source} anchor={entry.anchor} />
      )}
      {discussion?.foot}
    </article>
  );
});

/** A thread or a policy's finding may be about a member that the card was sent without. */
function NeedsMembers({ planId, need }: { planId: string; need(): void }): ReactNode {
  const { requirements = [], policies = [] } = useRules(planId).data ?? {};
  const threads = useDiscussion(planId).data?.threads ?? [];
  const said = [...requirements, ...policies.flatMap(({ findings }) => findings)];
  const isNeeded = threads.length > 0 || said.some(({ addresses }) => addresses.length > 0);
  useEffect(() => {
    if (isNeeded) need();
  }, [isNeeded, need]);
  return null;
}

function Alike({ card, onSeparate }: { card: Card; onSeparate(): void }): ReactNode {
  const others = card.members.slice(1, NAMED_MEMBERS);
  const rest = changesIn([card]) - 1 - others.length;
  return (
    <div className="border-b bg-page px-3 py-2 text-xs leading-5 wrap-anywhere">
      <p>
        The same goes for{" "}
        <span className="font-mono">
          <VisibleText text={others.map((member) => member.address).join(", ")} />
        </span>
        {rest > 0 && ` and ${counted(rest, "other")}`}.
      </p>
      <p className="text-muted">
        Their unchanged values, such as ids, and any secrets can differ.{" "}
        <button type="button" className="link" onClick={onSeparate}>
          Show all {grouped(changesIn([card]))} one by one
        </button>
      </p>
    </div>
  );
}
