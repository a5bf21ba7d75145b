import type { Fleet } from "./live";
import { mayBeSameRepository, sameRepository } from "./repo-url";

/** What stays the same through one edit: the live objects, and which repository and branch the tree is. */
export interface Scope {
  fleet: Fleet;
  urls: readonly string[];
  /** Null: the remote's default, whose name we weren't told. */
  branch: string | null;
  /** Whether the fleet may lack appliers that run beside those it has. */
  isPartial: boolean;
  warnings: Set<string>;
}

export function isThisRepository({ urls }: Pick<Scope, "urls">, url: string): boolean {
  return urls.some((own) => sameRepository(own, url));
}

/** For where a wrong no does the harm: who else reads a file, and whether a source moves with our commit. */
export function mayBeThisRepository(scope: Scope, url: string): boolean {
  return isThisRepository(scope, url) || scope.urls.some((own) => mayBeSameRepository(own, url));
}

/** A default branch of unknown name may be any: to take a unit for ours can only make us more careful. */
export function isThisTree(scope: Scope, url: string, branch: string | null): boolean {
  return mayBeThisRepository(scope, url) && (branch === null || scope.branch === null || branch === scope.branch);
}
