import { type ReactNode, useState } from "react";
import { OpenThreads } from "@/components/discussion/open-threads";
import { VisibleText } from "@/components/ui/visible-text";
import type { RulesView } from "@/lib/approval/rules-view";
import { ApproveDialog, type Approved, type Offer, type Read } from "./approve-dialog";
import { ReasonDialog } from "./reason-dialog";

/** Why the rules take no vote from the reader now. */
function whyNoVote(rules: RulesView | undefined, noun: string): string | null {
  if (!rules) return "Checking the rules…";
  const { click, requirements } = rules;
  if (click?.does === "refuse" && click.why) return `You can't approve this ${noun}. ${click.why}`;
  if (click?.does === "refuse" || requirements.some(({ state }) => state === "blocked")) {
    return "It can't be approved while it is blocked.";
  }
  return click?.does === "nothing" ? "Your vote is counted. The last vote that is needed approves it." : null;
}

interface VotingProps {
  plan: Approved;
  noun: "plan" | "preview";
  /** As they are now. */
  now: Read;
  /** Undefined until the rules and policies have been checked. */
  rules: RulesView | undefined;
  mayApprove: boolean;
  /** Why there is nothing to decide any more. Only a dialog that is open is then shown. */
  ended: string | null;
  /** What a yes changes, or why it can't be given. */
  change: Offer["change"] | { obstacle: string };
  /** What a click does, if the rules let it. Null where the panel says why it can't. */
  summary: ReactNode;
  /** What the page shows of the reader's own clicks. */
  traces: Record<"approved" | "withdrawn", string | null>;
  onOpenChange?(open: boolean): void;
  /** More buttons. */
  children?: ReactNode;
}

/** Approving, overriding and taking a vote back, for a plan and for a preview. It must stay mounted, as its dialogs do. */
export function Voting(props: VotingProps): ReactNode {
  const { plan, noun, now, rules, mayApprove, ended, change, summary, traces, onOpenChange, children } = props;
  // A commit can change the code or the spec, and not the plan, under the reader's eyes. The click speaks for what they opened.
  const [read] = useState(now);
  const closed = ended ?? (mayApprove ? null : "You no longer have the right to approve this, or it can't be checked.");
  const noVote = whyNoVote(rules, noun);
  const overrides = rules?.overridable ?? [];
  const yourVote = rules?.votes.find(({ isYours }) => isYours);
  const offer = (obstacle: string | null, how: Omit<Offer, "change">): Offer | string =>
    closed ?? (typeof change === "object" && "obstacle" in change ? change.obstacle : (obstacle ?? { change, ...how }));
  const shared = { plan, read, onOpenChange, trace: traces.approved ?? yourVote?.at ?? null };
  return (
    <>
      {!ended && summary && (
        <p className="whitespace-pre-line text-muted">{noVote ? <VisibleText text={noVote} /> : summary}</p>
      )}
      {!ended && <OpenThreads planId={plan.id} />}
      <div className={closed ? "hidden" : "flex flex-wrap gap-2"}>
        <ApproveDialog
          {...shared}
          hasButton={!closed}
          offer={offer(noVote, { onlyVotes: rules?.click?.does === "vote" })}
        />
        <ReasonDialog
          label="Withdraw vote"
          title="Withdraw your vote"
          description="Other votes stay. You can vote again."
          method="DELETE"
          path={`/plans/${plan.id}/approval/vote`}
          approval={null}
          obstacle={closed ?? (yourVote ? null : "You have no vote on it now.")}
          trace={yourVote ? null : traces.withdrawn}
        />
        {children}
        <ApproveDialog
          {...shared}
          isOverride
          hasButton={!closed && overrides.length > 0}
          offer={offer(overrides.length > 0 ? null : "There is nothing left that you can set aside.", {
            onlyVotes: false,
            overrides,
          })}
        />
      </div>
      {!ended && !mayApprove && (
        <p className="text-muted">
          You can read this {noun}. Approving it needs the verb <code className="font-mono text-xs">approve</code> on
          the stack in Kubernetes RBAC.
        </p>
      )}
    </>
  );
}
