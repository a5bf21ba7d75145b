import { fault, ok, type Result, unchecked, warning } from "../findings";
import { openApi } from "../forges";
import { costOfCommit, costOnApprovalsBranch, costOnManifests, coveredBy, listed, type Use } from "./costs";
import { giteaProtection } from "./gitea";
import { gitHubAgainstMaking, gitHubProtection } from "./github";
import { gitLabProtection } from "./gitlab";
import { gitLabAgainstMaking } from "./gitlab-project";
import type { Protection, Subject } from "./protection";

const ON_GITEA =
  "In Settings > Branches, put a rule for exactly that branch first: pushing disabled, a merge allowlist of " +
  "Countersign's account alone, and no required approvals or status checks.";

/** Each host's reader, and the settings under which only Countersign changes the branch, and needs nobody to do so. */
const HOSTS = {
  github: [
    gitHubProtection,
    'Give that branch a ruleset with "Restrict updates", "Restrict deletions" and "Block force pushes", and ' +
      "Countersign's App alone on its bypass list. Exclude `countersign/**/*` from other rulesets and protections.",
  ],
  gitlab: [
    gitLabProtection,
    "In Settings > Repository, protect exactly that branch: no one may push, and Countersign's account alone may merge " +
      "(without Premium: Maintainers, with that account among them). Keep wildcard and approval rules off it.",
  ],
  gitea: [giteaProtection, ON_GITEA],
  forgejo: [giteaProtection, ON_GITEA],
} as const;

/** Gitea and Forgejo have no rules for names. */
const AGAINST_MAKING = { github: gitHubAgainstMaking, gitlab: gitLabAgainstMaking, gitea: null, forgejo: null };

function cannotBeMade(branch: string, rules: string[]): Result[] {
  if (rules.length === 0) return [];
  const fix = "Exempt that name, which `branchPrefix` doesn't change. Or set the stacks up in place.";
  return [warning(`Set-up won't be able to make ${branch}.`, fix, { detail: `It is refused by: ${listed(rules)}.` })];
}

function whoCanPush(protection: Protection, branch: string, fix: string): Result {
  const { others, othersUnseen } = protection;
  if (othersUnseen) {
    return {
      ...unchecked(`Whether only Countersign can push to ${branch}.`, othersUnseen),
      fix: `Check by hand. ${fix}`,
    };
  }
  if (others.length === 0) return ok(`Only Countersign, and administrators, can push or merge to ${branch}.`);
  const detail = `It is open to: ${listed(others)}. They can withdraw approvals and make stacks plan again.${coveredBy(protection)}`;
  return warning(`Others than Countersign can push or merge to ${branch}.`, fix, { detail });
}

/** What a change to the branch costs, and what would block it. The approvals branch may be yet to be made. */
export async function checkProtection(subject: Subject, use: Use, timeoutMs: number): Promise<Result[]> {
  const { config, branch } = subject;
  const isOurs = use === "approvals-branch";
  if (config.forge === "git") {
    if (!isOurs) return [];
    const unseen = unchecked(
      `Whether only Countersign can push to ${branch}.`,
      "With `forge: git` there is no API to ask.",
    );
    return [{ ...unseen, fix: "Check on the host that only Countersign's key, and whoever merges its branches, may." }];
  }
  const [read, fix] = HOSTS[config.forge];
  const { api, project } = openApi(config, timeoutMs);
  const protection = await read(api, project, subject, use);
  if (!protection)
    return isOurs ? cannotBeMade(branch, (await AGAINST_MAKING[config.forge]?.(api, project, branch)) ?? []) : [];
  const pushing = isOurs ? [whoCanPush(protection, branch, fix)] : [];
  const bars = protection.bars.map(({ what, fix }) => fault(what, fix));
  if (config.delivery === "direct") return [...pushing, ...bars, costOfCommit(protection, branch)];
  if (!isOurs) return [...bars, ...costOnManifests(protection, config, branch, use)];
  return [...pushing, ...(bars.length > 0 ? bars : [costOnApprovalsBranch(protection, config, branch, fix)])];
}
