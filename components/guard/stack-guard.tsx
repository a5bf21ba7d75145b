import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import type { StackGuard } from "@/lib/guard/views";
import { GuardBadge } from "./guard-badge";
import { RefusalNotice } from "./refusal-notice";

/** What is wrong now, for the top of a stack's page. */
export function StackGuardNotices({ view }: { view: StackGuard | null }): ReactNode {
  if (!view) return null;
  return (
    <>
      {view.refusal && <RefusalNotice refusal={view.refusal} on="stack" />}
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
      return `${guard.fault} Mend its entry in Git.`;
    case "elsewhere":
      return "It calls a guard at another address. An approval given here has no seal, so that guard flags or refuses it.";
    case "unguarded":
      return `The controller plans again before it applies, and nothing stops a plan that differs. ${obstacle ?? ""}`;
  }
}

/** Whether a stack is guarded, and if not what it would take. */
export function StackGuardCard({ view }: { view: StackGuard | null }): ReactNode {
  if (!view) return null;
  const { guard, snippet, lastCall } = view;
  return (
    <Card role="region" aria-label="Guard" className="flex flex-col gap-2 p-3">
      <div className="flex items-center justify-between gap-2">
        <h2 className="font-semibold">Guard</h2>
        <GuardBadge state={guard.state} />
      </div>
      <p className="text-muted">{meaningOf(view)}</p>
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
      {snippet && (
        <details>
          <summary className="link cursor-pointer">
            {guard.state === "broken" ? "The entry as it should be" : "Guard the cluster's first stack by hand"}
          </summary>
          {guard.state === "unguarded" && (
            <p className="mt-2 text-muted">
              Mount the controller&apos;s certificate, and add this to one stack. After its first plan, the others take
              one click.
            </p>
          )}
          <pre className="mt-2 rounded-md bg-sunken p-2 font-mono text-xs whitespace-pre-wrap wrap-anywhere">
            {snippet}
          </pre>
          <p className="mt-2 text-xs text-muted">
            If its Flux Kustomization substitutes variables, write each <code>$</code> as <code>$$</code>.
          </p>
        </details>
      )}
    </Card>
  );
}
