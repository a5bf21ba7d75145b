import type { RepositoryConfig } from "@/lib/config/schema";
import type { Identity } from "@/lib/git/types";
import { branchFor } from "@/lib/proposal/branch-names";

/** What keeps every change of ours from its branch, whoever merges, and how to lift it. */
export interface Bar {
  what: string;
  fix: string;
}

/** What a host tells this credential of the rules for one branch. */
export interface Protection {
  /** The rules that cover it, by name or pattern, as far as we can see. */
  rules: string[];
  /** Who can push or merge there besides Countersign. */
  others: string[];
  /** Why there may be more of them. */
  othersUnseen?: string | undefined;
  reviews: number;
  /** The names of the checks that must pass, but for our own. */
  checks: string[];
  /** What else a merge takes, as in "the merge queue". */
  steps: string[];
  /** Why else Countersign's own merge is refused. */
  obstacles: string[];
  obstaclesUnseen?: string | undefined;
  /** Whether the host would let our account past the reviews. */
  isExempt?: boolean;
  /** Whether we may commit there with no pull request, if the host tells. */
  mayPush?: boolean | undefined;
  bars: Bar[];
}

export interface Subject {
  config: RepositoryConfig;
  committer: Identity;
  branch: string;
}

export const UNPROTECTED: Protection = {
  ...{ rules: [], others: ["everyone with write access"], reviews: 0, checks: [] },
  ...{ steps: [], obstacles: [], bars: [], mayPush: true },
};
export const NOT_A_MERGER = "Countersign's account may not merge there";
export const OWNERS = "a review by the files' code owners";
export const UP_TO_DATE = "a branch that is up to date with its base";

/** A proposal as the host's rules would see it. */
export const sampleBranch = (config: RepositoryConfig): string => branchFor(config, "approve", "0123456789abcdef-1");
export const sampleMessage = ({ commitPrefix = "" }: RepositoryConfig): string =>
  `${commitPrefix}Approve plan-main-0123456789 for cluster/namespace/stack\n\nCountersign-Stack: cluster/namespace/stack`;

export const coversProposals = (rule: string): Bar => ({
  what: `The rule ${rule} also covers the branches of Countersign's pull requests, so it can't push them.`,
  fix: "Take them out of that rule, or let Countersign's account past it.",
});

export const unsigned = (fix: string): Bar => ({ what: "Commits must be signed, and Countersign's are not.", fix });

const PATTERNS = {
  branch: ["branches' names", "Set the repository's `branchPrefix` to one that fits"],
  message: ["commit messages", "Set the repository's `commitPrefix` to one that fits"],
  email: ["commits' addresses", "Set `git.committer.email` to one that fits"],
} as const;

export function unfit(kind: keyof typeof PATTERNS, demand: string, ours: string, fix: string = PATTERNS[kind][1]): Bar {
  return {
    what: `A rule for ${PATTERNS[kind][0]} (${demand}) refuses Countersign's, such as ${JSON.stringify(ours.split("\n")[0])}.`,
    fix: `${fix}, or exempt Countersign from that rule.`,
  };
}
