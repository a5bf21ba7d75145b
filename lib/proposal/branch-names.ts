import { randomBytes } from "node:crypto";
import type { RepositoryConfig } from "@/lib/config/schema";

type Named = Pick<RepositoryConfig, "branchPrefix">;

const USUAL_PREFIX = "countersign/";
const ID = /-([0-9a-f]{12}|[0-9a-f]{16}-\d+)(-[0-9a-f]{6})*$/;

export function branchFor({ branchPrefix = USUAL_PREFIX }: Named, kind: string, id: string): string {
  return `${branchPrefix}${kind}-${id}`;
}

/** For a proposal whose branch can't be used any more. */
export function anotherName(branch: string): string {
  return `${branch.replace(/(-[0-9a-f]{6})+$/, "")}-${randomBytes(3).toString("hex")}`;
}

/** Where our branches can be: some may be from before `branchPrefix` was set. */
export function branchFolders({ branchPrefix = USUAL_PREFIX }: Named): string[] {
  return [...new Set([branchPrefix, USUAL_PREFIX])].map((prefix) => prefix.slice(0, -1));
}

/** The kind of proposal that a branch is named for, or null if it is not named as ours are. */
export function kindOfBranch(config: Named, branch: string): string | null {
  const folder = branch.slice(0, branch.lastIndexOf("/"));
  return branchFolders(config).includes(folder) && ID.test(branch)
    ? branch.slice(folder.length + 1).replace(ID, "")
    : null;
}
