import type { ReactNode } from "react";
import { pageUser } from "@/app/_lib/page";
import { server } from "@/app/_lib/server";
import { ApprovalPanel } from "@/components/approval/approval-panel";
import { EarlyPanel } from "@/components/approval/lazy-early-panel";
import { PlanFlags } from "@/components/audit/plan-flags";
import { DownstreamNotice } from "@/components/fleet/graph/downstream-notice";
import { PlanGuardNotice } from "@/components/guard/plan-guard";
import { CauseSummary } from "@/components/plan/causes";
import { Cause } from "@/components/plan/code";
import { History } from "@/components/plan/history";
import { SinceLastLook } from "@/components/plan/plan-heading";
import { ReadingNotices, Warnings } from "@/components/plan/plan-notices";
import { PlanWorkspace } from "@/components/plan/plan-workspace";
import { Verdict } from "@/components/plan/verdict";
import type { PlanView } from "@/lib/review/plan-review";
import { stackKey } from "@/lib/stack/ref";
import { PreviewNote } from "./preview-note";
import { UnapprovedNote } from "./unapproved-note";

/** All that there is to read and decide about a plan, on its own page and on a change's. */
export async function PlanBody({ view }: { view: PlanView }): Promise<ReactNode> {
  const user = await pageUser();
  const { record, head, opening, entries, excerpts } = view;
  const source = { planId: record.id, since: view.lastLook?.record.id, version: view.version + record.contentHash };
  const origin = await server().previews.originOfPlan(user, record.id);
  const { id, summary, unparsedLines, revision } = record;
  return (
    <>
      <PreviewNote planId={record.id} origin={origin} />
      <div className="grid grid-cols-1 items-start gap-3 lg:grid-cols-[minmax(0,1fr)_26rem]">
        <div className="flex flex-col gap-3">
          <UnapprovedNote plan={record} />
          <PlanGuardNotice planId={record.id} guard={await server().guard.ofPlan(record)} />
          <PlanFlags entries={await server().audit.notableOf(record)} />
          <Verdict
            risk={view.risk}
            summary={head.summary}
            groups={view.verdict}
            source={source}
            entries={entries}
            isUnapproved={record.unapproved !== undefined}
          >
            <CauseSummary planId={record.id} revision={record.revision} stored={head.causes} />
          </Verdict>
          <ReadingNotices head={head} unparsedLines={record.unparsedLines} />
          <SinceLastLook view={view} />
          <Warnings head={head} />
          <DownstreamNotice downstream={await server().fleet.overview.downstream(user, record.stack, head)} />
          <Cause planId={record.id} revision={record.revision} />
        </div>
        {origin?.primary ? (
          <EarlyPanel
            plan={{ id, stack: origin.primary, summary, risk: view.risk, unparsedLines }}
            revision={revision}
          />
        ) : (
          <ApprovalPanel planId={record.id} />
        )}
      </div>
      <PlanWorkspace
        source={source}
        opening={opening}
        entries={entries}
        excerpts={excerpts}
        revision={record.revision}
        // After an apply, a change that comes back is news again.
        viewedScope={[user.username, stackKey(record.stack), record.priorApplyAt].join(" ")}
        history={<History plan={record} plans={view.history} />}
      />
    </>
  );
}
