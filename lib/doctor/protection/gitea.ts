import picomatch from "picomatch";
import { z } from "zod";
import type { Api } from "@/lib/forge/api";
import { ifShown } from "@/lib/forge/error";
import { giteaSettings, mergeStyle } from "@/lib/forge/gitea";
import { STATUS_CONTEXT } from "@/lib/forge/host";
import {
  coversProposals,
  NOT_A_MERGER,
  type Protection,
  sampleBranch,
  type Subject,
  UNPROTECTED,
  unsigned,
  UP_TO_DATE,
} from "./protection";

const names = z.array(z.string()).catch([]);
const giteaBranch = z.object({
  protected: z.boolean(),
  required_approvals: z.number(),
  enable_status_check: z.boolean(),
  status_check_contexts: names,
  user_can_push: z.boolean(),
  user_can_merge: z.boolean(),
  /** Empty unless the account administers the repository. */
  effective_branch_protection_name: z.string(),
});
const giteaRule = z.object({
  rule_name: z.string(),
  enable_push: z.boolean(),
  enable_push_whitelist: z.boolean(),
  push_whitelist_usernames: names,
  push_whitelist_teams: names,
  push_whitelist_deploy_keys: z.boolean(),
  enable_merge_whitelist: z.boolean(),
  merge_whitelist_usernames: names,
  merge_whitelist_teams: names,
  unprotected_file_patterns: z.string(),
  require_signed_commits: z.boolean(),
  block_on_outdated_branch: z.boolean().catch(false),
});

/** The token may not ask whose it is. But if it is let through by a list of one user, it is that user's. */
function othersOn(users: string[], teams: string[], letsUsThrough: boolean): string[] {
  if (letsUsThrough && users.length === 1 && teams.length === 0) return [];
  const listed = [...users, ...teams.map((team) => `the team ${team}`)];
  return letsUsThrough && teams.length === 0 ? [`all but one of ${listed.join(", ")}`] : listed;
}

export async function giteaProtection(api: Api, project: string, subject: Subject): Promise<Protection | null> {
  const { config, branch: name } = subject;
  const branch = await ifShown(api.get(giteaBranch, `/repos/${project}/branches/${encodeURIComponent(name)}`));
  if (!branch) return null;
  const isFastForward = mergeStyle(await api.get(giteaSettings, `/repos/${project}`)) === "fast-forward-only";
  const steps = isFastForward ? [UP_TO_DATE] : [];
  if (!branch.protected) return { ...UNPROTECTED, steps };
  const shown = {
    reviews: branch.required_approvals,
    checks: branch.enable_status_check ? branch.status_check_contexts.filter((one) => one !== STATUS_CONTEXT) : [],
    obstacles: branch.user_can_merge ? [] : [NOT_A_MERGER],
    mayPush: branch.user_can_push,
  };

  const all = await ifShown(api.get(z.array(giteaRule), `/repos/${project}/branch_protections`));
  const rule = all?.find(({ rule_name }) => rule_name === branch.effective_branch_protection_name);
  if (!rule) {
    const othersUnseen = "The branch is protected, but only an administrator of the repository is shown for whom.";
    return { ...shown, rules: [], others: [], othersUnseen, steps, bars: [] };
  }
  const pushers = rule.enable_push_whitelist
    ? othersOn(rule.push_whitelist_usernames, rule.push_whitelist_teams, branch.user_can_push)
    : UNPROTECTED.others;
  const mergers = rule.enable_merge_whitelist
    ? othersOn(rule.merge_whitelist_usernames, rule.merge_whitelist_teams, branch.user_can_merge)
    : ["everyone with write access, by merging a pull request"];
  // The first rule that fits a branch is the one that counts.
  const forProposals = all?.find(({ rule_name }) => picomatch.isMatch(sampleBranch(config), rule_name));
  return {
    rules: [rule.rule_name],
    others: [
      ...(rule.enable_push ? pushers : []),
      ...(rule.enable_push && rule.push_whitelist_deploy_keys ? ["deploy keys"] : []),
      ...(rule.unprotected_file_patterns ? [`everyone with write access, to ${rule.unprotected_file_patterns}`] : []),
      ...mergers,
    ],
    ...shown,
    steps: rule.block_on_outdated_branch ? [UP_TO_DATE] : steps,
    obstaclesUnseen: rule.require_signed_commits ? "Commits must be signed, and so must the host's merge." : undefined,
    bars: [
      forProposals === rule && !branch.user_can_push && config.delivery !== "direct" && coversProposals(rule.rule_name),
      rule.require_signed_commits && !config.signingKey && unsigned("Give `signingKey` a key of the token's account."),
    ].filter((one) => one !== false),
  };
}
