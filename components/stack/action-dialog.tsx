"use client";

import { type ReactNode, useEffect, useState } from "react";
import { ChangePreview, deed } from "@/components/approval/change-preview";
import { DialogForm } from "@/components/approval/dialog-form";
import { shownOf } from "@/components/approval/difference";
import { usePreview } from "@/components/approval/use-preview";
import { useSend } from "@/components/approval/use-send";
import { api } from "@/components/ui/api";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { ProblemNotice } from "@/components/ui/problem-notice";
import type { Preview } from "@/lib/proposal/preview";
import { capitalised } from "@/lib/plan/review/wording";
import type { StackAction } from "@/lib/stack/actions";
import { type StackRef, stackKey, stackPath } from "@/lib/stack/ref";
import { ACTION_WORDS } from "./action-words";

interface ActionDialogProps {
  stack: StackRef;
  action: StackAction;
  /** False takes its button away. An open dialog stays, and says what has happened. */
  isOffered?: boolean;
}

/** An action's button can move to another part of the page, and its open dialog must go with it. */
const opened = new Set<string>();

export function ActionDialog({ stack, action, isOffered = true }: ActionDialogProps): ReactNode {
  const path = `${stackPath(stack)}/actions/${action}`;
  const [open, setOpen] = useState(() => opened.has(path));
  const preview = usePreview(path, () => api<Preview>(path), open);
  const problem = preview.error?.problem;
  const trace = ["under-way", "in-git"].find((reason) => reason === problem?.reason);
  const send = useSend("POST", path, { trace, onDone: () => setOpen(false) });
  // While its own request is on the way, that request is what moves the button.
  useEffect(() => {
    if (open && !send.isPending) opened.add(path);
    return () => void opened.delete(path);
  }, [open, path, send.isPending]);
  const { label, effect } = ACTION_WORDS[action];
  const ready = problem ? undefined : preview.data;

  return (
    <Dialog
      open={open}
      onOpenChange={(next) => {
        send.reset();
        setOpen(next);
      }}
      title={`${label}: ${stackKey(stack)}`}
      description={effect}
      trigger={isOffered ? <Button>{label}</Button> : null}
    >
      <DialogForm
        label={ready ? capitalised(deed(ready)) : label}
        variant={action === "unlock" ? "danger" : "primary"}
        disabled={!ready}
        shown={ready && shownOf([ready])}
        request={send}
        onSubmit={() => send.mutate({ previewed: ready?.fingerprint })}
        onCancel={() => setOpen(false)}
      >
        {ready && <ChangePreview preview={ready} />}
        {!ready && !problem && <p className="text-muted">Finding the line in Git…</p>}
        {problem && <ProblemNotice problem={problem} />}
      </DialogForm>
    </Dialog>
  );
}
