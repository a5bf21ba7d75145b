import type { Metadata } from "next";
import type { ReactNode } from "react";
import { pageUser, unwrap } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { filtersIn, pastPlan, pastPlans, type SearchParams } from "@/app/plans/page-data";
import { ComparisonGuardNotice } from "@/components/guard/plan-guard";
import { ComparedPlans, type ComparedSide, ComparisonWorkspace } from "@/components/plan/comparison";
import { ComparisonNotices } from "@/components/plan/comparison-notices";
import { StackLink } from "@/components/plan/plan-heading";
import type { ComparedPlan } from "@/lib/server/review/plan-review";

export const metadata: Metadata = { title: "Compare plans" };

interface Props {
  params: Promise<{ id: string; other: string }>;
  searchParams: SearchParams;
}

export default async function ComparePage({ params, searchParams }: Props): Promise<ReactNode> {
  const user = await pageUser();
  const { id, other } = await params;
  const view = unwrap(await server().review.compare(user, id, other, await filtersIn(searchParams)));
  const { earlier, later, entries, excerpts } = view;
  const side = async ({ record }: ComparedPlan): Promise<ComparedSide> => ({
    plan: pastPlan(record),
    headline: record.risk.headline,
    choices: await pastPlans(user, record.stack),
  });
  const source = { planId: other, against: id, version: earlier.record.contentHash + later.record.contentHash };
  return (
    <div className="mx-auto flex max-w-[110rem] flex-col gap-3 px-3 py-4 sm:px-4">
      <h1 className="text-xl font-semibold tracking-tight">
        <span className="font-normal text-muted">Compare plans of </span>
        <StackLink stack={later.record.stack} />
      </h1>
      <ComparedPlans from={await side(earlier)} to={await side(later)} />
      <ComparisonGuardNotice earlierId={earlier.record.id} guard={await server().guard.ofPlan(later.record)} />
      <ComparisonNotices view={view} />
      {entries.length > 0 && <ComparisonWorkspace source={source} entries={entries} excerpts={excerpts} />}
    </div>
  );
}
