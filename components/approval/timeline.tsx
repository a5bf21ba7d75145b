import clsx from "clsx";
import { Check, Circle, type LucideIcon, Minus, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { ControllerMessage } from "@/components/ui/controller-message";
import { Prose } from "@/components/ui/visible-text";
import type { ApprovalView } from "@/lib/approval/views";
import type { PlanEvent } from "@/lib/approval/records";
import type { ApprovalState } from "@/lib/rules/approval";
import { appliedOtherChanges } from "./approval-badge";

const GOOD = [Check, "text-good"] as const;
const PLAIN = [Minus, "text-muted"] as const;
const BAD = [X, "text-danger"] as const;

const EVENTS: Record<PlanEvent["kind"], readonly [label: string, Icon: LucideIcon, colour: string]> = {
  approved: ["Approved", ...GOOD],
  "auto-approved": ["Approved automatically", ...GOOD],
  voted: ["Vote given", ...GOOD],
  "vote-withdrawn": ["Vote withdrawn", ...PLAIN],
  overridden: ["Emergency override", TriangleAlert, "text-danger"],
  open: ["Waiting for the merge", ...PLAIN],
  renamed: ["Renamed, with the same changes and code", ...PLAIN],
  merged: ["Merged", ...GOOD],
  synced: ["Synced to the cluster", ...GOOD],
  applying: ["Apply started", ...GOOD],
  applied: ["Applied", ...GOOD],
  "no-changes": ["Planned again, with nothing left to apply", ...PLAIN],
  stalled: ["Stalled", TriangleAlert, "text-warn"],
  failed: ["Failed", ...BAD],
  refused: ["Stopped by the guard", ...BAD],
  "guard-refused": ["The guard stopped this plan", ...BAD],
  "guard-passed": ["The guard let the reviewed plan through", ...GOOD],
  "guard-unsealed": ["Passed the guard with no seal", TriangleAlert, "text-warn"],
  superseded: ["Superseded", ...PLAIN],
  closed: ["Closed", ...PLAIN],
  withdrawn: ["Withdrawn", ...PLAIN],
  rejected: ["Rejected", ...BAD],
  reopened: ["Reopened", ...PLAIN],
  releasing: ["Release asked for again", ...PLAIN],
  released: ["Released in Git", ...GOOD],
};

const AHEAD: Partial<Record<ApprovalState, string[]>> = {
  open: ["Merge", "Sync to the cluster", "Apply"],
  merged: ["Sync to the cluster", "Apply"],
  synced: ["Apply"],
  applying: ["End of the apply"],
};

function looksOfApply(approval: ApprovalView): (typeof EVENTS)["applied"] {
  if (appliedOtherChanges(approval)) return ["Other changes were applied", ...BAD];
  if (approval.unapproved) return ["Applied without approval", ...BAD];
  return approval.appliedPlanId === null ? ["Applied, not compared", TriangleAlert, "text-warn"] : EVENTS.applied;
}

/** Steps are seconds apart, so they get the reader's clock time. The panel is drawn only in the browser. */
function clockTime(at: string): string {
  const time = new Date(at);
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(
    undefined,
    isToday ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" },
  );
}

/** What has happened to a plan, and the steps that are still ahead. */
export function Timeline({ events, approval }: { events: PlanEvent[]; approval: ApprovalView | null }): ReactNode {
  const ahead = approval && !approval.withdrawn ? (AHEAD[approval.state] ?? []) : [];
  // On a busy branch each commit renames the plan. The audit trail has them all.
  const shown = events.filter(({ kind }, index) => kind !== "renamed" || events[index + 1]?.kind !== "renamed");
  return (
    <ol aria-label="Timeline" className="flex flex-col gap-1.5">
      {shown.map(({ kind, at, by, detail }, index) => {
        const [label, Icon, colour] = kind === "applied" && approval ? looksOfApply(approval) : EVENTS[kind];
        return (
          <li key={index} className="flex gap-2">
            <Icon aria-hidden className={clsx("mt-0.5 size-4 shrink-0", colour)} />
            <div className="min-w-0 flex-1 wrap-anywhere">
              <div className="flex flex-wrap items-baseline justify-between gap-x-2">
                <span>
                  {label}
                  {by && <Prose text={` by ${by}`} />}
                </span>
                <time dateTime={at} title={at} className="text-xs text-muted tabular-nums">
                  {clockTime(at)}
                </time>
              </div>
              {detail && kind === "failed" && <ControllerMessage text={detail} />}
              {detail && kind !== "failed" && (
                <p className="text-xs whitespace-pre-wrap text-muted">
                  <Prose text={detail} />
                </p>
              )}
            </div>
          </li>
        );
      })}
      {ahead.map((label, index) => (
        <li key={label} className="flex gap-2 text-muted">
          <Circle
            aria-hidden
            className={clsx(
              "m-0.5 mt-1 size-3 shrink-0",
              index === 0 && "fill-accent text-accent motion-safe:animate-pulse",
            )}
          />
          {index === 0 ? "Next: " : <span className="sr-only">Then: </span>}
          {label}
        </li>
      ))}
    </ol>
  );
}
