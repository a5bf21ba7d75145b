"use client";

import { type ReactNode, useState } from "react";
import { ChangePreview } from "@/components/approval/change-preview";
import { DialogForm } from "@/components/approval/dialog-form";
import { shownOf } from "@/components/approval/difference";
import { usePreview } from "@/components/approval/use-preview";
import { useSend } from "@/components/approval/use-send";
import { api } from "@/components/ui/api";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { ProblemNotice } from "@/components/ui/problem-notice";
import type { Preview } from "@/lib/proposal/preview";
import type { SetUpResult } from "@/lib/actions/stack-actions";
import { groupBy } from "@/lib/group-by";
import type { Problem } from "@/lib/outcome";
import { counted } from "@/lib/plan/review/wording";
import type { ProposalView } from "@/lib/proposal/views";
import type { ApprovalRoute } from "@/lib/stack/actions";
import { type StackRef, stackKey } from "@/lib/stack/ref";

/** All the stacks of a cluster can have one cause, which is said once. */
function Causes({ items, outcome }: { items: SetUpResult<unknown>["skipped"]; outcome: string }): ReactNode {
  const unexpected = items.filter(({ problem }) => problem.reason !== "mount-first");
  return [...groupBy(unexpected, ({ problem }) => JSON.stringify(problem))].map(([key, [first, ...others]]) => {
    if (!first) return null;
    const subject = others.length > 0 ? `and ${counted(others.length, "other stack")} are` : "is";
    return <ProblemNotice key={key} title={`${stackKey(first.stack)} ${subject} ${outcome}`} problem={first.problem} />;
  });
}

const isMade = ({ problem }: { problem: Problem }): boolean => ["under-way", "in-git"].includes(problem.reason ?? "");

interface SetUpDialogProps {
  stacks: StackRef[];
  label: string;
  title: string;
  description: string;
  approvals?: ApprovalRoute;
  variant?: "primary" | "plain";
}

/** Previews and makes whichever change these stacks need next. */
export function SetUpDialog({
  stacks,
  label,
  title,
  description,
  approvals,
  variant = "primary",
}: SetUpDialogProps): ReactNode {
  // The dialog keeps the stacks that it was opened for, whatever a live refresh brings.
  const [asked, setAsked] = useState<{ stacks: StackRef[]; approvals: ApprovalRoute | undefined } | null>(null);
  const close = (): void => setAsked(null);
  const preview = usePreview(
    asked,
    () => api<SetUpResult<Preview>>("/set-up", { method: "POST", body: { ...asked, preview: true } }),
    asked !== null,
  );
  const ready = preview.error ? undefined : preview.data;
  const send = useSend<SetUpResult<ProposalView>>("POST", "/set-up", {
    onDone: close,
    trace: ready?.changes.length === 0 ? ready.skipped.find(isMade)?.problem.reason : null,
    refusalIn: ({ changes, skipped }) =>
      (skipped.find(({ problem }) => problem.reason === "changed") ?? (changes.length > 0 ? null : skipped[0]))
        ?.problem,
  });
  return (
    <>
      <Dialog
        open={asked !== null}
        onOpenChange={(open) => {
          send.reset();
          setAsked(open ? { stacks, approvals } : null);
        }}
        title={title}
        description={description}
        trigger={
          <Button variant={variant} className="self-start" disabled={stacks.length === 0}>
            {label}
          </Button>
        }
      >
        <DialogForm
          label="Make the change"
          disabled={!ready?.changes.length}
          shown={ready && shownOf(ready.changes)}
          request={send}
          onSubmit={() => send.mutate({ ...asked, previewed: ready?.changes.map(({ fingerprint }) => fingerprint) })}
          onCancel={close}
        >
          {preview.isPending && <p className="text-muted">Finding the lines in Git…</p>}
          {preview.error && <ProblemNotice problem={preview.error.problem} />}
          {ready?.changes.map((change, index) => (
            <ChangePreview key={index} preview={change} />
          ))}
          <Causes items={ready?.inPlace ?? []} outcome="to be approved in place" />
          <Causes items={ready?.skipped ?? []} outcome="not set up" />
        </DialogForm>
      </Dialog>
      <Causes items={send.data?.skipped ?? []} outcome="not set up" />
    </>
  );
}
