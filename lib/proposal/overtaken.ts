import { ANCHOR_TRAILER } from "@/lib/audit/anchor";
import type { Fleet } from "@/lib/cluster/fleet";
import { editsAt } from "./draft";
import type { Proposal } from "./records";
import type { Remote } from "./remotes";

/** Each is built to see whether it has the change. */
const MAX_COMMITS = 20;

/** The commit that brought a proposal's change to its base, unless that is one of ours or can't be told. */
export async function overtakenBy(
  deps: { fleet: Fleet },
  remote: Remote,
  { base, commit, requests }: Proposal,
  tip: string,
): Promise<Proposal["overtakenBy"]> {
  if (!commit?.parent) return undefined;
  const range = { from: commit.parent, to: tip, paths: commit.paths, limit: MAX_COMMITS };
  for (const { sha, author, message } of (await remote.git.history(range)).toReversed()) {
    const edits = await editsAt(deps, remote, { base, commit: sha }, requests);
    if (edits.ok && edits.value.edits.length === 0)
      return message.includes(ANCHOR_TRAILER) ? undefined : { sha, author };
  }
  return undefined;
}
