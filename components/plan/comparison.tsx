"use client";

import { ArrowLeftRight } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { buttonClass } from "@/components/ui/button";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { Time } from "@/components/ui/time";
import { visible } from "@/components/ui/visible-text";
import { WhenReady } from "@/components/ui/when-ready";
import type { ListedPlan } from "@/lib/review/plans";
import { ChangeList } from "./change-list";
import { StateBadge } from "./plan-heading";
import type { Listing } from "./source";
import { useFragment } from "./url-state";
import { useReview } from "./use-review";
import { useToast } from "./use-toast";

export function ComparisonWorkspace(listing: Listing): ReactNode {
  const review = useReview(listing, undefined);
  const toast = useToast();
  useFragment((targets, onLine) =>
    review.follow(targets, onLine, (isFound) => {
      if (!isFound) toast.say("The link names a change that does not differ between these plans");
    }),
  );
  return (
    <WhenReady>
      <ChangeList {...listing} review={review} toast={toast} />
      {toast.element}
    </WhenReady>
  );
}

export interface ComparedSide {
  plan: ListedPlan;
  headline: string;
  /** The plans of its stack. */
  choices: ListedPlan[];
}

/** The two plans, each of which can be exchanged for another. */
export function ComparedPlans({ from, to }: { from: ComparedSide; to: ComparedSide }): ReactNode {
  const router = useRouter();
  const path = (a: string, b: string): string => `/plans/${a}/compare/${b}`;
  return (
    <div className="grid grid-cols-1 items-center gap-2 md:grid-cols-[minmax(0,1fr)_auto_minmax(0,1fr)]">
      <Side label="From" {...from} onPick={(id) => router.push(path(id, to.plan.id))} />
      <Link
        href={path(to.plan.id, from.plan.id)}
        prefetch={false}
        aria-label="Swap the two plans"
        className={`${buttonClass("quiet", "small")} justify-self-center`}
      >
        <ArrowLeftRight aria-hidden className="size-4" />
      </Link>
      <Side label="To" {...to} onPick={(id) => router.push(path(from.plan.id, id))} />
    </div>
  );
}

function Side({
  label,
  plan,
  headline,
  choices,
  onPick,
}: ComparedSide & { label: string; onPick(id: string): void }): ReactNode {
  const options = choices.some(({ id }) => id === plan.id) ? choices : [...choices, plan];
  return (
    <section aria-label={label} className="flex h-full flex-col gap-2 rounded-lg border bg-surface p-3">
      <label className="flex items-center gap-2">
        <span className="font-semibold">{label}</span>
        <select
          value={plan.id}
          onChange={(event) => onPick(event.target.value)}
          className="field h-8! min-w-0 flex-1 font-mono text-xs"
        >
          {options.map(({ id, name, plannedAt }) => (
            <option key={id} value={id}>
              {`${visible(name)} · ${plannedAt.slice(0, 19).replace("T", " ")} UTC`}
            </option>
          ))}
        </select>
      </label>
      <p className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <Link href={`/plans/${plan.id}`} prefetch={false} className="link">
          {headline}
        </Link>
        <SummaryCounts summary={plan.summary} />
        <span className="ml-auto flex flex-wrap items-center gap-2 text-xs text-muted">
          <Time at={plan.plannedAt} />
          <StateBadge plan={plan} />
        </span>
      </p>
    </section>
  );
}
