import Link from "next/link";
import type { ReactNode } from "react";
import { StackName } from "@/components/stack/stack-name";
import { StateBadge as StackBadge } from "@/components/stack/state-badge";
import { Badge, type Tone } from "@/components/ui/badge";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import { VisibleText } from "@/components/ui/visible-text";
import type { Counts } from "@/lib/plan/review/opening";
import { grouped, listed } from "@/lib/plan/review/wording";
import type { ListedPlan } from "@/lib/review/plans";
import type { PlanView } from "@/lib/review/plan-review";
import { type StackRef, stackPath } from "@/lib/stack/ref";
import type { PlanState } from "@/lib/stack/plan-state";

const STATES: Record<PlanState["state"], [label: string, tone: Tone]> = {
  pending: ["Awaiting approval", "accent"],
  stale: ["Stale", "warn"],
  applying: ["Applying", "accent"],
  applied: ["Applied", "good"],
  "maybe-applied": ["Maybe applied", "warn"],
  failed: ["Apply failed", "danger"],
  refused: ["Stopped by the guard", "danger"],
  preview: ["Preview", "neutral"],
  superseded: ["Superseded", "neutral"],
};

export function StateBadge({
  plan: { state, unapproved, stackState },
}: {
  plan: Pick<ListedPlan, "state" | "unapproved" | "stackState">;
}): ReactNode {
  const [label, tone] = STATES[state];
  if (unapproved)
    return (
      <Badge tone="danger">{state === "applied" ? "Applied without approval" : `${label}, without approval`}</Badge>
    );
  return state === "pending" && stackState ? <StackBadge state={stackState} /> : <Badge tone={tone}>{label}</Badge>;
}

export function StackLink({ stack }: { stack: StackRef }): ReactNode {
  return (
    <Link href={stackPath(stack)} prefetch={false} className="font-normal hover:underline">
      <StackName stack={stack} />
    </Link>
  );
}

export function PlanHeading({
  view: { record, head, standing, listed: plan },
  as: Heading = "h1",
}: {
  view: PlanView;
  as?: "h1" | "h2";
}): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
      <Heading className="min-w-0 text-xl font-semibold tracking-tight">
        <StackLink stack={record.stack} />
      </Heading>
      {standing.replanning ? <Badge tone="accent">Planning again</Badge> : <StateBadge plan={plan} />}
      <p className="min-w-0 text-xs wrap-anywhere text-muted lg:ml-auto">
        <span className="font-mono">
          <VisibleText text={record.name} />
        </span>{" "}
        · planned <Time at={record.plannedAt} /> ·{" "}
        <span className="whitespace-nowrap">
          {record.seal
            ? "as the guard received it"
            : `${head.tool ?? "stored as"} ${head.format === "json" ? "JSON" : "text"}`}
        </span>
      </p>
    </div>
  );
}

export function NewerPlan({ view: { record, standing } }: { view: PlanView }): ReactNode {
  if (!standing.newerPlanId) return null;
  return (
    <Notice tone="warn">
      <p>
        This is not the stack&apos;s latest plan.{" "}
        <Link href={`/plans/${standing.newerPlanId}`} prefetch={false} className="link">
          Open the latest
        </Link>
        , or{" "}
        <Link href={`/plans/${record.id}/compare/${standing.newerPlanId}`} prefetch={false} className="link">
          see how it differs
        </Link>
        .
      </p>
    </Notice>
  );
}

export function sinceTally({ new: added = 0, differs = 0, gone = 0 }: Counts["since"]): string {
  const parts = [
    [added, "new"],
    [differs, "different"],
    [gone, "no longer planned"],
  ] as const;
  return listed(parts.filter(([number]) => number > 0).map(([number, word]) => `${grouped(number)} ${word}`));
}

export function SinceLastLook({ view: { record, lastLook, opening } }: { view: PlanView }): ReactNode {
  if (!lastLook) return null;
  const tally = sinceTally({ ...opening.counts.since, gone: lastLook.gone });
  return (
    <Notice tone="accent">
      <p>
        <strong className="font-semibold">Since the plan you last opened</strong> (planned{" "}
        <Time at={lastLook.record.plannedAt} />
        ): {tally || "the same changes, as far as a plan shows"}.{" "}
        <Link href={`/plans/${lastLook.record.id}/compare/${record.id}`} prefetch={false} className="link">
          Compare them
        </Link>
      </p>
    </Notice>
  );
}
