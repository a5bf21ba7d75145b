import { z } from "zod";
import type { Api } from "@/lib/forge/api";
import { ifShown } from "@/lib/forge/error";
import { matchesGlob } from "@/lib/glob";
import type { Use } from "./costs";
import { projectRules } from "./gitlab-project";
import {
  coversProposals,
  NOT_A_MERGER,
  OWNERS,
  type Protection,
  sampleBranch,
  type Subject,
  UNPROTECTED,
} from "./protection";

const id = z.number().nullish();
const grant = z.object({
  access_level: id,
  access_level_description: z.string(),
  user_id: id,
  group_id: id,
  deploy_key_id: id,
});
type Grant = z.output<typeof grant>;
const protectedBranch = z.object({
  name: z.string(),
  push_access_levels: z.array(grant),
  merge_access_levels: z.array(grant),
  code_owner_approval_required: z.boolean().catch(false),
});
const gitLabBranch = z.object({ protected: z.boolean(), can_push: z.boolean() });

const isRole = ({ user_id, group_id, deploy_key_id }: Grant): boolean => !user_id && !group_id && !deploy_key_id;

export async function gitLabProtection(api: Api, path: string, subject: Subject, use: Use): Promise<Protection | null> {
  const { config, branch: name } = subject;
  const project = `/projects/${encodeURIComponent(path)}`;
  const branch = await ifShown(api.get(gitLabBranch, `${project}/repository/branches/${encodeURIComponent(name)}`));
  if (!branch) return null;
  const facts = { isProtected: branch.protected, hasCi: use !== "approvals-branch" };
  const shared = { ...UNPROTECTED, ...(await projectRules(api, project, subject, facts)), mayPush: branch.can_push };

  const all = (await ifShown(api.list(z.array(protectedBranch), `${project}/protected_branches`))) ?? [];
  const rules = all.filter((rule) => matchesGlob(rule.name, name));
  const ofProposals = all.filter(
    (rule) => config.delivery !== "direct" && matchesGlob(rule.name, sampleBranch(config)),
  );
  if (branch.protected && rules.length === 0) {
    const unseen = "The branch is protected, but the token's role is not shown the rule, or the rule is a group's.";
    return { ...shared, others: [], othersUnseen: unseen, obstaclesUnseen: unseen };
  }
  const self = (await api.get(z.object({ id: z.number() }), "/user")).id;
  const member = await ifShown(api.get(z.object({ access_level: z.number() }), `${project}/members/all/${self}`));
  // Of several rules, the one that allows most counts. The level 0 is "No one".
  const granted = (grants: Grant[]): Grant[] => grants.filter((one) => !isRole(one) || one.access_level !== 0);
  const mergers = granted(rules.flatMap((rule) => rule.merge_access_levels));
  const pushers = granted(rules.flatMap((rule) => rule.push_access_levels));
  const isOurs = (one: Grant): boolean =>
    isRole(one) ? (member?.access_level ?? 0) >= (one.access_level ?? Infinity) : one.user_id === self;
  const mayMerge = mergers.some(isOurs);
  const mayBeOurs = (one: Grant): boolean => isOurs(one) || !!one.group_id || (isRole(one) && !member);
  const mayPropose = granted(ofProposals.flatMap((rule) => rule.push_access_levels)).some(mayBeOurs);
  const bars = [...shared.bars, ...(ofProposals[0] && !mayPropose ? [coversProposals(ofProposals[0].name)] : [])];
  if (!branch.protected) return { ...shared, bars };
  const isInDoubt = !mayMerge && mergers.some(mayBeOurs);
  return {
    ...shared,
    rules: rules.map((rule) => rule.name),
    others: [...pushers, ...mergers].filter((one) => one.user_id !== self).map((one) => one.access_level_description),
    steps: [...(rules.some((rule) => rule.code_owner_approval_required) ? [OWNERS] : []), ...shared.steps],
    obstacles: mayMerge || isInDoubt ? [] : [NOT_A_MERGER],
    obstaclesUnseen: isInDoubt
      ? "A group or a role may merge, and we can't tell that the token's account has it."
      : shared.obstaclesUnseen,
    bars,
  };
}
