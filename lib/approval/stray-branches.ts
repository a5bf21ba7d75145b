import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import { ANCHOR_TRAILER, anchorsIn } from "@/lib/audit/anchor";
import { APPROVALS_NAME } from "@/lib/manifest/approvals-branch/names";
import { approvalsFiles } from "@/lib/manifest/approvals-branch/location";
import { branchFolders, kindOfBranch } from "@/lib/proposal/branch-names";
import { closingComment } from "@/lib/proposal/delivery";
import { type Remote, remoteFailure, type RemoteLock } from "@/lib/proposal/remotes";
import { refOfKey, type StackRef } from "@/lib/stack/ref";
import type { ObserverDeps } from "./observer";
import { branchesOf } from "./release-request";

const KINDS = ["approve", "release", "rename", "replan", "tidy"];
const STRAY = "Countersign has no such change under way. If it is still needed, ask for it again.";
const DAY_MS = 24 * 3_600_000;

/** Removes our branches that no proposal has, since anyone could still merge them. */
export class StrayBranches {
  /** One that is another's, or that may not be removed, is not tried at every poll. */
  private readonly dismissed = new LRUCache<string, true>({ ...upTo(100_000), ttl: DAY_MS });

  constructor(private readonly deps: Pick<ObserverDeps, "url" | "fleet" | "remotes" | "ledger">) {}

  async close({ remote }: RemoteLock): Promise<void> {
    const { ledger, remotes } = this.deps;
    const { git, forge, config } = remote;
    // All who run Countersign on their own machine have the same address.
    if (remotes.isLocal) return;
    const underWay = new Set((await ledger.read.unsettledProposals()).map(({ branch }) => branch));
    const branches = await Promise.all(branchFolders(config).map((folder) => git.branches(folder)));
    for (const branch of branches.flat()) {
      const head =
        KINDS.includes(kindOfBranch(config, branch) ?? "") && !underWay.has(branch) ? await git.head(branch) : null;
      const key = `${branch} ${head}`;
      if (head === null || this.dismissed.has(key)) continue;
      const bases = await this.basesIfOurs(remote, head);
      for (const base of bases ?? []) {
        const found = await forge.find({ branch, base });
        if (found?.state === "open") await forge.close(found.number, closingComment(STRAY));
      }
      if (bases === null || (await git.deleteBranch(branch).catch(remoteFailure))) this.dismissed.set(key, true);
    }
  }

  /** The branches that it could be merged into, or null if the commit that it brings is not ours. */
  private async basesIfOurs(remote: Remote, head: string): Promise<string[] | null> {
    const { fleet, url } = this.deps;
    const { git } = remote;
    const [newest] = await git.mentioning(ANCHOR_TRAILER, { from: null, to: head, paths: [], limit: 1 });
    if (!newest || !anchorsIn(newest.message).some((anchor) => anchor.url === url)) return null;
    // Installations that are reached by a forwarded port have the same address.
    const stacks = [...newest.message.matchAll(/^Countersign-Stack: (.+)$/gm)].map(([, key = ""]) => refOfKey(key));
    const files = approvalsFiles(fleet.objects).filter((file) => this.deps.remotes.is(file.url, remote));
    // A change that tidies a file names its ConfigMap, in a namespace that need have no stacks.
    const isFile = ({ cluster, namespace, name }: StackRef): boolean =>
      name === APPROVALS_NAME && files.some((file) => file.cluster === cluster && file.namespace === namespace);
    if (!stacks[0] || !stacks.every((stack) => fleet.watches(stack) || isFile(stack))) return null;

    const applied = await branchesOf(this.deps, remote, stacks[0]);
    const bases = applied?.size ? [...applied.keys()] : [await git.defaultBranch()].filter((base) => base !== null);
    bases.push(...new Set(files.map(({ branch }) => branch)));
    // Whoever branches off the base, or merges it, has our earlier commits too.
    for (const base of newest.sha === head ? [] : bases) {
      const tip = await git.head(base);
      if (tip !== null && (await git.isAncestor(newest.sha, tip))) return null;
    }
    return bases;
  }
}
