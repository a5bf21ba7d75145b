import { GitMerge } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { Section } from "@/components/ui/page";
import { Prose } from "@/components/ui/visible-text";
import type { Inbox } from "@/lib/fleet/inbox";
import type { WaitingItem } from "@/lib/fleet/triage";
import { counted, grouped } from "@/lib/plan/review/wording";
import type { InboxQuery } from "@/lib/stack/inbox-query";
import { stackKey } from "@/lib/stack/ref";
import { WaitingRow } from "./inbox-rows";

/** A change with one plan needs no heading: its row names the commit. */
function ChangeRows({ items }: { items: WaitingItem[] }): ReactNode {
  const rows = items.map((stack) => <WaitingRow key={stackKey(stack)} stack={stack} />);
  const change = items[0]?.brief?.commits?.change;
  if (!change || items.length === 1) return rows;
  return (
    <li data-change>
      <div className="flex items-baseline gap-3 border-b bg-sunken px-3 py-1.5">
        <GitMerge aria-hidden className="size-4 shrink-0 translate-y-0.5 text-muted" />
        <h4 className="min-w-0 flex-1 font-medium wrap-anywhere">
          <Link href={change.path} prefetch={false} className="link">
            <Prose text={change.title || change.sha.slice(0, 7)} />
          </Link>
        </h4>
        <span className="shrink-0 text-xs text-muted">{counted(items.length, "plan")}</span>
      </div>
      <ul className="ml-5 divide-y border-l">{rows}</ul>
    </li>
  );
}

function Part({ title, count, groups }: { title: string; count: number; groups: WaitingItem[][] }): ReactNode {
  if (groups.length === 0) return null;
  return (
    <>
      <h3 className="text-xs font-semibold text-muted">
        {title} <span className="ml-1 font-normal">{grouped(count)}</span>
      </h3>
      <Card className="overflow-hidden">
        <ul aria-label={title} className="divide-y">
          {groups.map((items) => (
            <ChangeRows key={items[0] && stackKey(items[0])} items={items} />
          ))}
        </ul>
      </Card>
    </>
  );
}

/** That page has one field, which looks in `cluster/namespace/name`. */
function approveManyPath({ cluster, namespace }: InboxQuery): string {
  const q = `${cluster ?? ""}/${namespace ? `${namespace}/` : ""}`;
  return q === "/" ? "/approve" : `/approve?${new URLSearchParams({ q })}`;
}

export function Waiting({ inbox: { waiting, listed }, query }: { inbox: Inbox; query: InboxQuery }): ReactNode {
  if (waiting.length === 0) return null;
  const mine = waiting.filter(({ isForMe }) => isForMe).length;
  const more = waiting.length - listed.forMe.flat().length - listed.forOthers.flat().length;
  const approveMany = waiting.filter(({ needsGuard, pendingPlan }) => !needsGuard && !pendingPlan?.stale).length >
    1 && (
    <Link href={approveManyPath(query)} prefetch={false} className="link">
      Approve many
    </Link>
  );
  return (
    <Section title="Waiting for review" count={waiting.length} action={approveMany}>
      <Part title="For you" count={mine} groups={listed.forMe} />
      <Part title="Not for you" count={waiting.length - mine} groups={listed.forOthers} />
      {more > 0 && (
        <Link href="/stacks?phase=awaiting-approval" className="link self-start">
          {grouped(more)} more are in the list of stacks
        </Link>
      )}
    </Section>
  );
}
