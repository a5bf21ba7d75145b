"use client";

import clsx from "clsx";
import { Check, Database, EqualNot, KeyRound, TriangleAlert } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { VisibleText, visible } from "@/components/ui/visible-text";
import { groupBy } from "@/lib/group-by";
import { addressInGroup, type Card, changesIn } from "@/lib/plan/review/cards";
import { concernsAccess, hashOf, SINCE_WORDS, verbOf } from "@/lib/plan/review/entry";
import type { Opening } from "@/lib/plan/review/opening";
import { grouped } from "@/lib/plan/review/wording";
import { ActionSign } from "./entry-badges";

const ROW_HEIGHT = 26;
const ROWS_BEYOND = 10;

interface OutlineProps {
  cards: Card[];
  /** What `cards` still lacks, and what asks for it. */
  rest: Opening["rest"];
  onNearEnd(): void;
  current: string | undefined;
  isViewed(card: Card): boolean;
  className: string;
}

type Heading = { group: string; count: number };

export function Outline({ cards, rest, onNearEnd, current, isViewed, className }: OutlineProps): ReactNode {
  const rows = useMemo(
    () =>
      [...groupBy(cards, (card) => card.group)].flatMap(([group, members]): (Heading | Card)[] => [
        { group, count: changesIn(members) + (group === cards.at(-1)?.group ? rest.inLastGroup : 0) },
        ...members,
      ]),
    [cards, rest.inLastGroup],
  );
  const nav = useRef<HTMLElement>(null);
  // All rows are of one height, so those in sight follow from two numbers.
  const [topRow, setTopRow] = useState(0);
  const [rowsInSight, setRowsInSight] = useState(20);
  useEffect(() => {
    const observer = new ResizeObserver(() => setRowsInSight(Math.ceil((nav.current?.clientHeight ?? 0) / ROW_HEIGHT)));
    if (nav.current) observer.observe(nav.current);
    return () => observer.disconnect();
  }, []);
  const currentRow = rows.findIndex((row) => "entry" in row && row.entry.anchor === current);
  useEffect(() => {
    if (currentRow < 0 || !nav.current) return;
    const [top, { scrollTop, clientHeight }] = [currentRow * ROW_HEIGHT, nav.current];
    nav.current.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
  }, [currentRow]);
  const [from, to] = [Math.max(0, topRow - ROWS_BEYOND), topRow + rowsInSight + ROWS_BEYOND];
  const isNearEnd = rest.cards > 0 && to >= rows.length;
  useEffect(() => {
    if (isNearEnd) onNearEnd();
  }, [isNearEnd, onNearEnd]);

  return (
    <nav
      ref={nav}
      onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / ROW_HEIGHT))}
      aria-label="Outline"
      className={clsx("overflow-y-auto text-xs [overflow-anchor:none]", className)}
    >
      <div className="relative" style={{ height: (rows.length + rest.cards) * ROW_HEIGHT }}>
        {rows.slice(from, to).map((row, offset) => {
          const index = from + offset;
          return (
            <div key={index} className="absolute inset-x-0" style={{ top: index * ROW_HEIGHT, height: ROW_HEIGHT }}>
              {"entry" in row ? (
                <Item card={row} current={index === currentRow} viewed={isViewed(row)} />
              ) : (
                <p title={visible(row.group)} className="flex h-full items-end gap-2 px-1.5 pb-0.5 font-semibold">
                  <Clipped text={row.group} />
                  <span className="font-normal text-muted">{grouped(row.count)}</span>
                </p>
              )}
            </div>
          );
        })}
      </div>
    </nav>
  );
}

/** Addresses differ at their ends, so it is the start that gives way. */
function Clipped({ text }: { text: string }): ReactNode {
  return (
    <span dir="rtl" className="truncate">
      <bdi dir="ltr">
        <VisibleText text={text} />
      </bdi>
    </span>
  );
}

function Item({ card, current, viewed }: { card: Card; current: boolean; viewed: boolean }): ReactNode {
  const { entry, members } = card;
  return (
    <a
      href={hashOf(entry)}
      title={`${verbOf(entry)} ${visible(entry.address)}`}
      aria-current={current || undefined}
      className={clsx(
        "flex h-full items-center gap-1.5 rounded px-1.5 font-mono -outline-offset-2",
        current ? "bg-accent-soft font-semibold" : "hover:bg-sunken",
        viewed && "text-muted",
        entry.since === "gone" && "text-muted line-through",
      )}
    >
      <ActionSign entry={entry} />
      <span className="sr-only">
        {entry.since && `${SINCE_WORDS[entry.since]}: `}
        {verbOf(entry)}{" "}
      </span>
      <Clipped text={addressInGroup(card)} />
      <span className="ml-auto flex shrink-0 items-center gap-1 font-sans">
        {members.length > 1 && <span className="text-accent">×{grouped(changesIn([card]))}</span>}
        {card.unlike && <EqualNot role="img" aria-label="unlike the others" className="size-3 text-warn" />}
        {entry.findings && <TriangleAlert role="img" aria-label="has a finding" className="size-3 text-danger" />}
        {entry.losesData && <Database role="img" aria-label="holds data" className="size-3 text-danger" />}
        {concernsAccess(entry) && <KeyRound role="img" aria-label="touches access" className="size-3 text-warn" />}
        {viewed && <Check role="img" aria-label="viewed" className="size-3.5 text-good" />}
      </span>
    </a>
  );
}
