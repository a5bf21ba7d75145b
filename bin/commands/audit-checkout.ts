import { existsSync, statSync } from "node:fs";
import { ANCHOR_TRAILER, anchorsIn } from "@/lib/audit/anchor";
import type { AnchorInGit } from "@/lib/audit/verify";
import { gitEnvironment } from "@/lib/git/environment";
import { runGit } from "@/lib/git/process";
import { messageOf } from "@/lib/outcome";
import { refuse } from "../refusal";

const LIMITS = { timeoutMs: 600_000, maxBytes: 500 * 2 ** 20 };

async function git(cwd: string, ...args: string[]): Promise<string> {
  const env = gitEnvironment({ ambient: true, home: cwd, settings: {} });
  const { status, stdout, stderr } = await runGit({ args, cwd, env, ...LIMITS }).catch((error: unknown) =>
    refuse(messageOf(error)),
  );
  if (status !== 0) refuse(`Can't read the Git history in ${cwd}. Give a checkout with --repo.\n${stderr.trim()}`);
  return stdout.toString();
}

/** The heads in every commit that any branch or other ref of a checkout leads to. It uses no network. */
export async function anchorsOfCheckout(directory: string): Promise<AnchorInGit[]> {
  if (!existsSync(directory) || !statSync(directory).isDirectory()) refuse(`There is no folder ${directory}.`);
  // A trail that was rewritten agrees with every head made since. Only the older ones show it.
  if ((await git(directory, "rev-parse", "--is-shallow-repository")).trim() === "true") {
    refuse(`${directory} is a shallow clone, which lacks the older heads. Run \`git fetch --unshallow\` there.`);
  }
  const search = ["--all", "-F", `--grep=${ANCHOR_TRAILER}`, "--encoding=UTF-8"];
  const listed = await git(directory, "rev-list", ...search, "--no-commit-header", "--format=%x00%H%n%B");
  return listed.split("\0").flatMap((record) => {
    const commit = record.slice(0, record.indexOf("\n"));
    return anchorsIn(record).map((anchor) => ({ ...anchor, commit }));
  });
}
