import { cached } from "@/lib/cached";
import { branchOfRef } from "@/lib/manifest/followed-branch";
import type { Fleet, LiveSource } from "@/lib/manifest/live";
import { refused } from "@/lib/manifest/refusal";
import { isThisRepository } from "@/lib/manifest/scope";
import { done, type Outcome } from "@/lib/outcome";

interface Push {
  urls: string[];
  base: string;
  /** Our own commit becomes the branch's newest, and it is known to have no signature. */
  landsUnsigned: boolean;
}

const verifying = new WeakMap<Fleet, LiveSource[]>();

function verifyingSources(fleet: Fleet): LiveSource[] {
  return cached(verifying, fleet, () =>
    [...fleet.values()]
      .flat()
      .filter((object): object is LiveSource => object.kind === "GitRepository" && Boolean(object.spec.verify)),
  );
}

/**
 * A GitRepository with `spec.verify` stops at a newest commit that it can't verify, and so does all that it feeds.
 * Gives the warnings. The source is not named, since it may be another team's.
 */
export function checkSignatures(fleet: Fleet, push: Push): Outcome<string[]> {
  const follows = ({ url, spec }: LiveSource): boolean =>
    isThisRepository(push, url) && branchOfRef(spec.ref) === push.base;
  if (!verifyingSources(fleet).some(follows)) return done([]);
  const cause = `Flux verifies the signature of the newest commit on ${push.base}, and stops at one that it can't verify.`;
  if (!push.landsUnsigned) return done([`${cause} Whoever signs the merge must be in its \`verify.secretRef\`.`]);
  return refused(
    "never-arrives",
    `${cause} Ours would be unsigned. Give the repository a \`signingKey\`, and add its public key to the source's \`verify.secretRef\`.`,
  );
}
