import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Empty } from "@/components/ui/page";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { CommentForm } from "./comment-form";
import { LeftBehind } from "./open-threads";
import { Thread } from "./thread";
import { draftKey, useDiscussion } from "./use-discussion";

/** Every thread of a plan. They keep their order when one is resolved, so that nothing moves under the reader. */
export function AllThreads({ planId }: { planId: string }): ReactNode {
  const { data, error, refetch } = useDiscussion(planId);
  return (
    <section aria-label="Discussion" className="flex min-h-[50vh] max-w-4xl flex-col gap-2.5">
      <h2 className="sr-only">Discussion</h2>
      {error && (
        <ProblemNotice problem={error.problem} title="The discussion could not be loaded">
          <Button size="small" className="self-start" onClick={() => refetch()}>
            Try again
          </Button>
        </ProblemNotice>
      )}
      {!data && !error && <p className="text-muted">Loading…</p>}
      {data?.leftBehind && <LeftBehind {...data.leftBehind} />}
      {data?.threads.length === 0 && (
        <Empty title="No comments yet">
          Comment on the whole plan here, or on one resource from its card in Changes.
        </Empty>
      )}
      {data?.threads.map((thread) => (
        <Thread key={thread.id} planId={planId} thread={thread} namesSubject />
      ))}
      <CommentForm
        {...{ planId, to: { address: null }, takesFocus: false }}
        label="Comment on the whole plan"
        draft={draftKey(planId, null)}
      />
    </section>
  );
}
