import { ANCHOR_TRAILER } from "@/lib/audit/anchor";
import type { Fleet } from "@/lib/cluster/fleet";
import { editsAt } from "./draft";
import type { Proposal } from "./records";
import type { Remote } from "./remotes";

/** Each is built to see whether it has the change. */
const MAX_COMMITS = 20;

/** A squash can have any message, but the forges offer the title, the number or the branch of what they merge. */
function isOurs(message: string, { text, branch, pullRequest }: Proposal): boolean {
  const number = pullRequest?.number;
  const hasNumber = typeof number === "number" && new RegExp(`[#!]${number}\\b`).test(message);
  return hasNumber || [ANCHOR_TRAILER, text.title, branch].some((mark) => message.includes(mark));
}

/** The commit that brought a proposal's change to its base, unless that is one of ours or can't be told. */
export async function overtakenBy(
  deps: { fleet: Fleet },
  remote: Remote,
  proposal: Proposal,
  tip: string,
): Promise<Proposal["overtakenBy"]> {
  const { base, commit, requests } = proposal;
  if (!commit?.parent) return undefined;
  const range = { from: commit.parent, to: tip, paths: commit.paths, limit: MAX_COMMITS };
  const commits = (await remote.git.history(range)).toReversed();
  for (const [index, { sha, author, message }] of commits.entries()) {
    const edits = await editsAt(deps, remote, { base, commit: sha }, requests);
    if (!edits.ok || edits.value.edits.length > 0) continue;
    // The first of a list that was cut may have the change from one before it.
    const isInDoubt = index === 0 && commits.length === MAX_COMMITS;
    return isInDoubt || isOurs(message, proposal) ? undefined : { sha, author };
  }
  return undefined;
}

export function overtakenNote(sha: string, base: string): string {
  return `Not merged: commit ${sha.slice(0, 10)} brought the same change to ${base}.`;
}
