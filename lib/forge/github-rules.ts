import { z } from "zod";
import type { Api } from "./api";
import { ifShown } from "./error";
import { STATUS_CONTEXT } from "./host";

const count = z.number().catch(0);
const flag = z.boolean().catch(false);
const enabled = z.object({ enabled: flag }).optional();

const reviewSettings = z.object({
  required_approving_review_count: count,
  require_last_push_approval: flag,
  required_reviewers: z.array(z.object({ minimum_approvals: count })).catch([]),
});

/** Each type of rule has some of these. */
const parameters = reviewSettings.extend({
  require_code_owner_review: flag,
  allowed_merge_methods: z.array(z.string()).optional(),
  required_status_checks: z.array(z.object({ context: z.string(), integration_id: z.number().nullish() })).catch([]),
  strict_required_status_checks_policy: flag,
  do_not_enforce_on_create: flag,
  operator: z.string().catch(""),
  pattern: z.string().catch(""),
  negate: flag,
});
const rule = z.object({
  type: z.string(),
  ruleset_id: z.number(),
  parameters: parameters.default(() => parameters.parse({})),
});
export type Rule = z.output<typeof rule>;

/** `protection` is the older kind, which rulesets leave off. This much of it is shown to everyone. */
export const gitHubBranch = z.object({
  protection: z
    .object({
      enabled: flag,
      required_status_checks: z
        .object({ contexts: z.array(z.string()) })
        .nullish()
        .catch(null),
    })
    .optional(),
});

export const actor = z.object({ id: z.number(), login: z.string().optional(), slug: z.string().optional() });
/** Shown only to those who administer the repository. */
export const classicRule = z.object({
  restrictions: z.object({ users: z.array(actor), teams: z.array(actor), apps: z.array(actor) }).nullish(),
  required_pull_request_reviews: reviewSettings.extend({ require_code_owner_reviews: flag }).optional(),
  required_status_checks: z.object({ contexts: z.array(z.string()), strict: flag }).nullish(),
  lock_branch: enabled,
  required_signatures: enabled,
  required_linear_history: enabled,
});

/** These never hold up a pull request of ours, but for `update`, which lets the ruleset's bypass list through. */
export const PASSIVE = [
  "creation",
  "update",
  "deletion",
  "non_fast_forward",
  "required_linear_history",
  "copilot_code_review",
];

export const branchPath = (repository: string, branch: string): string =>
  `${repository}/branches/${encodeURIComponent(branch)}`;

/** The rules of all rulesets for a branch, which need not exist. Some plans and older servers have no rulesets. */
export async function rulesOf(api: Api, repository: string, branch: string): Promise<Rule[]> {
  return (await ifShown(api.list(z.array(rule), branchPath(`${repository}/rules`, branch)))) ?? [];
}

/** A code owner's review is left out: it depends on the files, and the approvals branch has no CODEOWNERS. */
export function reviewsWanted(settings: z.output<typeof reviewSettings> | undefined): number {
  if (!settings) return 0;
  const { required_approving_review_count: reviews, require_last_push_approval, required_reviewers } = settings;
  return Math.max(
    reviews,
    Number(require_last_push_approval),
    ...required_reviewers.map((one) => one.minimum_approvals),
  );
}

function holdsUp({ type, parameters }: Rule): boolean {
  if (type === "pull_request") return reviewsWanted(parameters) > 0;
  if (type !== "required_status_checks") return !PASSIVE.includes(type);
  return parameters.required_status_checks.some(({ context }) => context !== STATUS_CONTEXT);
}

/** GitHub calls a pull request blocked under "Restrict updates", even to those whom that rule is there to let through. */
export async function isOnlyRestricted(api: Api, branch: string, signs: boolean): Promise<boolean> {
  const rules = (await rulesOf(api, "", branch)).filter(({ type }) => !signs || type !== "required_signatures");
  if (!rules.some(({ type }) => type === "update") || rules.some(holdsUp)) return false;
  return (await api.get(gitHubBranch, branchPath("", branch))).protection?.enabled === false;
}

/** The names of the checks that rulesets and a classic protection require. */
export async function requiredChecks(api: Api, branch: string): Promise<string[]> {
  const [rules, classic] = await Promise.all([rulesOf(api, "", branch), api.get(gitHubBranch, branchPath("", branch))]);
  return [
    ...rules.flatMap(({ parameters }) => parameters.required_status_checks.map(({ context }) => context)),
    ...(classic.protection?.required_status_checks?.contexts ?? []),
  ];
}

const allowed = z.boolean().default(true);
const settings = z.object({ allow_merge_commit: allowed, allow_squash_merge: allowed, allow_rebase_merge: allowed });

/** In the order in which we try them. An account that may bypass a rule would not be told that it breaks one. */
export async function mergeMethods(api: Api, repository: string, branch: string): Promise<string[]> {
  const [own, rules, classic] = await Promise.all([
    api.get(settings, repository),
    rulesOf(api, repository, branch),
    ifShown(api.get(classicRule, `${branchPath(repository, branch)}/protection`)),
  ]);
  const has = (wanted: string): boolean => rules.some(({ type }) => type === wanted);
  const methods = {
    merge: own.allow_merge_commit && !has("required_linear_history") && !classic?.required_linear_history?.enabled,
    squash: own.allow_squash_merge,
    // GitHub can't sign what it rebases.
    rebase: own.allow_rebase_merge && !has("required_signatures") && !classic?.required_signatures?.enabled,
  };
  return Object.entries(methods).flatMap(([method, isAllowed]) =>
    isAllowed && rules.every(({ parameters }) => parameters.allowed_merge_methods?.includes(method) ?? true)
      ? method
      : [],
  );
}
