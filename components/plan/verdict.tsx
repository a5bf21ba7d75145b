"use client";

import clsx from "clsx";
import { CircleCheck, type LucideIcon, OctagonAlert, TriangleAlert } from "lucide-react";
import { Fragment, type ReactNode, useMemo, useState } from "react";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { VisibleText } from "@/components/ui/visible-text";
import type { Summary } from "@/lib/plan/model";
import { changesIn } from "@/lib/plan/review/cards";
import { type Entry, hashOf, verbOf } from "@/lib/plan/review/entry";
import type { Risk, RiskLevel } from "@/lib/plan/review/risk";
import { FIRST_NAMED, type NamedGroup, namedGroups } from "@/lib/plan/review/verdict-groups";
import { grouped } from "@/lib/plan/review/wording";
import { ActionSign, TraitBadges } from "./entry-badges";
import { RestOfList } from "./rest-of-list";
import type { Source } from "./source";
import { useEntries } from "./use-entries";

const LOOKS: Record<RiskLevel, { Icon: LucideIcon; box: string; ink: string }> = {
  danger: { Icon: OctagonAlert, box: "border-l-danger", ink: "text-danger" },
  caution: { Icon: TriangleAlert, box: "border-l-warn", ink: "text-warn" },
  routine: { Icon: CircleCheck, box: "border-l-good", ink: "text-good" },
  none: { Icon: CircleCheck, box: "border-l-line-strong", ink: "text-ink" },
};

/** How many more cards one click names. */
const STEP = 500;

interface OfList {
  source: Source;
  /** Null for a long list. */
  entries: Entry[] | null;
}

interface Props extends OfList {
  risk: Risk;
  summary: Summary;
  groups: NamedGroup[];
  /** It was applied with no approval, so it gets no tick however small it is. */
  isUnapproved: boolean;
  /** Stands between the headline and the changes. */
  children?: ReactNode;
}

/** What a reviewer must know first, with a link to each change that it speaks of. */
export function Verdict({ risk, summary, groups, isUnapproved, children, ...ofList }: Props): ReactNode {
  const { Icon, box, ink } = LOOKS[isUnapproved && risk.level !== "danger" ? "caution" : risk.level];
  return (
    <section aria-label="Verdict" className={clsx("min-w-0 rounded-lg border border-l-4 bg-surface px-3.5 py-3", box)}>
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-1.5">
        <h2 className={clsx("flex gap-2 text-base font-semibold", ink)}>
          <Icon aria-hidden className="mt-0.5 size-5 shrink-0" />
          {risk.headline}
        </h2>
        <SummaryCounts summary={summary} />
      </div>
      {children}
      {groups.length > 0 && (
        <dl className="mt-2.5 grid grid-cols-1 gap-x-3 text-xs leading-5 sm:grid-cols-[auto_minmax(0,1fr)] sm:gap-y-1.5">
          {groups.map((group) => (
            <Fragment key={group.title}>
              <dt className="font-semibold max-sm:not-first:mt-1.5">
                {group.title} <span className="font-normal text-muted">{grouped(group.count)}</span>
              </dt>
              <dd>
                <Named first={group} {...ofList} />
              </dd>
            </Fragment>
          ))}
        </dl>
      )}
    </section>
  );
}

function Named({ first, source, entries }: OfList & { first: NamedGroup }): ReactNode {
  const [limit, setLimit] = useState(FIRST_NAMED);
  const list = useEntries(source, entries, limit > FIRST_NAMED);
  const longer = useMemo(
    () =>
      (limit > FIRST_NAMED && list.all ? namedGroups(list.all, limit) : []).find(({ title }) => title === first.title),
    [list.all, limit, first.title],
  );
  const { named, rest, restWithData } = longer ?? first;
  return (
    <ul className="flex flex-col gap-0.5">
      {named.map(({ entry, ...card }) => (
        <li key={entry.anchor} className="flex items-baseline gap-1.5">
          <ActionSign entry={{ ...entry, since: undefined }} />
          <span className="flex min-w-0 flex-wrap items-center gap-x-2 gap-y-0.5 wrap-anywhere">
            <a href={hashOf(entry)} className="min-w-0 font-mono hover:text-accent hover:underline">
              <span className="sr-only">{verbOf(entry)} </span>
              <VisibleText text={entry.address} />
            </a>
            {card.members.length > 1 && <span>and {grouped(changesIn([{ entry, ...card }]) - 1)} alike</span>}
            <TraitBadges entry={{ ...entry, changesAccess: undefined }} />
            {entry.action === "replace" && entry.notes[0] && (
              <span className="min-w-0 text-muted">
                <VisibleText text={entry.notes[0]} />
              </span>
            )}
          </span>
        </li>
      ))}
      {rest > 0 && (
        <li className="pl-4">
          {limit > FIRST_NAMED && !list.all ? (
            <RestOfList count={rest} list={list} />
          ) : (
            <button type="button" className="link" onClick={() => setLimit(limit + STEP)}>
              Show {rest > STEP && "some of "}
              {grouped(rest)} more{restWithData > 0 && `, ${grouped(restWithData)} with data`}
            </button>
          )}
        </li>
      )}
    </ul>
  );
}
