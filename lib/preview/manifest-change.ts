import { differingParts, mayChangeManifests, type Settings } from "@/lib/manifest/declared";
import type { Fleet } from "@/lib/manifest/live";
import { declaredAt } from "@/lib/proposal/declared-at";
import type { Remote } from "@/lib/proposal/remotes";
import type { Stack } from "@/lib/stack/stack";
import { same } from "@/lib/syntax/data";

/**
 * Whether `head` changes the stack's manifest or its variables, since it left `branch`. Null if Git can't tell: the
 * branch has taken it in, or one of the two is gone. It throws if Git can't be reached.
 */
export async function changesManifest(
  remote: Remote,
  fleet: Fleet,
  stack: Stack,
  { branch, head }: { branch: string; head: string },
): Promise<boolean | null> {
  const { git } = remote;
  await remote.fetch();
  const tip = await git.head(branch);
  const base = tip && (await git.has(head)) ? await git.mergeBase(tip, head) : null;
  if (base === null || base === head) return null;
  if (!mayChangeManifests(await git.changedPaths(base, head))) return false;
  const at = async (commit: string): Promise<{ settings: Settings | null; secrets: unknown }> => {
    const ask = await declaredAt(remote, commit, { fleet, branch });
    return ask(({ settingsOf, valuesOf }) => ({
      settings: settingsOf(stack),
      secrets: valuesOf(stack, stack.readsSecrets),
    }));
  };
  const [before, after] = [await at(base), await at(head)];
  return differingParts(before.settings, after.settings).length > 0 || !same(before.secrets, after.secrets);
}
