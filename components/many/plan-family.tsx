import Link from "next/link";
import type { ReactNode } from "react";
import { RISK_ICONS } from "@/components/inbox/risk-icons";
import { ActionBadge, TraitBadges } from "@/components/plan/entry-badges";
import { StackName } from "@/components/stack/stack-name";
import { Card } from "@/components/ui/card";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { visible, VisibleText } from "@/components/ui/visible-text";
import { counted } from "@/lib/plan/review/wording";
import type { Candidate, PlanGroup } from "@/lib/review/alike-plans";
import { stackKey } from "@/lib/stack/ref";
import { shortRevision } from "@/lib/stack/revision";
import { Differences } from "./differences";
import { type Choice, Tick } from "./selection";

function choicesOf({ summary, risk, unparsedLines }: PlanGroup, plans: Candidate[]): Choice[] {
  const destroys = summary.destroy > 0 ? risk.headline : null;
  return plans
    .filter(({ obstacle }) => obstacle === null)
    .map(({ id, stack, revision, spec }) => ({ id, stack, revision, spec, destroys, unparsedLines }));
}

function Changes({ group: { entries, moreEntries }, planId }: { group: PlanGroup; planId: string }): ReactNode {
  return (
    <ul aria-label="Changes" className="flex flex-col gap-1">
      {entries.map((entry) => (
        <li key={entry.anchor} className="flex flex-wrap items-baseline gap-x-2 gap-y-1">
          <ActionBadge entry={entry} />
          <span className="min-w-0 font-mono text-xs wrap-anywhere">
            <VisibleText text={entry.address} />
          </span>
          <TraitBadges entry={entry} />
        </li>
      ))}
      <li>
        <Link href={`/plans/${planId}`} prefetch={false} className="link">
          {moreEntries > 0
            ? `Read the plan, with ${counted(moreEntries, "more change", "more changes")}`
            : "Read the plan"}
        </Link>
      </li>
    </ul>
  );
}

function Group({ group }: { group: PlanGroup }): ReactNode {
  const { plans, risk, summary, differs, hidesValues, differInContext, unparsedLines } = group;
  const planId = plans[0]?.id ?? "";
  return (
    <div className="grid grid-cols-1 gap-x-6 gap-y-3 p-3 md:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
      <div className="flex flex-col gap-2">
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
          <p className="flex items-center gap-2 font-medium">
            <span aria-hidden className="shrink-0 *:size-4">
              {RISK_ICONS[risk.level]}
            </span>
            {risk.headline}
          </p>
          <SummaryCounts summary={summary} />
        </div>
        <Changes group={group} planId={planId} />
        {unparsedLines > 0 && (
          <p className="text-warn">{counted(unparsedLines, "line was", "lines were")} not understood: read the plan.</p>
        )}
        {hidesValues && plans.length > 1 && (
          <p className="text-muted">Sensitive values are hidden, and can differ between these plans.</p>
        )}
        {differInContext && <p className="text-muted">Values that these plans don&apos;t set, such as ids, differ.</p>}
        {differs && <Differences differs={differs} planId={planId} />}
      </div>
      <ul aria-label="Stacks" className="flex flex-col gap-2">
        {plans.length > 1 && (
          <li>
            <label className="flex items-center gap-2.5 font-medium">
              <Tick choices={choicesOf(group, plans)} label={`All ${plans.length} with the same changes`} />
              All {plans.length} with the same changes
            </label>
          </li>
        )}
        {plans.map((plan) => (
          <li key={plan.id} className="flex flex-wrap items-center gap-x-2.5">
            <label className="flex min-w-0 items-center gap-2.5">
              <Tick choices={choicesOf(group, [plan])} label={visible(stackKey(plan.stack))} />
              <StackName stack={plan.stack} />
            </label>
            <Link href={`/plans/${plan.id}`} prefetch={false} className="link py-1 font-mono text-xs">
              <VisibleText text={plan.revision === null ? plan.name : shortRevision(plan.revision)} />
            </Link>
            {plan.obstacle && <span className="text-xs text-muted">{plan.obstacle}</span>}
          </li>
        ))}
      </ul>
    </div>
  );
}

export function PlanFamily({ groups }: { groups: PlanGroup[] }): ReactNode {
  const names = [
    ...new Set(groups.flatMap(({ plans }) => plans.map(({ stack }) => `${stack.namespace}/${stack.name}`))),
  ];
  const title = names.length > 2 ? `${names[0]} and ${names.length - 1} others` : names.join(" and ");
  const count = groups.flatMap(({ plans }) => plans).length;
  return (
    <section aria-label={visible(title)} className="flex flex-col gap-2">
      <h2 className="font-semibold wrap-anywhere">
        <VisibleText text={title} />
        <span className="ml-2 font-normal text-muted">
          {counted(count, "plan", "plans")}
          {groups.length > 1 && `, in ${groups.length} variants`}
        </span>
      </h2>
      <Card className="divide-y">
        {groups.map((group) => (
          <Group key={group.plans[0]?.id} group={group} />
        ))}
      </Card>
    </section>
  );
}
