import { Check, Siren } from "lucide-react";
import { type ReactNode, useState } from "react";
import { OpenThreads } from "@/components/discussion/open-threads";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { useDraft } from "@/components/ui/drafts";
import { Notice } from "@/components/ui/notice";
import { SummaryCounts } from "@/components/ui/summary-counts";
import type { SpecMark } from "@/lib/approval/previewed";
import type { Preview } from "@/lib/proposal/preview";
import type { Requirement } from "@/lib/rules/assess";
import type { PlanStatus } from "@/lib/review/plan-status";
import { ChangePreview, deed } from "./change-preview";
import { ConfirmName } from "./confirm-name";
import { CommentField, DialogForm } from "./dialog-form";
import { shownOf } from "./difference";
import { OverrideFields } from "./override";
import { useSend } from "./use-send";

export const EARLY =
  "Nothing goes to Git now. After the merge, Countersign approves the real plan if it has exactly these changes, from the same code.";
export const LAST_VOTE =
  "The rules need others too. The last of their votes approves the plan, without asking you again.";
/** Refusals after which the plan must be read again. */
export const UNREAD = ["renamed", "spec-changed"];

/** For a preview, `stack` is the real one. */
export type Approved = Pick<PlanStatus, "id" | "stack" | "summary" | "risk" | "unparsedLines">;

/** What the reader opened. The server refuses if the code or the spec has changed since. */
export interface Read {
  revision: string | null;
  spec: SpecMark | null;
}

/** What a click does. */
export interface Offer {
  change: Preview | "early";
  /** The rules need more votes than this one. */
  onlyVotes: boolean;
  /** What an emergency override sets aside. */
  overrides?: Requirement[];
}

interface ApproveDialogProps {
  plan: Approved;
  read: Read;
  isOverride?: boolean;
  /** Or why there is none. A dialog that is open then stays, with what was typed, and says so. */
  offer: Offer | string;
  hasButton: boolean;
  trace: string | null;
  onOpenChange?: ((open: boolean) => void) | undefined;
}

export function UnparsedNotice({ lines }: { lines: number }): ReactNode {
  if (lines === 0) return null;
  return (
    <Notice tone="warn">
      Countersign did not understand {lines} of this plan&apos;s lines. Its page shows them as they came: read them
      first.
    </Notice>
  );
}

function labelOf({ change, onlyVotes, overrides }: Offer): string {
  if (onlyVotes) return "Vote to approve";
  return `${overrides ? "Override" : "Approve"} ${change === "early" ? "for after the merge" : `and ${deed(change)}`}`;
}

export function ApproveDialog(props: ApproveDialogProps): ReactNode {
  const { plan, read, isOverride, offer, hasButton, trace, onOpenChange } = props;
  const { cluster, namespace, name } = plan.stack;
  const [obstacle, current] = typeof offer === "string" ? [offer, null] : [null, offer];
  // The last offer, while the dialog is open.
  const [shown, setShown] = useState<Offer | null>(null);
  if (shown && current && JSON.stringify(shown) !== JSON.stringify(current)) setShown(current);
  const [confirm, setConfirm] = useState("");
  const comment = useDraft(`approve ${plan.id}`, "Your comment on approving", isOverride ? null : obstacle);
  const reason = useDraft(`override ${plan.id}`, "Your reason for an override", isOverride ? obstacle : null);
  const approve = useSend("POST", `/plans/${plan.id}/approvals`, {
    trace,
    onDone() {
      comment.clear();
      if (isOverride) reason.clear();
      show(null);
    },
  });
  const destroys = plan.summary.destroy > 0;

  function show(next: Offer | null): void {
    setConfirm("");
    setShown(next);
    onOpenChange?.(next !== null);
  }

  function submit({ change, onlyVotes, overrides }: Offer): void {
    const fingerprint = change === "early" ? undefined : change.fingerprint;
    const waives = overrides?.map(({ source }) => source);
    approve.mutate({
      ...{ comment: comment.text, confirm, revision: read.revision, override: overrides && reason.text },
      previewed: { fingerprint, spec: read.spec, approves: !onlyVotes, waives },
    });
  }

  if (!hasButton && !shown) return null;
  const button = { disabled: !current, hidden: !hasButton };
  return (
    <Dialog
      open={shown !== null}
      onOpenChange={(open) => {
        approve.reset();
        show(open ? current : null);
      }}
      title={`${isOverride ? "Override the rules for" : "Approve"} ${namespace}/${name} in ${cluster}`}
      description={<SummaryCounts summary={plan.summary} />}
      trigger={
        isOverride ? (
          <Button variant="quiet" size="small" className="w-full" {...button}>
            <Siren aria-hidden className="size-4" />
            Emergency override
          </Button>
        ) : (
          <Button variant="primary" className="flex-1" {...button}>
            <Check aria-hidden className="size-4" />
            Approve
          </Button>
        )
      }
    >
      {shown && (
        <DialogForm
          label={labelOf(shown)}
          variant={destroys || isOverride ? "danger" : "primary"}
          disabled={(destroys && confirm !== name) || (isOverride && reason.text.trim() === "")}
          shown={shownOf(shown.change === "early" ? [] : [shown.change], [
            shown.onlyVotes ? "Your click is one vote of several" : "Your click approves the plan",
            ...(shown.overrides ?? []).map(({ source }) => `It sets aside ${source}`),
          ])}
          obstacle={obstacle}
          request={approve}
          onSubmit={() => submit(shown)}
          onCancel={() => show(null)}
        >
          {shown.overrides && <OverrideFields waived={shown.overrides} reason={reason} />}
          {shown.onlyVotes && <Notice title="This records your vote">{LAST_VOTE}</Notice>}
          {shown.change === "early" ? <p className="text-muted">{EARLY}</p> : <ChangePreview preview={shown.change} />}
          <CommentField draft={comment} />
          <OpenThreads planId={plan.id} inDialog />
          <UnparsedNotice lines={plan.unparsedLines} />
          {destroys && (
            <Notice tone="danger" title={plan.risk.headline}>
              <ConfirmName prompt="To confirm, type the stack's name:" name={name} onType={setConfirm} />
            </Notice>
          )}
          {UNREAD.includes(approve.error?.problem.reason ?? "") && (
            <Button className="self-start" onClick={() => location.reload()}>
              Read the plan and its code again
            </Button>
          )}
        </DialogForm>
      )}
    </Dialog>
  );
}
