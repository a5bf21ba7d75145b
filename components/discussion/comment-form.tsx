import { type ReactNode, useEffect, useEffectEvent } from "react";
import { Button } from "@/components/ui/button";
import { DraftField } from "@/components/ui/draft-field";
import { useDraft } from "@/components/ui/drafts";
import { ActionFailure, SessionNotice } from "@/components/ui/sign-in-again";
import { MAX_COMMENT_LENGTH } from "@/lib/stack/limits";
import { useDiscussion } from "./use-discussion";
import { usePost } from "./use-post";

interface CommentFormProps {
  planId: string;
  /** A thread to reply to, or the subject of a new one. */
  to: { thread: string } | { address: string | null };
  label: string;
  /** The name that its text is kept under. */
  draft: string;
  /** Whether the reader has just asked for it, and so wants to type. */
  takesFocus: boolean;
  /** Absent where the form always stays. */
  onClose?: () => void;
}

export function CommentForm({ planId, to, label, draft: name, takesFocus, onClose }: CommentFormProps): ReactNode {
  const post = usePost(planId);
  const draft = useDraft(name, label);
  const text = draft.text.trim();
  const isTooLong = text.length > MAX_COMMENT_LENGTH;

  function discard(): void {
    draft.clear();
    post.reset();
    onClose?.();
  }

  // The discussion tells that a comment has arrived, also where the answer was lost or the page was loaded anew.
  const { data } = useDiscussion(planId);
  const posted = data?.threads.flatMap(({ comments }) => comments).find(({ key }) => key === draft.id);
  const onPosted = useEffectEvent(() => (posted?.text === text ? discard() : draft.renew()));
  useEffect(() => {
    if (posted) onPosted();
  }, [posted]);

  function send(): void {
    if (text === "" || isTooLong || post.isPending) return;
    const body = { text, key: draft.id };
    const request =
      "thread" in to
        ? { path: `/${to.thread}/comments`, body }
        : { path: "", body: { ...body, address: to.address ?? undefined } };
    // A failure shows below, and the text stays.
    post.mutateAsync(request, { onSuccess: discard }).then(draft.clear, () => undefined);
  }

  return (
    <form
      className="flex flex-col gap-2"
      onSubmit={(event) => {
        event.preventDefault();
        send();
      }}
    >
      <DraftField
        {...{ draft, takesFocus }}
        aria-label={label}
        placeholder={label}
        rows={3}
        readOnly={post.isPending}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) send();
          if (event.key === "Escape" && text === "" && onClose) discard();
        }}
      />
      {post.error ? <ActionFailure error={post.error} /> : text !== "" && <SessionNotice takesStaleGroups />}
      {isTooLong && (
        <p role="alert" className="text-xs text-danger">
          That is {text.length} characters, and a comment can have {MAX_COMMENT_LENGTH}.
        </p>
      )}
      <div className="flex items-center justify-end gap-2">
        <span className="mr-auto text-xs text-muted max-sm:hidden">Plain text. Ctrl+Enter or ⌘+Enter sends it.</span>
        {onClose && (
          <Button size="small" variant="quiet" disabled={post.isPending} onClick={discard}>
            Cancel
          </Button>
        )}
        <Button type="submit" size="small" variant="primary" disabled={text === "" || isTooLong || post.isPending}>
          {post.isPending ? "Sending…" : "Send"}
        </Button>
      </div>
    </form>
  );
}
