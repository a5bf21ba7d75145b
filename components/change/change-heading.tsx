import type { ReactNode } from "react";
import { PullRequest } from "@/components/stack/previews";
import { PageTitle } from "@/components/ui/page";
import { Time } from "@/components/ui/time";
import { Prose, VisibleText } from "@/components/ui/visible-text";
import type { ChangePage } from "@/lib/change/page";

const UNMERGED = { open: "open: nothing is applied before the merge", closed: "closed without a merge" };

export function ChangeHeading({ change }: { change: ChangePage }): ReactNode {
  const { title, author, repository, pullRequest, commit, state, mergedAt } = change;
  const short = commit.sha.slice(0, 7);
  return (
    <PageTitle title={<Prose text={title.trim() || short} />}>
      <p className="wrap-anywhere">
        {pullRequest && (
          <>
            <PullRequest link={pullRequest} /> ·{" "}
          </>
        )}
        <PullRequest link={{ label: `${pullRequest ? "commit" : "Commit"} ${short}`, url: commit.url }} /> in{" "}
        <VisibleText text={repository} />
        {author && <Prose text={` · by ${author}`} />} ·{" "}
        {state === "merged" ? (
          <>
            {pullRequest ? "merged" : "committed"} {mergedAt && <Time at={mergedAt} />}
          </>
        ) : (
          UNMERGED[state]
        )}
      </p>
    </PageTitle>
  );
}
