import { posix } from "node:path";
import { gitError } from "./error";
import type { Identity } from "./types";

export const OBJECT_ID = /^[0-9a-f]{40}$/;

/** The rules of `git check-ref-format`. They keep a name from being read as a refspec, a pattern or a revision. */
export function isBranchName(name: string): boolean {
  const badPart = (part: string): boolean => part === "" || part.startsWith(".") || part.endsWith(".lock");
  return !/[\p{Cc} ~^:?*[\\]|\.\.|@\{|\.$/u.test(name) && !name.split("/").some(badPart);
}

export function branchRef(branch: string): string {
  if (!isBranchName(branch)) throw gitError(`${JSON.stringify(branch)} is not a valid branch name.`);
  return `refs/heads/${branch}`;
}

/** One commit, by its id or its branch: never an option or a range. */
export function revision(name: string): string {
  if (/^[0-9a-f]{7,40}$/.test(name)) return name;
  if (!isBranchName(name)) throw gitError(`${JSON.stringify(name)} is neither a commit id nor a branch name.`);
  return branchRef(name);
}

/** `./apps/`, `/apps` and `apps` all become `apps`, and the root becomes `.`. Null if it leaves the repository. */
export function treePath(path: string): string | null {
  const normal = posix.normalize(`./${path}`).replace(/\/$/, "");
  return normal === ".." || normal.startsWith("../") || normal.includes("\0") ? null : normal;
}

export function pathspecs(paths: string[]): string[] {
  return paths.map((path) => {
    const inside = treePath(path);
    if (inside === null) throw gitError(`The path ${JSON.stringify(path)} leaves the repository.`);
    return inside;
  });
}

/** An identity provider allows names that a commit header can't hold, and git refuses one of punctuation alone. */
export function headerSafe(identity: Identity): Identity {
  const clean = (text: string): string => text.replace(/[\p{Cc}<>\s]+/gu, " ").trim();
  const email = clean(identity.email);
  const name = [clean(identity.name), email].find((candidate) => /[^ .,:;"'\\]/.test(candidate));
  return { name: name ?? "unknown", email };
}
