import { RE2JS } from "re2js";
import { z } from "zod";
import type { Api } from "@/lib/forge/api";
import { ifShown } from "@/lib/forge/error";
import { usesTrains } from "@/lib/forge/gitlab-train";
import { STATUS_CONTEXT } from "@/lib/forge/host";
import { matchesGlob } from "@/lib/glob";
import {
  type Bar,
  type Protection,
  sampleBranch,
  sampleMessage,
  type Subject,
  unfit,
  unsigned,
  UP_TO_DATE,
} from "./protection";

// What GitLab sets for a whole project, apart from its protected branches. Most of it is in the paid tiers alone.

const flag = z.boolean().catch(false);
const branches = z.array(z.object({ name: z.string() })).catch([]);
const pattern = z.string().nullish();

const settings = z.object({
  merge_method: z.string().catch("merge"),
  only_allow_merge_if_pipeline_succeeds: flag,
  only_allow_merge_if_all_status_checks_passed: flag,
});
const approvalRule = z.object({
  approvals_required: z.number(),
  rule_type: z.string(),
  applies_to_all_protected_branches: flag,
  protected_branches: branches,
});
const externalCheck = z.object({ name: z.string(), protected_branches: branches });
const pushRule = z.object({
  branch_name_regex: pattern,
  commit_message_regex: pattern,
  commit_message_negative_regex: pattern,
  author_email_regex: pattern,
  reject_unsigned_commits: flag,
  reject_non_dco_commits: flag,
  commit_committer_check: flag,
  commit_committer_name_check: flag,
  member_check: flag,
});
const account = z.object({ name: z.string().optional(), email: pattern, commit_email: pattern });

const matches = (regex: string, text: string): boolean => RE2JS.compile(regex, RE2JS.MULTILINE).matcher(text).find();

/** One that names no branch is for all. */
const covers = (named: { name: string }[], branch: string): boolean =>
  named.length === 0 || named.some(({ name }) => matchesGlob(name, branch));

async function pushBars(api: Api, rule: z.output<typeof pushRule>, { config, committer }: Subject): Promise<Bar[]> {
  const [branch, message] = [sampleBranch(config), sampleMessage(config)];
  const { branch_name_regex: names, commit_message_regex: wanted, author_email_regex: emails } = rule;
  const unwanted = rule.commit_message_negative_regex;
  const self = await api.get(account, "/user");
  const isAccounts = [self.email, self.commit_email].some(
    (email) => email?.toLowerCase() === committer.email.toLowerCase(),
  );
  return [
    !!names && config.delivery !== "direct" && !matches(names, branch) && unfit("branch", names, branch),
    !!wanted && !matches(wanted, message) && unfit("message", wanted, message),
    !!unwanted && matches(unwanted, message) && unfit("message", `not ${unwanted}`, message),
    !!emails && !matches(emails, committer.email) && unfit("email", emails, committer.email),
    rule.reject_unsigned_commits && !config.signingKey && unsigned("Give `signingKey` a key of the token's account."),
    (rule.commit_committer_check || rule.member_check) &&
      !isAccounts && {
        what: `A push rule wants commits from an account's address, and ${committer.email} is not that of the token's account.`,
        fix: `Set \`git.committer.email\` to ${self.commit_email ?? self.email ?? "that account's"}.`,
      },
    rule.commit_committer_name_check &&
      self.name !== committer.name && {
        what: `A push rule wants commits in the account's own name, and ${committer.name} is not that.`,
        fix: `Set \`git.committer.name\` to ${self.name ?? "that account's"}.`,
      },
    rule.reject_non_dco_commits && {
      what: "A push rule wants `Signed-off-by` in each commit, and Countersign signs off for nobody.",
      fix: 'Turn off "Reject commits that aren\'t DCO certified" for this project.',
    },
  ].filter((one) => one !== false);
}

/** The rules that would refuse the push that makes a branch. */
export async function gitLabAgainstMaking(api: Api, path: string, branch: string): Promise<string[]> {
  const rule = await ifShown(api.get(pushRule.nullable(), `/projects/${encodeURIComponent(path)}/push_rule`));
  const names = rule?.branch_name_regex;
  return names && !matches(names, branch) ? [`the push rule for branches' names (${names})`] : [];
}

export async function projectRules(
  api: Api,
  project: string,
  subject: Subject,
  { isProtected, hasCi }: { isProtected: boolean; hasCi: boolean },
): Promise<Pick<Protection, "reviews" | "checks" | "steps" | "bars" | "obstaclesUnseen">> {
  const { branch } = subject;
  const [own, hasTrains, approvals, external, push] = await Promise.all([
    api.get(settings, project),
    api.get(usesTrains, project),
    ifShown(api.list(z.array(approvalRule), `${project}/approval_rules`)),
    ifShown(api.list(z.array(externalCheck), `${project}/external_status_checks`), 401),
    ifShown(api.get(pushRule.nullable(), `${project}/push_rule`)),
  ]);
  const reviews = (approvals ?? [])
    .filter(({ rule_type }) => rule_type !== "report_approver")
    .filter((rule) => (rule.applies_to_all_protected_branches ? isProtected : covers(rule.protected_branches, branch)))
    .map(({ approvals_required }) => approvals_required);
  const required = (own.only_allow_merge_if_all_status_checks_passed && external) || [];
  return {
    reviews: Math.max(0, ...reviews),
    checks: [
      // With no CI, our own status is the pipeline.
      ...(own.only_allow_merge_if_pipeline_succeeds && hasCi ? ["its pipeline"] : []),
      ...required
        .filter(
          ({ name, protected_branches }) => name.toLowerCase() !== STATUS_CONTEXT && covers(protected_branches, branch),
        )
        .map(({ name }) => name),
    ],
    steps: hasTrains && hasCi ? ["the merge train"] : own.merge_method === "merge" ? [] : [UP_TO_DATE],
    bars: push ? await pushBars(api, push, subject) : [],
    obstaclesUnseen:
      push?.member_check || push?.author_email_regex
        ? "A push rule checks each commit's author, who is the approver with the address from their sign-in."
        : undefined,
  };
}
