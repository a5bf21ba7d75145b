import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git, readRefs } from "@/demo/git";

export interface Proposal {
  branch: string;
  head: string;
  isMerged: boolean;
  author: string;
  subject: string;
  body: string;
  diff: string;
}

const base = "refs/heads/main";

export async function openBranches(repository: string): Promise<string[]> {
  const names = await git(
    repository,
    "for-each-ref",
    "--format=%(refname:lstrip=2)",
    "--no-merged",
    base,
    "refs/heads",
  );
  return names.split("\n").filter(Boolean);
}

/** What a branch would bring to `main`. The name is only ever looked up, never handed to git. */
export async function readProposal(repository: string, branch: string): Promise<Proposal | undefined> {
  const head = branch === "main" ? undefined : (await readRefs(repository)).get(`refs/heads/${branch}`);
  if (!head) return undefined;
  const isMerged = (await git(repository, "rev-list", "--count", `${base}..${head}`)) === "0";
  const commit = await git(repository, "log", "-1", "--format=%an%x00%s%x00%b", head);
  const [author = "", subject = "", body = ""] = commit.split("\0");
  const range = isMerged ? ["show", "--format=", head] : ["diff", `${base}...${head}`];
  return {
    branch,
    head,
    isMerged,
    author,
    subject,
    body,
    diff: await git(repository, "-c", "core.quotePath=false", ...range),
  };
}

/** Makes a merge commit, as a forge does. False if the branch conflicts with `main`. */
export async function merge(repository: string, { branch, head }: Proposal): Promise<boolean> {
  const checkout = await mkdtemp(join(tmpdir(), "countersign-merge-"));
  const identity = ["-c", "user.name=Merge page", "-c", "user.email=merge-page@example.com"];
  try {
    await git(checkout, "clone", "--quiet", "--shared", "--branch", "main", "--", repository, ".");
    for (let attempt = 1; ; attempt++) {
      try {
        await git(checkout, ...identity, "merge", "--no-ff", "-m", `Merge branch '${branch}'`, head);
        await git(checkout, "push", "--quiet", "origin", "main");
        return true;
      } catch (error) {
        if ((await git(checkout, "ls-files", "--unmerged")) !== "") return false;
        if (attempt === 5) throw error;
        // Another push came first.
        await git(checkout, "fetch", "--quiet");
        await git(checkout, "reset", "--quiet", "--hard", "origin/main");
      }
    }
  } finally {
    await rm(checkout, { recursive: true, force: true });
  }
}

export async function close(repository: string, { branch, head }: Proposal): Promise<void> {
  await git(repository, "update-ref", "-d", `refs/heads/${branch}`, head);
}
