import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Origin } from "@/lib/git/testing/origin";

export interface NewTree {
  base_tree?: string;
  tree: { path: string; mode: string; content?: string; sha?: string | null }[];
}

export interface NewHostCommit {
  message: string;
  tree: string;
  parents: string[];
  author?: { name: string; email: string };
}

function run({ bare, root }: Origin, input: string, ...args: string[]): string {
  const env = { ...process.env, GIT_INDEX_FILE: join(root, "api-index") };
  return execFileSync("git", args, { cwd: bare, env, input, encoding: "utf8" }).trim();
}

export function writeTree(origin: Origin, { base_tree, tree }: NewTree): string {
  rmSync(join(origin.root, "api-index"), { force: true });
  if (base_tree) run(origin, "", "read-tree", base_tree);
  const rows = tree.map(({ path, mode, content }) =>
    content === undefined
      ? `0 ${"0".repeat(40)}\t${path}\0`
      : `${mode} ${run(origin, content, "hash-object", "-w", "--stdin")}\t${path}\0`,
  );
  run(origin, rows.join(""), "update-index", "-z", "--index-info");
  return run(origin, "", "write-tree");
}

/** As GitHub makes it for an App: by its bot and signed, unless the request names an author. The signature is only a mark. */
export function commitText({ message, tree, parents, author }: NewHostCommit): string {
  const now = `${Math.floor(Date.now() / 1000)} +0000`;
  const named = author && `${author.name} <${author.email}>`;
  const headers = [
    `tree ${tree}`,
    ...parents.map((parent) => `parent ${parent}`),
    `author ${named ?? "countersign[bot] <12+countersign[bot]@users.noreply.github.com>"} ${now}`,
    `committer ${named ?? "GitHub <noreply@github.com>"} ${now}`,
    ...(named ? [] : ["gpgsig -----BEGIN PGP SIGNATURE-----\n \n stand-in\n -----END PGP SIGNATURE-----"]),
  ];
  return `${headers.join("\n")}\n\n${message}`;
}

export function hashCommit(origin: Origin, text: string, ...flags: "-w"[]): string {
  return run(origin, text, "hash-object", ...flags, "-t", "commit", "--stdin");
}
