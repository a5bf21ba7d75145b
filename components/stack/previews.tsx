import { GitPullRequest } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Section } from "@/components/ui/page";
import { SummaryCounts } from "@/components/ui/summary-counts";
import { VisibleText } from "@/components/ui/visible-text";
import type { PullRequestLink } from "@/lib/forge/links";
import type { PreviewItem } from "@/lib/preview/previews";
import { stackPath } from "@/lib/stack/ref";
import { shortRevision } from "@/lib/stack/revision";
import { StateBadge } from "./state-badge";

export function PullRequest({ link: { label, url } }: { link: PullRequestLink }): ReactNode {
  if (url === null) return label;
  return (
    <a href={url} target="_blank" rel="noreferrer" className="link">
      {label}
    </a>
  );
}

function Result({ preview: { plan, phase, isVoid } }: { preview: PreviewItem }): ReactNode {
  if (isVoid) return <Badge tone="warn">Void</Badge>;
  if (plan === "no-changes") return <Badge>No changes</Badge>;
  return plan ? <SummaryCounts summary={plan.summary} /> : <StateBadge state={phase} />;
}

function Row({ preview }: { preview: PreviewItem }): ReactNode {
  const { copy, link, changePath, branch, revision, plan, trouble, isVoid, whyVoid, approvedPlanId } = preview;
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-2.5 wrap-anywhere">
      <span className="flex items-center gap-1.5 font-medium">
        <GitPullRequest aria-hidden className="size-4 shrink-0 text-muted" />
        <PullRequest link={link} />
      </span>
      <span className="font-mono text-xs text-muted">
        <VisibleText text={revision && !isVoid ? shortRevision(revision) : (branch ?? "")} />
      </span>
      <Result preview={preview} />
      {approvedPlanId && (
        <Link href={`/plans/${approvedPlanId}`} prefetch={false}>
          <Badge tone="accent">Approved before the merge</Badge>
        </Link>
      )}
      <span className="ml-auto flex gap-3 text-xs">
        {plan !== null && plan !== "no-changes" && !isVoid && (
          <Link href={`/plans/${plan.id}`} prefetch={false} className="link">
            Read the preview
          </Link>
        )}
        {changePath && (
          <Link href={changePath} prefetch={false} className="link">
            All its stacks
          </Link>
        )}
        <Link href={stackPath(copy)} prefetch={false} className="link">
          Its runs
        </Link>
      </span>
      {(whyVoid ?? trouble) && (
        <p className="w-full text-xs text-muted">
          <VisibleText text={whyVoid ?? trouble ?? ""} />
        </p>
      )}
    </li>
  );
}

export function PreviewList({ previews }: { previews: PreviewItem[] }): ReactNode {
  if (previews.length === 0) return null;
  return (
    <Section title="Pull requests" count={previews.length}>
      <p className="text-muted">
        What the Branch Planner expects of each. Approve a preview, and the merge applies it if the real plan is the
        same.
      </p>
      <Card>
        <ul className="divide-y">
          {previews.map((preview) => (
            <Row key={preview.copy.name} preview={preview} />
          ))}
        </ul>
      </Card>
    </Section>
  );
}
