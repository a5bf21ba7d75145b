import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { SummaryCounts } from "@/components/ui/summary-counts";
import type { Preview } from "@/lib/approval/preview";
import type { PlanStatus } from "@/lib/server/plan-status";
import { ChangePreview, deed } from "./change-preview";
import { FormActions } from "./form-actions";
import { useSend } from "./use-send";

interface ApproveDialogProps {
  plan: PlanStatus;
  /** Undefined while the plan can't be approved. A dialog that is open stays open, with what was typed. */
  preview: Preview | undefined;
}

export function ApproveDialog({ plan, preview }: ApproveDialogProps): ReactNode {
  // What the dialog shows is what the click approves: the server refuses if the code has changed since.
  const [shown, setShown] = useState<{ preview: Preview; revision: string | null } | null>(null);
  const [comment, setComment] = useState("");
  const [confirm, setConfirm] = useState("");
  const close = (): void => setShown(null);
  const approve = useSend("POST", `/plans/${plan.id}/approvals`, close);
  const { cluster, namespace, name } = plan.stack;
  const destroys = plan.summary.destroy > 0;

  function setOpen(open: boolean): void {
    approve.reset();
    setConfirm("");
    setShown(open && preview ? { preview, revision: plan.revision } : null);
  }

  return (
    <Dialog
      open={shown !== null}
      onOpenChange={setOpen}
      title={`Approve ${namespace}/${name} in ${cluster}`}
      description={<SummaryCounts summary={plan.summary} />}
      trigger={
        <Button variant="primary" disabled={!preview} className="flex-1">
          <Check aria-hidden className="size-4" />
          Approve
        </Button>
      }
    >
      {shown && (
        <form
          className="flex flex-col gap-4"
          onSubmit={(event) => {
            event.preventDefault();
            approve.mutate({ comment, confirm, revision: shown.revision });
          }}
        >
          <ChangePreview preview={shown.preview} />
          <label className="flex flex-col gap-1">
            <span className="font-medium">
              Comment <span className="font-normal text-muted">(optional; it goes into Git)</span>
            </span>
            <textarea
              className="field h-auto py-2"
              rows={2}
              maxLength={2000}
              value={comment}
              onChange={(event) => setComment(event.target.value)}
            />
          </label>
          {destroys && (
            <Notice tone="danger" title={plan.risk.headline}>
              <label className="flex flex-col gap-1">
                <span>
                  To confirm, type the stack&apos;s name: <b className="font-mono">{name}</b>
                </span>
                <input
                  className="field font-mono"
                  autoComplete="off"
                  autoCapitalize="none"
                  spellCheck={false}
                  value={confirm}
                  onChange={(event) => setConfirm(event.target.value.trim())}
                />
              </label>
            </Notice>
          )}
          <FormActions
            label={`Approve and ${deed(shown.preview)}`}
            variant={destroys ? "danger" : "primary"}
            disabled={destroys && confirm !== name}
            request={approve}
            onCancel={close}
          />
        </form>
      )}
    </Dialog>
  );
}
