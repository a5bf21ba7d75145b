import type { RepositoryConfig } from "@/lib/config/schema";
import type { Identity } from "@/lib/git/types";
import type { EditRequest } from "@/lib/manifest/edit";
import type { Intent } from "@/lib/manifest/intent";
import type { Person } from "@/lib/user";

export interface ProposalText {
  /** The commit's message. */
  message: string;
  title: string;
  body: string;
}

export interface Closing {
  cause: "superseded" | "withdrawn" | "declined" | "regrouped";
  reason: string;
}

/** A change to Git on its way to a branch. Each step is saved before the next, so that any can be resumed. */
export interface Proposal {
  id: string;
  kind: Exclude<Intent["kind"], "mount"> | "set-up";
  requests: EditRequest[];
  /** The approvals that it carries, one for each request. Empty for other kinds. */
  approvalIds: string[];
  /** Null for what Countersign does by itself. */
  by: Person | null;
  author: Identity;
  text: ProposalText;
  /** The commit status to set, if any. */
  status: { description: string; url: string } | null;
  repository: string;
  base: string;
  branch: string;
  delivery: NonNullable<RepositoryConfig["delivery"]>;
  state: "pending" | "open" | "merged" | "closed";
  createdAt: string;
  /** The commit that we made. It is saved before it is pushed, so `pushed` can lag. */
  commit: { sha: string; parent?: string; paths: string[]; editsHash: string; pushed: boolean; anchor?: string } | null;
  /** What the commit holds each stack's source at, by the stack's key. */
  holds: Record<string, string>;
  pullRequest: { number: number | null; url: string | null; textHash: string; statusOn: string | null } | null;
  /** Set once we mean to close it. A merge can still come first. */
  closing: Closing | null;
  /** The base branch's tip when we saw that it held the change. */
  landedAt: string | null;
  mergedBy: string | null;
  /** Set if someone else's commit brought the change while ours was open. All goes on as after a merge. */
  overtakenBy?: { sha: string; author: Identity } | undefined;
  /** Set once we have asked for a review: whom the forge took. */
  reviewers?: string[];
  /** What it waits for, what went wrong last, or why it was closed. */
  note: string | null;
}

export function isUnderWay({ state }: Proposal): boolean {
  return state === "pending" || state === "open";
}

export function isOnApprovalsBranch({ requests }: Pick<Proposal, "requests">): boolean {
  return requests.some(({ onBranch }) => onBranch);
}
