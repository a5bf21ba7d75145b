import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { addCommits, readFiles, type Files } from "@/demo/git";

export const plansFolder = join(import.meta.dirname, "../plans");

/** A folder that goes when the test ends. */
export function scratch(): string {
  const dir = mkdtempSync(join(tmpdir(), "countersign-stand-in-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export function commit(repository: string, files: Files, branch = "main", message = "Change something"): Promise<void> {
  const author = { name: "Maintainer", email: "maintainer@example.com" };
  return addCommits(repository, [{ branch, message, author, date: new Date(), files }]);
}

/** Commits replacements in one file of `main`. */
export async function edit(
  repository: string,
  path: string,
  ...replacements: [string | RegExp, string][]
): Promise<void> {
  let text = (await readFiles(repository, "main"))[path] ?? "";
  for (const [from, to] of replacements) {
    if (text.replace(from, to) === text) throw new Error(`${path} has no ${from} to change`);
    text = text.replace(from, to);
  }
  await commit(repository, { [path]: text });
}
