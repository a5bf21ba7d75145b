import type { Metadata } from "next";
import type { ReactNode } from "react";
import { pageUser, unwrap } from "@/app/_lib/page";
import { type QueryProps, readPlanFilters } from "@/app/_lib/page-query";
import { server } from "@/app/_lib/server";
import { ComparisonGuardNotice } from "@/components/guard/plan-guard";
import { ComparedPlans, type ComparedSide, ComparisonWorkspace } from "@/components/plan/comparison";
import { ComparisonNotices } from "@/components/plan/comparison-notices";
import { StackLink } from "@/components/plan/plan-heading";
import type { ComparedPlan } from "@/lib/review/plan-review";
import { PrunedPlan } from "../../pruned-plan";

export const metadata: Metadata = { title: "Compare plans" };

interface Props extends QueryProps {
  params: Promise<{ id: string; other: string }>;
}

export default async function ComparePage(props: Props): Promise<ReactNode> {
  const user = await pageUser();
  const { id, other } = await props.params;
  const compared = await server().review.compare(user, id, other, await readPlanFilters(props));
  if (!compared.ok && compared.problem.reason === "plan-pruned") {
    const planId = (await server().plans.find(user, id)).ok ? other : id;
    return <PrunedPlan planId={planId} title="One of these plans is no longer kept" detail={compared.problem.detail} />;
  }
  const view = unwrap(compared);
  const { earlier, later, version, opening, entries, excerpts } = view;
  const side = ({ record, listed, history }: ComparedPlan): ComparedSide => ({
    plan: listed,
    headline: record.risk.headline,
    choices: history,
  });
  const source = { planId: other, against: id, version };
  return (
    <div className="mx-auto flex max-w-[110rem] flex-col gap-3 px-3 py-4 sm:px-4">
      <h1 className="text-xl font-semibold tracking-tight">
        <span className="font-normal text-muted">Compare plans of </span>
        <StackLink stack={later.record.stack} />
      </h1>
      <ComparedPlans from={side(earlier)} to={side(later)} />
      <ComparisonGuardNotice earlierId={earlier.record.id} guard={await server().guard.ofPlan(later.record)} />
      <ComparisonNotices view={view} />
      {opening.counts.all > 0 && <ComparisonWorkspace {...{ source, opening, entries, excerpts }} />}
    </div>
  );
}
