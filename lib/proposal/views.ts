import type { z } from "zod";
import { stackKey } from "@/lib/stack/ref";
import { overtakenNote } from "./overtaken";
import { isUnderWay, type Proposal } from "./records";
import type { Remotes } from "./remotes";
import type * as schema from "./schema";

export type ProposalView = z.output<typeof schema.gitChange>;

export function viewProposal(remotes: Remotes, proposal: Proposal): ProposalView {
  const { id, kind, state, base, delivery, createdAt, pullRequest, overtakenBy } = proposal;
  const remote = remotes.find(proposal.repository);
  const note = remote.ok || !isUnderWay(proposal) ? proposal.note : remote.problem.detail;
  return {
    ...{ id, kind, state, base, delivery, note, createdAt },
    ...(overtakenBy && { state: "closed", note: overtakenNote(overtakenBy.sha, base) }),
    isOnBase: state === "merged",
    branch: delivery === "direct" ? base : proposal.branch,
    url: pullRequest?.url ?? null,
    number: pullRequest?.number ?? null,
    noun: delivery === "direct" ? "commit" : remote.ok ? remote.value.forge.noun : "pull request",
    by: proposal.by?.name ?? null,
    stacks: new Set(proposal.requests.map(({ stack }) => stackKey(stack))).size,
    isClosing: isUnderWay(proposal) && proposal.closing !== null,
  };
}
