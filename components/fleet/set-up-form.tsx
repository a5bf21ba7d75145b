"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { ChangeLink } from "@/components/approval/change-link";
import { ChangePreview } from "@/components/approval/change-preview";
import { FormActions } from "@/components/approval/form-actions";
import { useSend } from "@/components/approval/use-send";
import { ACTION_WORDS } from "@/components/stack/action-words";
import { StackName } from "@/components/stack/stack-name";
import { api, type ApiError } from "@/components/ui/api";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Dialog } from "@/components/ui/dialog";
import { ProblemNotice } from "@/components/ui/problem-notice";
import { useIsReady } from "@/components/ui/when-ready";
import type { Preview } from "@/lib/approval/preview";
import type { SetUpResult } from "@/lib/approval/stack-actions";
import type { ProposalView } from "@/lib/approval/views";
import { counted } from "@/lib/plan/review/wording";
import type { SetUpItem } from "@/lib/server/stacks";
import { refOf, type StackRef, stackKey } from "@/lib/stack/ref";

function Skipped({ skipped }: Pick<SetUpResult<unknown>, "skipped">): ReactNode {
  return skipped.map(({ stack, problem }, index) => (
    <ProblemNotice key={index} title={`${stackKey(stack)} is left out`} problem={problem} />
  ));
}

function SetUpDialog({ stacks }: { stacks: StackRef[] }): ReactNode {
  const [open, setOpen] = useState(false);
  const preview = useQuery<SetUpResult<Preview>, ApiError>({
    queryKey: ["set-up", stacks],
    queryFn: () => api("/set-up", { method: "POST", body: { stacks, preview: true } }),
    enabled: open && stacks.length > 0,
    gcTime: 0,
  });
  const send = useSend<SetUpResult<ProposalView>>("POST", "/set-up", () => setOpen(false));
  const ready = preview.isFetching ? undefined : preview.data;
  return (
    <>
      <Dialog
        open={open}
        onOpenChange={setOpen}
        title="Set up for review"
        description="One change for each repository."
        trigger={
          <Button variant="primary" className="self-start" disabled={stacks.length === 0}>
            Preview the change for {counted(stacks.length, "stack")}
          </Button>
        }
      >
        <form
          className="flex flex-col gap-4"
          onSubmit={(event) => {
            event.preventDefault();
            send.mutate({ stacks });
          }}
        >
          {preview.isFetching && <p className="text-muted">Finding the lines in Git…</p>}
          {preview.error && <ProblemNotice problem={preview.error.problem} />}
          {ready?.changes.map((change, index) => (
            <ChangePreview key={index} preview={change} />
          ))}
          <Skipped skipped={ready?.skipped ?? []} />
          <FormActions
            label="Make the change"
            disabled={!ready?.changes.length}
            request={send}
            onCancel={() => setOpen(false)}
          />
        </form>
      </Dialog>
      <Skipped skipped={send.data?.skipped ?? []} />
    </>
  );
}

export function SetUpForm({ stacks }: { stacks: SetUpItem[] }): ReactNode {
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const isReady = useIsReady();
  const canChoose = ({ mayApprove, change }: SetUpItem): boolean => mayApprove && change === null;
  const isChosen = (stack: SetUpItem): boolean => canChoose(stack) && !leftOut.includes(stackKey(stack));
  const choose = (key: string, chosen: boolean): void =>
    setLeftOut(chosen ? leftOut.filter((other) => other !== key) : [...leftOut, key]);

  return (
    <>
      <Card>
        <ul className="divide-y">
          {stacks.map((stack) => (
            <li key={stackKey(stack)} className="flex flex-wrap items-center gap-x-3 gap-y-1.5 px-3 py-2.5">
              <label className="flex min-w-0 items-center gap-2.5">
                <input
                  type="checkbox"
                  className="size-4 shrink-0 accent-accent"
                  checked={isChosen(stack)}
                  disabled={!canChoose(stack) || !isReady}
                  onChange={(event) => choose(stackKey(stack), event.target.checked)}
                />
                <StackName stack={stack} />
              </label>
              {stack.needs.map((need) => (
                <Badge key={need}>{ACTION_WORDS[need].label}</Badge>
              ))}
              {stack.change && <ChangeLink change={stack.change} />}
              {!stack.mayApprove && <span className="text-xs text-muted">Takes the right to approve</span>}
            </li>
          ))}
        </ul>
      </Card>
      <SetUpDialog stacks={stacks.filter(isChosen).map(refOf)} />
    </>
  );
}
