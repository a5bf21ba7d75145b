"use client";

import { type ReactNode, useState } from "react";
import { Button, type ButtonSize } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { useDraft } from "@/components/ui/drafts";
import { DialogForm, TextField } from "./dialog-form";
import { shownOf } from "./difference";
import { useSend } from "./use-send";

interface ReasonDialogProps {
  label: string;
  title: string;
  description: string;
  method: "POST" | "DELETE";
  path: string;
  /** The id of the approval that `description` speaks of, or null for none. */
  approval?: string | null;
  isRequired?: boolean;
  size?: ButtonSize;
  /** Why it is not offered. A dialog that is open stays, and says so. */
  obstacle: string | null;
  trace: string | null;
}

/** A decision that takes a reason: to reject a plan, or to withdraw something. */
export function ReasonDialog(props: ReasonDialogProps): ReactNode {
  const { label, title, description, method, path, approval, isRequired = false, size, obstacle, trace } = props;
  const [open, setOpen] = useState(false);
  const reason = useDraft(`${method} ${path}`, `Your reason for “${title}”`, obstacle);
  const send = useSend(method, path, {
    trace,
    onDone() {
      reason.clear();
      setOpen(false);
    },
  });
  if (obstacle && !open) return null;
  return (
    <Dialog
      {...{ open, title, description }}
      onOpenChange={(next) => {
        send.reset();
        setOpen(next);
      }}
      trigger={
        <Button size={size} hidden={obstacle !== null}>
          {label}
        </Button>
      }
    >
      <DialogForm
        label={title}
        variant="danger"
        disabled={isRequired && reason.text.trim() === ""}
        shown={shownOf([], approval ? [description, `Approval ${approval}`] : [description])}
        obstacle={obstacle}
        request={send}
        onSubmit={() => send.mutate({ reason: reason.text, approval })}
        onCancel={() => setOpen(false)}
      >
        <TextField label="Reason" hint={!isRequired && "optional"} draft={reason} />
      </DialogForm>
    </Dialog>
  );
}
