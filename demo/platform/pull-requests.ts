import { addCommits, git, movedTo } from "@/demo/git";
import { codeBranch, codePath, isBesideManifests, type StackDefinition } from "./definition";
import type { Repositories } from "./repositories";

/** Pushes each change that names a branch to that branch, from the tip of its stack's own. */
export async function openPullRequests(repositories: Repositories, stacks: StackDefinition[]): Promise<void> {
  const author = { name: "Platform team", email: "platform@example.com" };
  for (const stack of stacks) {
    const [repository, base] = isBesideManifests(stack)
      ? [repositories.manifests, "main"]
      : [repositories.code, codeBranch(stacks, stack.cluster)];
    for (const { branch, message, code } of stack.changes ?? []) {
      if (branch === undefined) continue;
      const path = codePath(stack);
      await git(repository, "branch", branch, base);
      await addCommits(repository, [
        { branch, message, author, date: new Date(), replaces: path, files: movedTo(path, code) },
      ]);
    }
  }
}
