import dynamic from "next/dynamic";
import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { VisibleText } from "@/components/ui/visible-text";
import { isApprovalsBranch } from "@/lib/manifest/approvals-branch/names";
import type { Preview } from "@/lib/proposal/preview";
import { untilLoaded } from "@/components/ui/until-loaded";

/** diff2html is no part of a page's first load. Call this when a dialog may soon need it. */
export async function loadGitDiff(): Promise<typeof import("@/components/ui/git-diff").GitDiff> {
  return (await import("@/components/ui/git-diff")).GitDiff;
}

const GitDiff = dynamic(() => untilLoaded(loadGitDiff), {
  loading: () => <p className="min-h-48 text-muted">Loading the change…</p>,
});

/** `org/fleet` */
function repositoryName(url: string): string {
  return url
    .replace(/(\.git)?\/?$/, "")
    .split(/[/:]/)
    .slice(-2)
    .join("/");
}

/** The label of the button that makes the change. */
export function deed({ delivery, noun, base }: Preview): string {
  if (delivery === "direct") return `commit to ${base}`;
  if (delivery === "auto-merge" && isApprovalsBranch(base)) return `merge a ${noun}`;
  return noun === "branch" ? "push a branch" : `open a ${noun}`;
}

export function WhatHappens({ preview }: { preview: Preview }): ReactNode {
  const { delivery, noun, base, repository } = preview;
  const place = (
    <span title={repository} className="font-medium wrap-anywhere text-ink">
      <VisibleText text={repositoryName(repository)} />
    </span>
  );
  if (delivery === "direct") {
    return (
      <>
        Commits straight to {base} in {place}, with no further review.
      </>
    );
  }
  const merge = isApprovalsBranch(base)
    ? "It is merged at once, unless that branch asks for a review."
    : "It is merged once its checks pass.";
  return (
    <>
      {noun === "branch" ? "Pushes a branch" : `Opens a ${noun}`} for {base} in {place}.{" "}
      {delivery === "auto-merge" ? merge : "Nothing changes until it is merged."}
    </>
  );
}

export function ChangePreview({ preview }: { preview: Preview }): ReactNode {
  return (
    <div className="flex min-w-0 flex-col gap-2">
      <p className="text-muted">
        <WhatHappens preview={preview} />
      </p>
      <GitDiff patch={preview.patch} />
      {preview.held !== null && (
        <Notice title="This also holds the stack's source">
          The code is on the same branch as the manifest, so the merge would rename the plan. The source stays at the
          reviewed commit until the apply, and Countersign then releases it. Meanwhile Flux clones the repository&apos;s
          whole history at each pass, which takes a large one longer.
        </Notice>
      )}
      {preview.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          <VisibleText text={warning} />
        </Notice>
      ))}
    </div>
  );
}
