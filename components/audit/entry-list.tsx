import clsx from "clsx";
import { ChevronRight, Flag } from "lucide-react";
import Link from "next/link";
import { Fragment, type ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import type { Actor, ShownEntry } from "@/lib/audit/entry";
import { groupBy } from "@/lib/group-by";
import { ACTION_WORDS, counted } from "@/lib/plan/review/wording";
import { gistOf, kindOf } from "./words";

const SOURCES: Record<Actor["source"], string | null> = {
  countersign: null,
  forge: "on the Git host",
  git: "the commit's author",
};

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeZone: "UTC" });

function Narrow({ by, children }: { by: Record<string, string>; children: string }): ReactNode {
  return (
    <Link prefetch={false} href={`/audit?${new URLSearchParams(by)}`} className="hover:text-accent hover:underline">
      {"person" in by ? <Prose text={children} /> : <VisibleText text={children} />}
    </Link>
  );
}

function FullRecord({ entry }: { entry: ShownEntry }): ReactNode {
  const { actor, facts, planId, recordedAt, seq, hash } = entry;
  const rows = Object.entries({ actor: actor?.id, ...facts, planId, recordedAt, seq, hash });
  return (
    <details className="group text-xs text-muted">
      <summary
        className="absolute top-1 right-1.5 grid size-7 place-items-center rounded hover:bg-sunken"
        title="The whole entry"
      >
        <ChevronRight aria-hidden className="size-4 group-open:rotate-90" />
        <span className="sr-only">The whole entry</span>
      </summary>
      <dl className="mt-1.5 grid grid-cols-[auto_minmax(0,1fr)] gap-x-3 rounded bg-sunken px-2 py-1.5 font-mono">
        {rows.map(
          ([name, value]) =>
            (value ?? null) !== null && (
              <Fragment key={name}>
                <dt>{name}</dt>
                <dd className="text-ink">
                  <VisibleText text={String(value)} />
                </dd>
              </Fragment>
            ),
        )}
      </dl>
    </details>
  );
}

const RESOURCES_SHOWN = 5;

/** What the entry's plan does to the resources that were searched for. */
function Resources({ items, total }: NonNullable<ShownEntry["resources"]>): ReactNode {
  return (
    <div className="text-xs leading-5">
      {items.slice(0, RESOURCES_SHOWN).map(({ address, action }, index) => (
        <p key={index}>
          <span
            className={clsx(action === "delete" || action === "replace" ? "font-medium text-danger" : "text-muted")}
          >
            {action ? ACTION_WORDS[action].verb : "In the plan:"}
          </span>{" "}
          <span className="font-mono">
            <Narrow by={{ address }}>{address}</Narrow>
          </span>
        </p>
      ))}
      {total > RESOURCES_SHOWN && <p className="text-muted">and {counted(total - RESOURCES_SHOWN, "other")}</p>}
    </div>
  );
}

function Row({ entry }: { entry: ShownEntry }): ReactNode {
  const { at, stack, actor, planId, facts, detail, address, flag, url } = entry;
  const [label, tone] = kindOf(entry);
  const gist = gistOf(entry);
  return (
    <li
      className={clsx(
        "relative grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-3 px-3 py-2 wrap-anywhere md:pr-10",
        "md:grid-cols-[auto_10.5rem_minmax(0,1fr)_minmax(0,14rem)]",
        flag && "bg-danger-soft/50",
      )}
    >
      <time dateTime={at} title={at} className="text-xs text-muted tabular-nums">
        {at.slice(11, 19)}
      </time>
      <div className="max-md:mb-1">
        <Badge tone={tone}>{label}</Badge>
      </div>
      <div className="max-md:col-span-2">
        <div className="flex flex-wrap items-baseline gap-x-3">
          <span className="font-medium">
            <Narrow by={{ stack }}>{stack}</Narrow>
          </span>
          {planId && (
            <Link prefetch={false} href={`/plans/${planId}`} className="link font-mono text-xs">
              <VisibleText text={String(facts.plan ?? facts.approvePlan ?? "plan")} />
            </Link>
          )}
          {facts.commit && <code className="text-xs text-muted">{String(facts.commit).slice(0, 10)}</code>}
          {url && /^https?:\/\//.test(url) && (
            <a href={url} rel="noreferrer" className="link text-xs">
              Pull request
            </a>
          )}
        </div>
        {flag && (
          <p className="flex gap-1.5 font-medium text-danger">
            <Flag aria-hidden className="mt-0.5 size-3.5 shrink-0" />
            <Prose text={`Flagged: ${flag}`} />
          </p>
        )}
        {address && (
          <p className="font-mono text-xs">
            <Narrow by={{ address }}>{address}</Narrow>
          </p>
        )}
        {entry.resources && <Resources {...entry.resources} />}
        {[gist, detail].map(
          (text, index) =>
            text && (
              <p key={index} className="text-xs leading-5 whitespace-pre-wrap text-muted">
                <Prose text={text} />
              </p>
            ),
        )}
      </div>
      {actor && (
        <p className="max-md:col-span-2 md:text-right">
          <span className="text-muted md:sr-only">by </span>
          <Narrow by={{ person: `"${actor.id ?? actor.name}"` }}>{actor.name}</Narrow>
          {SOURCES[actor.source] && <span className="text-xs text-muted md:block"> ({SOURCES[actor.source]})</span>}
        </p>
      )}
      <div className="col-span-full md:col-start-3">
        <FullRecord entry={entry} />
      </div>
    </li>
  );
}

/** A page of the trail, under the days on which things happened. */
export function EntryList({ entries }: { entries: ShownEntry[] }): ReactNode {
  // An apply is entered when we see it, which after a pause is later than it happened.
  const newestFirst = entries.toSorted((a, b) => b.at.slice(0, 19).localeCompare(a.at.slice(0, 19)));
  return [...groupBy(newestFirst, ({ at }) => at.slice(0, 10))].map(([day, ofDay]) => (
    <section key={day} className="flex flex-col gap-1.5">
      <h2 className="text-xs font-medium text-muted">{DAY.format(new Date(day))}, UTC</h2>
      <Card className="overflow-clip">
        <ol className="divide-y">
          {ofDay.map((entry) => (
            <Row key={entry.hash} entry={entry} />
          ))}
        </ol>
      </Card>
    </section>
  ));
}
