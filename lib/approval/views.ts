import type { z } from "zod";
import type { Remotes } from "@/lib/proposal/remotes";
import { viewProposal } from "@/lib/proposal/views";
import type { Ledger } from "./ledger";
import { type Approval, hasEnded } from "./records";
import { heldFor } from "@/lib/proposal/draft";
import type * as schema from "./schema";

export type ApprovalView = z.output<typeof schema.approval>;

/** The answer to a vote after which the rules need more. */
export type Voting = z.output<typeof schema.voting>;

export async function viewApproval(
  deps: { remotes: Remotes; ledger: Ledger },
  approval: Approval,
): Promise<ApprovalView> {
  const { id, planId, planName, stack, state, detail, by, comment, createdAt, withdrawn, appliedPlanId } = approval;
  const { read } = deps.ledger;
  const proposal = await read.proposal(approval.proposalId);
  const held = heldFor(proposal, stack);
  const change = viewProposal(deps.remotes, proposal);
  const { proposalId, ...release } = approval.release;
  return {
    ...{ id, state, branch: change.branch, url: change.url, detail, planId, planName, stack },
    ...{ by, comment, createdAt, withdrawn, appliedPlanId, hasEnded: hasEnded(approval), held, change },
    isWithdrawing: state === "open" && approval.leaving?.cause === "withdrawn",
    consent: approval.consent,
    unapproved: hasEnded(approval) ? (await read.unapproved.underApproval(id))?.cause : undefined,
    release: { ...release, change: proposalId ? viewProposal(deps.remotes, await read.proposal(proposalId)) : null },
  };
}
