import clsx from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { buttonClass } from "@/components/ui/button";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { Time } from "@/components/ui/time";
import { VisibleText } from "@/components/ui/visible-text";
import type { ListedPlan } from "@/lib/review/plans";
import { StateBadge } from "./plan-heading";

/** The stack's plans, newest first, each of which can be compared with `plan`. */
export function History({ plan, plans }: { plan: Pick<ListedPlan, "id" | "seenAt">; plans: ListedPlan[] }): ReactNode {
  return (
    <section aria-label="History">
      <h2 className="sr-only">History</h2>
      <ol className="divide-y rounded-lg border bg-surface">
        {plans.map(({ id, name, plannedAt, seenAt, summary, ...standing }) => (
          <li
            key={id}
            className={clsx("flex flex-wrap items-center gap-x-3 gap-y-1 px-3 py-2", id === plan.id && "font-semibold")}
          >
            <Link href={`/plans/${id}`} prefetch={false} className="link min-w-0 font-mono text-xs wrap-anywhere">
              <VisibleText text={name} />
            </Link>
            <StateBadge plan={standing} />
            <SummaryCounts summary={summary} />
            <Time at={plannedAt} className="ml-auto text-xs font-normal text-muted" />
            {id === plan.id ? (
              <Badge className="h-7 w-20 justify-center">This plan</Badge>
            ) : (
              <Link
                href={seenAt < plan.seenAt ? `/plans/${id}/compare/${plan.id}` : `/plans/${plan.id}/compare/${id}`}
                prefetch={false}
                className={clsx(buttonClass("plain", "small"), "w-20")}
              >
                Compare
              </Link>
            )}
          </li>
        ))}
      </ol>
      {plans.length === 1 && (
        <p className="mt-2 text-muted">Later plans of this stack will be listed here, to compare.</p>
      )}
    </section>
  );
}
