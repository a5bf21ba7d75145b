import { Check, CornerDownRight, MessageSquare } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useRef, useState } from "react";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { ActionFailure } from "@/components/ui/sign-in-again";
import { Time } from "@/components/ui/time";
import { Prose, VisibleText, visible } from "@/components/ui/visible-text";
import type { ThreadView } from "@/lib/discussion/thread";
import { hashOf } from "@/lib/plan/review/entry";
import { counted } from "@/lib/plan/review/wording";
import { CommentForm } from "./comment-form";
import { useForm } from "./use-form";
import { usePost } from "./use-post";

function CommentItem({ comment, onRemove }: { comment: ThreadView["comments"][number]; onRemove(): void }): ReactNode {
  const { by, at, text, isOwn } = comment;
  const [isAsking, setAsking] = useState(false);
  return (
    <li>
      <div className="flex min-h-7 flex-wrap items-center gap-x-2 text-xs text-muted">
        <span title={visible(by.username)} className="text-sm font-medium text-ink">
          <Prose text={by.name} />
        </span>
        <Time at={at} />
        {isOwn && text !== null && (
          <Button
            size="small"
            variant="quiet"
            className="ml-auto"
            aria-expanded={isAsking}
            onClick={() => setAsking(true)}
          >
            Remove
          </Button>
        )}
      </div>
      {text === null ? (
        <p className="text-muted italic">Removed by its author.</p>
      ) : (
        <p dir="auto" className="max-w-[90ch] whitespace-pre-wrap">
          <Prose text={text.replaceAll("\r\n", "\n")} />
        </p>
      )}
      {/* Not where Remove is, so that a double click can't confirm. */}
      {isAsking && text !== null && (
        <div className="flex gap-2 py-1">
          <Button size="small" variant="danger" onClick={onRemove}>
            Remove permanently
          </Button>
          <Button size="small" onClick={() => setAsking(false)}>
            Keep it
          </Button>
        </div>
      )}
    </li>
  );
}

interface ThreadProps {
  planId: string;
  thread: ThreadView;
  /** False where its place on the page already says what it is about. */
  namesSubject: boolean;
}

export function Thread({ planId, thread, namesSubject }: ThreadProps): ReactNode {
  const { id, address, resolved, carriedFrom, comments, mayResolve } = thread;
  const post = usePost(planId);
  const frame = useRef<HTMLDivElement>(null);
  const reply = useForm(id);
  // An answer that was lost is no failure once the thread shows what was asked for.
  const [wanted, setWanted] = useState<{ isDone(now: ThreadView): boolean }>();
  const [isUnfolded, setUnfolded] = useState(false);
  const isFolded = resolved !== null && !isUnfolded && !reply.isOpen;
  // The button that had the focus is about to go.
  const keepFocus = (): void => frame.current?.focus({ preventScroll: true });
  const act = (method: "POST" | "DELETE", path: string, isDone: (now: ThreadView) => boolean): void => {
    keepFocus();
    setWanted({ isDone });
    post.mutate({ method, path: `/${id}${path}` });
  };

  return (
    <div
      ref={frame}
      role="group"
      tabIndex={-1}
      aria-label={`Thread by ${visible(comments[0]?.by.name ?? "")}`}
      className="flex flex-col gap-1.5 rounded-lg border bg-surface px-3 py-2 wrap-anywhere outline-none"
    >
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1 text-xs text-muted">
        <Badge tone={resolved ? "good" : "warn"}>
          {resolved ? <Check aria-hidden className="size-3" /> : <MessageSquare aria-hidden className="size-3" />}
          {resolved ? "Resolved" : "Open"}
        </Badge>
        {resolved && <Prose text={`by ${resolved.by.name}`} />}
        {namesSubject && address === null && <span>On the whole plan</span>}
        {namesSubject && address !== null && (
          <a href={hashOf({ anchor: address })} className="link min-w-0 font-mono">
            <VisibleText text={address} />
          </a>
        )}
        {carriedFrom && (
          <span>
            <CornerDownRight aria-hidden className="mr-1 inline size-3" />
            Carried from{" "}
            <Link prefetch={false} href={`/plans/${carriedFrom}?view=discussion`} className="link">
              an earlier plan
            </Link>{" "}
            with the same {address === null ? "changes" : "change"}
          </span>
        )}
        {resolved && (
          <Button
            size="small"
            variant="quiet"
            className="ml-auto"
            aria-expanded={!isFolded}
            onClick={() => setUnfolded(isFolded)}
          >
            {isFolded ? "Show" : "Hide"} {counted(comments.length, "comment")}
          </Button>
        )}
      </div>
      {!isFolded && (
        <ol className="flex flex-col gap-1.5">
          {comments.map((comment) => (
            <CommentItem
              key={comment.id}
              comment={comment}
              onRemove={() =>
                act("DELETE", `/comments/${comment.id}`, (now) =>
                  now.comments.some((one) => one.id === comment.id && one.text === null),
                )
              }
            />
          ))}
        </ol>
      )}
      {post.error && !wanted?.isDone(thread) && <ActionFailure error={post.error} />}
      {reply.isOpen && resolved && <p className="text-xs text-muted">A reply reopens the thread.</p>}
      {reply.isOpen && (
        <CommentForm
          {...{ planId, to: { thread: id }, label: "Reply", draft: id }}
          takesFocus={reply.isAsked}
          onClose={() => {
            keepFocus();
            reply.close();
          }}
        />
      )}
      {!isFolded && !reply.isOpen && (
        <div className="flex gap-2 py-0.5">
          <Button size="small" onClick={reply.open}>
            Reply
          </Button>
          {mayResolve && (
            <Button
              size="small"
              disabled={post.isPending}
              // The second half of a double click would undo the first.
              onClick={({ detail }) =>
                detail < 2 && act(resolved ? "DELETE" : "POST", "/resolution", (now) => !now.resolved !== !resolved)
              }
            >
              {resolved ? "Reopen thread" : "Resolve"}
            </Button>
          )}
        </div>
      )}
    </div>
  );
}
