import { type ReactNode, useState } from "react";
import { Button, type ButtonSize } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { FormActions } from "./form-actions";
import { useSend } from "./use-send";

interface ReasonDialogProps {
  label: string;
  title: string;
  description: string;
  method: "POST" | "DELETE";
  path: string;
  isRequired: boolean;
  size?: ButtonSize;
}

/** A decision that takes a reason: to reject a plan, or to withdraw an approval. */
export function ReasonDialog({
  label,
  title,
  description,
  method,
  path,
  isRequired,
  size,
}: ReasonDialogProps): ReactNode {
  const [open, setOpen] = useState(false);
  const [reason, setReason] = useState("");
  const send = useSend(method, path, () => setOpen(false));
  return (
    <Dialog {...{ open, title, description }} onOpenChange={setOpen} trigger={<Button size={size}>{label}</Button>}>
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault();
          send.mutate({ reason: new FormData(event.currentTarget).get("reason") });
        }}
      >
        <label className="flex flex-col gap-1">
          <span className="font-medium">
            Reason {!isRequired && <span className="font-normal text-muted">(optional)</span>}
          </span>
          <textarea
            className="field h-auto py-2"
            rows={3}
            maxLength={2000}
            name="reason"
            defaultValue={reason}
            onChange={(event) => setReason(event.target.value)}
          />
        </label>
        <FormActions
          label={title}
          variant="danger"
          disabled={isRequired && reason.trim() === ""}
          request={send}
          onCancel={() => setOpen(false)}
        />
      </form>
    </Dialog>
  );
}
