import { constants } from "node:fs";
import { access } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import type { Remote } from "@/lib/proposal/remotes";
import { parseAddress } from "@/lib/git/address";
import { approvalsFiles } from "@/lib/manifest/approvals-branch/location";
import { APPROVALS_BRANCH } from "@/lib/manifest/approvals-branch/names";
import { findOrigin } from "@/lib/manifest/origin";
import { redact } from "@/lib/mask/redact";
import { type Check, hasFault, named, ok, runChecks, unchecked, warning } from "./findings";
import { checkForge } from "./forges";
import type { Installation } from "./installation";
import { checkProtection } from "./protection/check";
import type { Use } from "./protection/costs";
import type { Finding, Section } from "./report";

const REPOSITORIES_AT_ONCE = 4;

function reachCheck({ git }: Remote): Check {
  return {
    id: "repository.reach",
    failure: [
      "Git can't read the repository.",
      "Check `url` and the credential, and that the network lets Countersign through.",
    ],
    async run() {
      const branch = await git.defaultBranch();
      return branch === null
        ? warning("The repository has no default branch.", "Push the manifests to it, or correct `url`.")
        : ok(`Git can read it. Its default branch is ${branch}.`);
    },
  };
}

function pushCheck({ git, config }: Remote): Check {
  return {
    id: "repository.push",
    failure: [
      "The credential may not push.",
      "Give it write access to the repository: docs/repositories.md lists what each host needs.",
    ],
    async run() {
      const { kind, url } = parseAddress(config.url);
      // On a disk there is no host to refuse a rehearsal.
      if (kind === "local") await access(url.startsWith("file:") ? fileURLToPath(url) : url, constants.W_OK);
      await git.rehearsePush();
      const mayPush = ok("The credential may push.");
      if (kind === "local" || ![config.delivery, config.releaseDelivery].includes("direct")) return mayPush;
      return [mayPush, unchecked("Whether a protected branch takes direct commits.", "Only a real push would tell.")];
    },
  };
}

function signingCheck(remote: Remote): Check {
  return {
    id: "repository.signing",
    failure: ["Commits can't be signed.", "Give `signingKey` an SSH private key that has no passphrase."],
    async run() {
      const parent = await remote.git.head((await remote.git.defaultBranch()) ?? "");
      if (parent === null) return unchecked("The signing key.", "The repository has no commit to build on.");
      // It is made in our mirror, where nothing leads to it.
      const edits = [{ path: ".countersign-doctor", before: null, after: "\n" }];
      const author = { name: "doctor", email: "doctor@noreply.invalid" };
      await remote.git.commit({ parent, edits, author, message: "Try the signing key" });
      return ok("The signing key signs.");
    },
  };
}

/** The branches that our changes go to, and what for. Null is the default branch. */
type Uses = Map<string | null, Use>;

function protectionChecks({ config, git }: Remote, uses: Uses, { settings, timeoutMs }: Installation): Check[] {
  // The usual approvals branch is there before set-up is merged.
  const usual: [string, Use][] = config.forge === "git" ? [] : [[APPROVALS_BRANCH, "approvals-branch"]];
  return [...new Map([...usual, ...uses])].map(([name, use]) => ({
    id: use === "approvals-branch" ? "repository.approvals-branch" : "repository.protection",
    failure: [
      `The protection of ${name ?? "the default branch"} can't be read.`,
      "Check that the host runs, and check again.",
    ],
    async run() {
      const branch = name ?? (config.forge === "git" ? null : await git.defaultBranch());
      const { committer } = settings.git;
      return branch === null ? [] : checkProtection({ config, committer, branch }, use, timeoutMs);
    },
  }));
}

/** A rule for our own branches or commits is found once for each base. */
const distinct = (findings: Finding[]): Finding[] => [...new Map(findings.map((one) => [one.title, one])).values()];

function usesByRemote({ fleet, remotes }: Installation): Map<Remote, Uses> {
  const all = new Map<Remote, Uses>();
  const add = (url: string, branch: string | null, use: Use): void => {
    // Local mode has no list: this opens the repositories that the stacks come from.
    const found = remotes.find(url);
    if (!found.ok) return;
    const uses = all.get(found.value) ?? new Map<string | null, Use>();
    if (use !== "set-up" || !uses.has(branch)) all.set(found.value, uses.set(branch, use));
  };
  for (const stack of fleet.stacks) {
    const origin = findOrigin(stack, fleet.objects);
    const isInPlace = stack.mode === "manual" && !stack.usesApprovalsBranch;
    if (origin.ok) add(origin.value.url, origin.value.branch, isInPlace ? "in-place" : "set-up");
  }
  for (const { url, branch } of approvalsFiles(fleet.objects)) add(url, branch, "approvals-branch");
  return all;
}

async function checkRepository(remote: Remote, uses: Uses, installation: Installation): Promise<Finding[]> {
  const { timeoutMs } = installation;
  const forge: Check = {
    id: "repository.pull-requests",
    failure: [
      `${remote.forge.name}'s API can't be used.`,
      "Check the repository's token or App, its `forge` and its `apiUrl`.",
    ],
    run: () => checkForge(remote.config, timeoutMs),
  };
  const pulls = runChecks([forge], timeoutMs).then(async (found) =>
    hasFault(found)
      ? found
      : [...found, ...distinct(await runChecks(protectionChecks(remote, uses, installation), timeoutMs))],
  );
  const reached = await runChecks([reachCheck(remote)], timeoutMs);
  const writing = hasFault(reached)
    ? named("repository.push", unchecked("Whether the credential may push.", "Git can't read the repository."))
    : await runChecks([pushCheck(remote), ...(remote.config.signingKey ? [signingCheck(remote)] : [])], timeoutMs);
  return [...reached, ...writing, ...(await pulls)];
}

export function checkRepositories(installation: Installation): Promise<Section[]> {
  const { remotes } = installation;
  const uses = usesByRemote(installation);
  const limit = pLimit(REPOSITORIES_AT_ONCE);
  return Promise.all(
    remotes.all.map(async (remote) => ({
      title: `Repository ${redact(remote.config.url)}`,
      findings: await limit(checkRepository, remote, uses.get(remote) ?? new Map(), installation),
    })),
  );
}
