"use client";

import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { LAST_VOTE, UNREAD } from "@/components/approval/approve-dialog";
import { ChangeLink } from "@/components/approval/change-link";
import { ChangePreview } from "@/components/approval/change-preview";
import { ConfirmName } from "@/components/approval/confirm-name";
import { CommentField, DialogForm } from "@/components/approval/dialog-form";
import { shownOf } from "@/components/approval/difference";
import { usePreview } from "@/components/approval/use-preview";
import { useSend } from "@/components/approval/use-send";
import { api } from "@/components/ui/api";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { useDraft } from "@/components/ui/drafts";
import { Notice } from "@/components/ui/notice";
import { ProblemNotice } from "@/components/ui/problem-notice";
import type { BatchResult, PlanResult } from "@/lib/approval/batches";
import type { Preview } from "@/lib/proposal/preview";
import type { Problem } from "@/lib/outcome";
import { counted } from "@/lib/plan/review/wording";
import type { ProposalView } from "@/lib/proposal/views";
import { MAX_BATCH } from "@/lib/stack/limits";
import { stackKey } from "@/lib/stack/ref";
import { PlanResults } from "./plan-results";
import { type Choice, useSelection } from "./selection";

type Given = BatchResult<ProposalView>;

const reasonOf = (plan: PlanResult): string => (plan.result === "left-out" ? (plan.problem.reason ?? "") : "");

/** Previewed plans go together or not at all, so a batch that did nothing has one cause that matters. */
function refusalIn({ plans }: Given): Problem | undefined {
  if (plans.some(({ result }) => result !== "left-out")) return undefined;
  const cause = plans.find((plan) => reasonOf(plan) !== "held-back");
  if (cause?.result !== "left-out") return undefined;
  const stack = cause.stack ? stackKey(cause.stack) : cause.planId;
  return { ...cause.problem, detail: `No plan was approved, because of ${stack}. ${cause.problem.detail}` };
}

function BatchForm({ choices, onClose }: { choices: Choice[]; onClose(): void }): ReactNode {
  const { choose } = useSelection();
  const [typed, setTyped] = useState(new Map<string, string>());
  const comment = useDraft("approve-many", "Your comment on approving together");
  const read = choices.map(({ id, revision, spec }) => ({ id, revision, previewed: { spec } }));
  const [outcome, setOutcome] = useState<PlanResult[]>();
  const preview = usePreview(
    read,
    () => api<BatchResult<Preview>>("/approvals", { method: "POST", body: { plans: read, preview: true } }),
    !outcome,
  );
  const { plans = [], changes = [], later = [] } = preview.data ?? {};
  const yours = plans.filter((plan) => ["approved-by-you", "voted-already"].includes(reasonOf(plan)));
  const send = useSend<Given>("POST", "/approvals", {
    refusalIn,
    trace: yours.map(({ planId }) => planId).join(),
    onDone() {
      choose(choices, false);
      comment.clear();
      setOutcome(plans);
    },
  });
  // What the preview left out is not sent: it could become approvable between the reading and the click.
  const going = choices.flatMap((choice) => {
    const plan = plans.find(({ planId }) => planId === choice.id);
    return plan?.result === "ready" || plan?.result === "voted" ? { ...choice, plan } : [];
  });
  const destroying = going.filter(({ destroys }) => destroys !== null);
  const unread = choices.filter(({ id }) => plans.some((one) => one.planId === id && UNREAD.includes(reasonOf(one))));

  function submit(): void {
    send.mutate({
      comment: comment.text,
      plans: going.map(({ id, revision, spec, plan }) => ({
        ...{ id, revision, confirm: typed.get(id) },
        previewed: { spec, fingerprint: plan.fingerprint, approves: plan.result === "ready" },
      })),
    });
  }

  if (outcome) {
    return (
      <div role="status" className="flex flex-col gap-4">
        {send.error && <p>The answer was lost, but your click did arrive.</p>}
        <PlanResults plans={send.data?.plans ?? outcome} choices={choices} />
        {send.data?.changes.map(
          (change) => change.state !== "closed" && <ChangeLink key={change.id} change={change} />,
        )}
        <Button className="self-end" onClick={onClose}>
          Done
        </Button>
      </div>
    );
  }
  const results = going.map(
    ({ stack, plan }) => `${stackKey(stack)}: ${plan.result === "ready" ? "goes in" : "vote only"}`,
  );
  return (
    <DialogForm
      label={`Approve ${counted(going.length, "plan")}`}
      variant={destroying.length > 0 ? "danger" : "primary"}
      disabled={going.length === 0 || destroying.some(({ id, stack }) => typed.get(id) !== stack.name)}
      shown={preview.data && shownOf([...changes, ...later], results)}
      request={send}
      onSubmit={submit}
      onCancel={onClose}
    >
      {preview.isPending && <p className="text-muted">Checking each plan, and finding its line in Git…</p>}
      {preview.error && <ProblemNotice problem={preview.error.problem} />}
      {preview.data && <PlanResults plans={plans} choices={choices} isPreview />}
      {unread.length > 0 && (
        <Button
          className="self-start"
          onClick={() => {
            choose(unread, false);
            onClose();
          }}
        >
          Untick what has changed, to read it again
        </Button>
      )}
      {changes.map((change, index) => (
        <ChangePreview key={index} preview={change} />
      ))}
      {later.length > 0 && (
        <Notice title="For “Vote only”, nothing goes to Git now">{LAST_VOTE} It then does this:</Notice>
      )}
      {later.map((change, index) => (
        <ChangePreview key={index} preview={change} />
      ))}
      <CommentField draft={comment} />
      {destroying.length > 0 && (
        <Notice tone="danger" title={`${counted(destroying.length, "plan destroys", "plans destroy")} resources`}>
          {destroying.map(({ id, stack, destroys }) => (
            <ConfirmName
              key={id}
              name={stack.name}
              text={typed.get(id)}
              prompt={`${destroys}. To confirm for ${stackKey(stack)}, type`}
              onType={(text) => setTyped((before) => new Map(before).set(id, text))}
            />
          ))}
        </Notice>
      )}
    </DialogForm>
  );
}

export function ApproveMany(): ReactNode {
  const { chosen } = useSelection();
  // The dialog keeps what was chosen when it opened, whatever a live refresh brings.
  const [choices, setChoices] = useState<Choice[] | null>(null);
  const isTooMany = chosen.length > MAX_BATCH;
  return (
    <div className="sticky bottom-0 -mx-4 flex flex-wrap items-center justify-between gap-3 border-t bg-surface px-4 py-3 sm:mx-0 sm:rounded-t-lg sm:border-x">
      <p role="status" className="grow basis-24 text-muted">
        {chosen.length === 0 ? "Tick the plans that you have read." : `${counted(chosen.length, "plan")} chosen.`}
        {isTooMany && ` Choose at most ${MAX_BATCH} at once.`}
      </p>
      <Dialog
        open={choices !== null}
        onOpenChange={(open) => setChoices(open ? chosen : null)}
        title="Approve together"
        description="One change for each repository. Each plan is checked under its own rules."
        trigger={
          <Button variant="primary" disabled={chosen.length === 0 || isTooMany}>
            <Check aria-hidden className="size-4" />
            Approve together
          </Button>
        }
      >
        {choices && <BatchForm choices={choices} onClose={() => setChoices(null)} />}
      </Dialog>
    </div>
  );
}
