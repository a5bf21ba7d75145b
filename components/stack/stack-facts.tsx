import Link from "next/link";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { Time } from "@/components/ui/time";
import { VisibleText } from "@/components/ui/visible-text";
import type { StackDetail } from "@/lib/fleet/stacks";
import { graphPath, stackId } from "@/lib/workspace/graph/model";
import { stackKey, stackPath } from "@/lib/stack/ref";
import { shortRevision } from "@/lib/stack/revision";
import { MODE_LABELS, StateBadge } from "./state-badge";

const bare = (url: string): string => url.replace(/^https:\/\/|\.git$/g, "");

export function Fact({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="px-3 py-2">
      <dt className="text-xs text-muted">{label}</dt>
      <dd className="mt-0.5 wrap-anywhere">{children}</dd>
    </div>
  );
}

export function Literal({ text }: { text: string }): ReactNode {
  return (
    <span className="block font-mono text-xs leading-5">
      <VisibleText text={text} />
    </span>
  );
}

function Related({ label, stacks }: { label: string; stacks: StackDetail["dependsOn"] }): ReactNode {
  if (stacks.length === 0) return null;
  return (
    <Fact label={label}>
      {stacks.map((other) => (
        <span key={stackKey(other)} className="flex items-center justify-between gap-2 py-0.5">
          <Link href={stackPath(other)} className="link">
            {other.namespace}/{other.name}
          </Link>
          {other.state && <StateBadge state={other.state} />}
        </span>
      ))}
    </Fact>
  );
}

export function StackFacts({ stack }: { stack: StackDetail }): ReactNode {
  const { code, manifest, lastApplied, lastAppliedAt, plannedRevision, approvePlan } = stack;
  return (
    <Card>
      <dl className="divide-y">
        <Fact label="Mode">
          {MODE_LABELS[stack.mode]}
          {approvePlan !== "" && <Literal text={`approvePlan: ${approvePlan}`} />}
        </Fact>
        <Fact label="Last applied">
          {lastAppliedAt && <Time at={lastAppliedAt} />}
          {lastApplied === null ? "Never" : <Literal text={lastApplied} />}
        </Fact>
        <Fact label="Code">
          {code ? `${code.kind} ${code.namespace}/${code.name}` : "Countersign can't see its source"}
          {code && <Literal text={bare(code.url)} />}
          <Literal text={plannedRevision ? `${stack.path} at ${shortRevision(plannedRevision)}` : stack.path} />
        </Fact>
        {stack.workspace !== "default" && <Fact label="Workspace">{stack.workspace}</Fact>}
        <Fact label="Manifest">
          {manifest.ok ? (
            <>
              {manifest.value.applier.kind} {manifest.value.applier.namespace}/{manifest.value.applier.name}
              <Literal text={bare(manifest.value.url)} />
              <Literal text={`${manifest.value.path || "."} on ${manifest.value.branch ?? "the default branch"}`} />
            </>
          ) : (
            <VisibleText text={manifest.problem.detail} />
          )}
        </Fact>
        <Related label="Depends on" stacks={stack.dependsOn} />
        <Related label="Needed by" stacks={stack.dependants} />
        {!stack.isPreview && (
          <Fact label="Around it">
            <Link href={graphPath(stackId(stack))} prefetch={false} className="link">
              Show in the graph
            </Link>
          </Fact>
        )}
      </dl>
    </Card>
  );
}
