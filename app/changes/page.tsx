import type { Metadata } from "next";
import Link from "next/link";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { z } from "zod";
import { pageUser, unwrap } from "@/app/_lib/page";
import { type QueryProps, readPageQuery, readPlanFilters } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { ChangeHeading } from "@/components/change/change-heading";
import { OpenStep } from "@/components/change/open-step";
import { StepList } from "@/components/change/step-list";
import { ClusterNotices } from "@/components/fleet/cluster-notices";
import { buttonClass } from "@/components/ui/button";
import { Live } from "@/components/ui/live";
import { Notice } from "@/components/ui/notice";
import { Prose } from "@/components/ui/visible-text";
import { getChange } from "@/lib/api/operations/changes";
import { changePath } from "@/lib/change-path";
import type { Step } from "@/lib/change/page";
import { pageNumber } from "@/lib/stack/filter";
import { stackKey } from "@/lib/stack/ref";
import { planToShow, StepPlan } from "./step-plan";

const word = z.string().max(1000).optional().catch(undefined);
const choiceQuery = z.object({
  ...{ stack: word, plan: word, state: word, find: word },
  page: pageNumber.unwrap().optional().catch(undefined),
});

export async function generateMetadata({ searchParams }: QueryProps): Promise<Metadata> {
  const { pullRequest, commit } = getChange.query.safeParse(await searchParams).data ?? {};
  return { title: `Change ${pullRequest ? `#${pullRequest}` : (commit?.slice(0, 7) ?? "")}` };
}

export default async function ChangesPage(props: QueryProps): Promise<ReactNode> {
  const user = await pageUser();
  const which = getChange.query.safeParse(await props.searchParams).data ?? notFound();
  const { query: choice, hrefWith } = await readPageQuery("/changes", choiceQuery, props);
  const { changes, review, stacks } = server();
  const change = unwrap(await changes.page(user, { ...which, ...choice }));
  const { open, above, below, next, rows } = change;
  const planId = await planToShow(user, open, choice.stack === open.key ? choice.plan : undefined);
  const view = planId === undefined ? undefined : await review.view(user, planId, await readPlanFilters(props));

  // The list's filters stay. A plan's go, or they would hide changes of the next one.
  const base = changePath(change.repository, change.pullRequest?.number ?? change.commit.sha);
  const { state, find } = choice;
  const hrefOf = ({ key, shown }: Step): string =>
    `${base}&${new URLSearchParams({ ...(state && { state }), ...(find && { find }), stack: key, ...(shown && { plan: shown.id }) })}`;
  const watched = [open, ...rows.items].map(({ key }) => key);

  return (
    <div className="mx-auto flex max-w-[110rem] flex-col gap-3 px-3 py-4 sm:px-4">
      <Live shown={view?.ok ? [...watched, stackKey(view.value.record.stack)] : watched} />
      <ChangeHeading change={change} />
      {change.partOf && (
        <Notice tone="accent">
          <p>
            This commit came with a merge, which may reach more stacks:{" "}
            <Link href={change.partOf.path} prefetch={false} className="link">
              <Prose text={change.partOf.title || change.partOf.label} />
            </Link>
          </p>
        </Notice>
      )}
      <ClusterNotices clusters={stacks.clusters()} />
      <StepList
        {...{ change, choice, hrefOf }}
        hrefWith={(more) => hrefWith({ stack: open.key, plan: planId ?? null, ...more })}
      />
      <OpenStep
        stack={open.key}
        planId={planId}
        isDone={open.kind === "done"}
        hasChangeEnded={change.hasEnded}
        links={{ above: above && hrefOf(above), below: below && hrefOf(below), next: next && hrefOf(next) }}
      >
        <div className="flex min-h-7 flex-wrap items-center gap-x-3 gap-y-1 text-xs text-muted">
          <p>
            Stack {open.number} of {change.total}
            {change.total > 1 && (
              <span className="max-sm:hidden">
                {" "}
                · Shift+J and Shift+K walk the list, and Shift+N opens the next to review
              </span>
            )}
          </p>
          {view?.ok && (
            <Link href={`/plans/${planId}`} prefetch={false} className="link">
              This plan&apos;s own page
            </Link>
          )}
          {next && (
            <Link
              href={hrefOf(next)}
              prefetch={false}
              scroll={false}
              aria-keyshortcuts="Shift+N"
              className={`${buttonClass("plain", "small")} ml-auto max-w-full text-ink`}
            >
              <span className="truncate">Next to review: {next.key}</span>
            </Link>
          )}
        </div>
        <StepPlan change={change} view={view} href={hrefOf(open)} />
      </OpenStep>
    </div>
  );
}
