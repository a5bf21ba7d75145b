import type { ReactNode } from "react";
import { ChangeLink } from "@/components/approval/change-link";
import { ReasonDialog } from "@/components/approval/reason-dialog";
import { Badge } from "@/components/ui/badge";
import { Time } from "@/components/ui/time";
import { Prose } from "@/components/ui/visible-text";
import { counted } from "@/lib/plan/review/wording";
import type { ProposalView } from "@/lib/proposal/views";
import { type StackRef, stackPath } from "@/lib/stack/ref";
import { ACTION_WORDS } from "./action-words";

const WORDS: Partial<Record<ProposalView["kind"], { label: string }>> = {
  ...ACTION_WORDS,
  rename: { label: "Follow the plan's new name" },
};

interface RequestedChangeProps {
  stack: StackRef;
  change: ProposalView;
  mayWithdraw: boolean;
}

/** A change to Git other than an approval: under way, or closed unmerged. Its parent is a row that wraps. */
export function RequestedChange({ stack, change, mayWithdraw }: RequestedChangeProps): ReactNode {
  const { id, kind, state, by, createdAt, note, noun, stacks, isClosing } = change;
  const isOver = state === "closed" || isClosing;
  const others = stacks > 1 ? `, which is also for ${counted(stacks - 1, "other stack")}` : "";
  return (
    <>
      <span className="font-medium">{WORDS[kind]?.label}</span>
      <Badge tone={isOver ? "neutral" : "accent"}>
        {isClosing ? "Being closed" : isOver ? "Closed unmerged" : "Under way"}
      </Badge>
      <span className="text-muted">
        <Prose text={`asked for by ${by ?? "Countersign"}`} /> <Time at={createdAt} />
      </span>
      <ChangeLink change={change} />
      {mayWithdraw && by !== null && (
        <ReasonDialog
          size="small"
          label="Withdraw"
          title="Withdraw the change"
          description={`This closes the ${noun}${others}. It can be asked for again.`}
          method="DELETE"
          path={`${stackPath(stack)}/changes/${id}`}
          obstacle={isOver ? `The change is closed. ${note ?? ""}` : null}
          trace={isOver ? id : null}
        />
      )}
      {note && (
        <p className="w-full wrap-anywhere text-muted">
          <Prose text={note} />
        </p>
      )}
    </>
  );
}
