import { type Declared, declaredIn } from "@/lib/manifest/declared";
import type { Fleet } from "@/lib/manifest/live";
import { inTurns } from "./in-turns";
import type { Remote } from "./remotes";

/** Its questions may read many manifests, so each is asked in turns. */
export type DeclaredAt = <T>(question: (declared: Declared) => T) => Promise<T>;

/** What a commit of the branch says of stacks. A failure of Git is thrown. */
export async function declaredAt(
  { git, urls }: Remote,
  commit: string,
  where: { fleet: Fleet; branch: string | null },
): Promise<DeclaredAt> {
  const tree = await git.tree(commit);
  const declared = await inTurns(() => declaredIn(tree, { ...where, urls }));
  return (question) => inTurns(() => question(declared));
}
