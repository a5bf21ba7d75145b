import Link from "next/link";
import type { ReactNode } from "react";
import { buttonClass } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { Snippet } from "@/components/ui/snippet";
import { Time } from "@/components/ui/time";
import type { StackGuard } from "@/lib/review/guard-views";
import { GuardBadge } from "./guard-badge";
import { RefusalNotice } from "./refusal-notice";

/** What is wrong now, for the top of a stack's page. */
export function StackGuardNotices({ view }: { view: StackGuard | null }): ReactNode {
  if (!view) return null;
  return (
    <>
      {view.refusal && <RefusalNotice refusal={view.refusal} on="stack" />}
      {view.needsSetUp && (
        <Notice tone="accent" title="Its plans can't be approved until it is guarded">
          {view.isBeingSetUp ? (
            <p>Its set-up is under way, and takes effect once that is merged and synced.</p>
          ) : (
            <>
              <p>Set up guards all the stacks that need it in one change.</p>
              <Link href="/set-up" className={`${buttonClass()} self-start`}>
                Set up
              </Link>
            </>
          )}
        </Notice>
      )}
      {view.isUnreachable && (
        <Notice tone="danger" title="The controller's calls to the guard fail">
          <p>
            Nothing is planned or applied until they work. Check the guard&apos;s address and the controller&apos;s
            certificate. To go on without the guard, take its entry out of <code>spec.webhooks</code> in Git.
          </p>
        </Notice>
      )}
    </>
  );
}

function meaningOf({ guard, obstacle }: StackGuard): string {
  switch (guard.state) {
    case "guarded":
      return "Under an approval, only the plan that was reviewed is applied.";
    case "broken":
      return `${guard.fault} ${obstacle ?? "Guard rewrites its entry."}`;
    case "elsewhere":
      return "It calls a guard at another address. An approval given here has no seal, so that guard flags or refuses it.";
    case "unguarded":
      return `The controller plans again before it applies, and nothing stops a plan that differs. ${obstacle ?? ""}`;
  }
}

function WebhookLines({
  summary,
  lines,
  children,
}: {
  summary: string;
  lines: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <details>
      <summary className="link cursor-pointer">{summary}</summary>
      <div className="mt-2 flex flex-col gap-2">
        {children}
        <Snippet file={null} lines={lines} />
        <p className="text-xs text-muted">
          If its Flux Kustomization substitutes variables, write each <code>$</code> as <code>$$</code>.
        </p>
      </div>
    </details>
  );
}

export function FirstStackByHand({ lines }: { lines: string }): ReactNode {
  return (
    <WebhookLines summary="If Countersign may not watch the controller" lines={lines}>
      <p className="max-w-prose text-muted">
        A call to the guard proves the certificate too. Mount it, wait for the controller to restart, and add this to
        one stack whose <code>approvePlan</code> names no plan. After its next plan, the others can be guarded from
        here.
      </p>
    </WebhookLines>
  );
}

/** Whether a stack is guarded, and if not what it would take. */
export function StackGuardCard({ view }: { view: StackGuard | null }): ReactNode {
  if (!view) return null;
  const { guard, snippet, lastCall, needsSetUp, controllerSnippets } = view;
  return (
    <Card role="region" aria-label="Guard" className="flex flex-col gap-2 p-3">
      <div className="flex items-center justify-between gap-2">
        <h2 className="font-semibold">Guard</h2>
        <GuardBadge state={guard.state} />
      </div>
      <p className="wrap-anywhere text-muted">{meaningOf(view)}</p>
      {guard.state === "guarded" && (
        <p className="text-xs text-muted">
          {lastCall ? (
            <>
              The cluster last called <Time at={lastCall.at} />, with a certificate that is good until{" "}
              {lastCall.certificateExpiresAt.slice(0, 10)}.
            </>
          ) : (
            "The cluster has not called the guard yet."
          )}
        </p>
      )}
      {controllerSnippets.length > 0 && (
        <details>
          <summary className="link cursor-pointer">What its controller needs</summary>
          <div className="mt-2 flex flex-col gap-2">
            {controllerSnippets.map((lines) => (
              <Snippet key={lines.file} {...lines} />
            ))}
          </div>
        </details>
      )}
      {snippet && guard.state === "broken" && <WebhookLines summary="The entry as it should be" lines={snippet} />}
      {snippet && guard.state !== "broken" && !needsSetUp && <FirstStackByHand lines={snippet} />}
    </Card>
  );
}
