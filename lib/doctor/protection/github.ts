import { RE2JS } from "re2js";
import { z } from "zod";
import type { Api } from "@/lib/forge/api";
import { ifShown } from "@/lib/forge/error";
import { gitHubGraphQl } from "@/lib/forge/github-graphql";
import { hasQueue } from "@/lib/forge/github-queue";
import * as github from "@/lib/forge/github-rules";
import { STATUS_CONTEXT } from "@/lib/forge/host";
import { locate } from "@/lib/forge/location";
import { tokensOf } from "@/lib/forge/open";
import {
  type Bar,
  coversProposals,
  NOT_A_MERGER,
  OWNERS,
  type Protection,
  sampleBranch,
  sampleMessage,
  type Subject,
  unfit,
  UNPROTECTED,
  unsigned,
  UP_TO_DATE,
} from "./protection";

type Rule = github.Rule;

const ruleset = z.object({
  id: z.number(),
  name: z.string(),
  current_user_can_bypass: z.string().optional(),
  /** Absent unless the credential may edit the ruleset. */
  bypass_actors: z.array(z.object({ actor_type: z.string(), actor_id: z.number().nullish() })).optional(),
});
type Ruleset = z.output<typeof ruleset>;

/** What one kind of protection asks. `lists` has those whom each rule lets push, or null if we aren't shown them. */
type Part = Pick<Protection, "rules" | "reviews" | "checks" | "steps" | "obstacles" | "obstaclesUnseen"> & {
  lists: (string[] | null)[];
  wantsSignatures: boolean;
};

const QUEUE = "the merge queue";
/** Read one by one below. Of any other type we can only say that it applies. */
const KNOWN = /^(pull_request|required_status_checks|required_signatures|merge_queue|\w+_pattern|(max_)?file_\w+)$/;

const mayBypass = ({ current_user_can_bypass: may = "never" }: Ruleset): boolean => may !== "never";
const mayBypassOnPush = (set: Ruleset): boolean =>
  mayBypass(set) && set.current_user_can_bypass !== "pull_requests_only";

const stopsPush = ({ type, parameters }: Rule): boolean =>
  type === "creation" || (type === "required_status_checks" && !parameters.do_not_enforce_on_create);

/** `self` is Countersign as a ruleset names it, such as `Integration 12`. */
function byRulesets(rules: Rule[], sets: Ruleset[], self: string): Part {
  const restricting = sets.filter(({ id }) => rules.some((one) => one.type === "update" && one.ruleset_id === id));
  const settings = rules.map(({ parameters }) => parameters);
  const others = rules.filter(({ type }) => !KNOWN.test(type) && !github.PASSIVE.includes(type));
  return {
    rules: sets.map(({ name }) => name),
    lists: restricting.map(
      ({ bypass_actors }) =>
        bypass_actors?.map((one) => `${one.actor_type} ${one.actor_id ?? ""}`.trim()).filter((one) => one !== self) ??
        null,
    ),
    reviews: Math.max(0, ...settings.map(github.reviewsWanted)),
    checks: [
      ...settings.flatMap((one) => one.required_status_checks.map(({ context }) => context)),
      ...others.map(({ type }) => type.replaceAll("_", " ")),
    ],
    steps: [
      settings.some((one) => one.require_code_owner_review) && OWNERS,
      settings.some((one) => one.strict_required_status_checks_policy) && UP_TO_DATE,
      rules.some(({ type }) => type === "merge_queue") && QUEUE,
    ].filter((one) => one !== false),
    obstacles: restricting.some((set) => set.current_user_can_bypass === "never") ? [NOT_A_MERGER] : [],
    wantsSignatures: rules.some(({ type }) => type === "required_signatures"),
  };
}

function byClassic(rule: z.output<typeof github.classicRule> | null, checks: string[], self: string): Part {
  const { users = [], teams = [], apps = [] } = rule?.restrictions ?? {};
  const listed = Object.entries({ User: users, Team: teams, Integration: apps }).flatMap(([type, actors]) =>
    actors.map(({ id, login, slug }) => ({ isSelf: `${type} ${id}` === self, name: login ?? slug ?? `${type} ${id}` })),
  );
  const others = listed.filter(({ isSelf }) => !isSelf).map(({ name }) => name);
  return {
    rules: ["a classic branch protection"],
    lists: rule ? (rule.restrictions ? [others] : []) : [null],
    reviews: github.reviewsWanted(rule?.required_pull_request_reviews),
    checks: rule?.required_status_checks?.contexts ?? checks,
    steps: [
      rule?.required_pull_request_reviews?.require_code_owner_reviews === true && OWNERS,
      rule?.required_status_checks?.strict === true && UP_TO_DATE,
    ].filter((one) => one !== false),
    obstacles: [
      rule?.lock_branch?.enabled === true && "the branch is locked",
      !!rule?.restrictions && !listed.some(({ isSelf }) => isSelf) && NOT_A_MERGER,
    ].filter((one) => one !== false),
    obstaclesUnseen: rule ? undefined : "A classic branch protection is shown only with read access to Administration.",
    wantsSignatures: rule?.required_signatures?.enabled === true,
  };
}

function fits({ operator, pattern, negate }: Rule["parameters"], text: string): boolean {
  const tests: Record<string, () => boolean> = {
    starts_with: () => text.startsWith(pattern),
    ends_with: () => text.endsWith(pattern),
    contains: () => text.includes(pattern),
  };
  return (tests[operator]?.() ?? RE2JS.compile(pattern).matcher(text).find()) !== negate;
}

/** `ours` has what each type of rule is held against, and the way out if that is not the usual one. */
function unfitting(rules: Rule[], ours: Record<string, Parameters<typeof barOf>[1]>): Bar[] {
  return rules.flatMap(({ type, parameters }) =>
    ours[type] && !fits(parameters, ours[type][1]) ? barOf(parameters, ours[type]) : [],
  );
}

function barOf(
  { operator, pattern, negate }: Rule["parameters"],
  [kind, text, fix]: [kind: Parameters<typeof unfit>[0], text: string, fix?: string],
): Bar {
  return unfit(kind, `${negate ? "not " : ""}${operator.replace("_", " ")} ${pattern}`, text, fix);
}

/** An App's commits are by its bot, whose address has a number and a name that we aren't told. */
function patternBars({ config, committer }: Subject, onBase: Rule[], onProposals: Rule[]): Bar[] {
  const isByApp = config.app !== undefined && config.signingKey === undefined;
  const host = new URL(locate(config).webUrl).hostname;
  const allow = "Let the rule admit the addresses that GitHub gives an App's commits";
  const email = (ofApp: string): Parameters<typeof barOf>[1] =>
    isByApp ? ["email", ofApp, allow] : ["email", committer.email];
  return [
    ...unfitting(onProposals, { branch_name_pattern: ["branch", sampleBranch(config)] }),
    ...unfitting([...onProposals, ...onBase], {
      commit_message_pattern: ["message", sampleMessage(config)],
      commit_author_email_pattern: email(`1+app[bot]@users.noreply.${host}`),
      committer_email_pattern: email(`noreply@${host}`),
    }),
  ];
}

function ownCheckBars({ config }: Subject, rules: Rule[], checks: string[]): Bar[] {
  const pinned = rules
    .flatMap(({ parameters }) => parameters.required_status_checks)
    .some(({ context, integration_id: from }) => context === STATUS_CONTEXT && !!from && from !== config.app?.id);
  const what = `The required check ${STATUS_CONTEXT}`;
  return [
    pinned && {
      what: `${what} must come from another App.`,
      fix: "Choose Countersign's App, or any source, in the rule.",
    },
    checks.includes(STATUS_CONTEXT) &&
      !config.reportOnPullRequests && {
        what: `${what} is not reported on other people's pull requests, nor in a merge queue.`,
        fix: "Take `reportOnPullRequests: false` out of the repository's settings.",
      },
  ].filter((one) => one !== false);
}

/** The rules that would refuse the push that makes a branch. */
export async function gitHubAgainstMaking(api: Api, project: string, branch: string): Promise<string[]> {
  const against = (await github.rulesOf(api, `/repos/${project}`, branch)).filter(
    (rule) => stopsPush(rule) || (rule.type === "branch_name_pattern" && !fits(rule.parameters, branch)),
  );
  const ids = [...new Set(against.map(({ ruleset_id }) => ruleset_id))];
  const sets = await Promise.all(ids.map((id) => api.get(ruleset, `/repos/${project}/rulesets/${id}`)));
  return sets.filter((set) => !mayBypassOnPush(set)).map(({ name }) => `the ruleset ${name}`);
}

export async function gitHubProtection(api: Api, project: string, subject: Subject): Promise<Protection | null> {
  const { config, branch: name } = subject;
  const repository = `/repos/${project}`;
  const path = github.branchPath(repository, name);
  const branch = await ifShown(api.get(github.gitHubBranch, path));
  if (!branch) return null;
  const [rules, ofProposals, methods] = await Promise.all([
    github.rulesOf(api, repository, name),
    config.delivery === "direct" ? [] : github.rulesOf(api, repository, sampleBranch(config)),
    github.mergeMethods(api, repository, name),
  ]);
  const ids = [...new Set([...rules, ...ofProposals].map(({ ruleset_id }) => ruleset_id))];
  const all = await Promise.all(ids.map((id) => api.get(ruleset, `${repository}/rulesets/${id}`)));
  const setOf = ({ ruleset_id }: Rule): Ruleset => all[ids.indexOf(ruleset_id)]!;
  const self = config.app
    ? `Integration ${config.app.id}`
    : `User ${(await ifShown(api.get(github.actor, "/user")))?.id}`;
  const parts = [byRulesets(rules, [...new Set(rules.map(setOf))], self)];
  const isClassic = branch.protection?.enabled === true;
  if (isClassic) {
    const checks = branch.protection?.required_status_checks?.contexts ?? [];
    const classic = byClassic(await ifShown(api.get(github.classicRule, `${path}/protection`)), checks, self);
    if (await hasQueue(gitHubGraphQl(locate(config).apiUrl, tokensOf(config)), project, name))
      classic.steps.push(QUEUE);
    parts.push(classic);
  }

  const onProposals = ofProposals.filter((rule) => !mayBypassOnPush(setOf(rule)));
  const onBase = rules.filter((rule) => !config.bypassProtection || !mayBypass(setOf(rule)));
  const wantsSignatures =
    parts.some((part) => part.wantsSignatures) || onProposals.some(({ type }) => type === "required_signatures");
  const checks = parts.flatMap((part) => part.checks);
  const steps = parts.flatMap((part) => part.steps);
  const hasMethod = methods.length > 0 || steps.includes(QUEUE) || config.delivery === "direct";
  const bars = [
    ...onProposals.filter(stopsPush).map((rule) => coversProposals(setOf(rule).name)),
    ...patternBars(subject, onBase, onProposals),
    ...ownCheckBars(subject, rules, checks),
    wantsSignatures &&
      !config.app &&
      !config.signingKey &&
      unsigned(
        "Use an `app`, for which GitHub signs, or give `signingKey` a key of the account with `git.committer.email`.",
      ),
    !hasMethod && {
      what: `No merge method is left for ${name}.`,
      fix: "Allow squash merging: a merge commit breaks a linear history, and a rebase can't be signed.",
    },
  ].filter((one) => one !== false);

  // Every list must let one through, so the shortest says most.
  const lists = parts.flatMap((part) => part.lists);
  const [shortest] = lists.filter((list) => list !== null).sort((a, b) => a.length - b.length);
  const isUnseen = lists.includes(null) && shortest?.length !== 0;
  const reviewing = rules.filter(({ parameters }) => github.reviewsWanted(parameters) > 0);
  const againstPushes = rules.filter(({ type }) =>
    /^(update|pull_request|required_status_checks|merge_queue)$/.test(type),
  );
  const isPushBarred = againstPushes.some((rule) => !mayBypassOnPush(setOf(rule)));
  return {
    rules: parts.flatMap((part) => part.rules),
    others: isUnseen ? [] : (shortest ?? UNPROTECTED.others),
    othersUnseen: isUnseen
      ? "GitHub shows a ruleset's bypass list only with write access to Administration, and a classic protection only with read access."
      : undefined,
    reviews: Math.max(...parts.map((part) => part.reviews)),
    checks: checks.filter((one) => one !== STATUS_CONTEXT),
    steps,
    obstacles: parts.flatMap((part) => part.obstacles),
    obstaclesUnseen:
      parts.find((part) => part.obstaclesUnseen)?.obstaclesUnseen ??
      (wantsSignatures ? signingDoubt(subject) : undefined),
    isExempt:
      reviewing.length > 0 &&
      reviewing.every((rule) => mayBypass(setOf(rule))) &&
      !parts[1]?.reviews &&
      !steps.includes(QUEUE),
    mayPush: isClassic && !isPushBarred ? undefined : !isPushBarred,
    bars,
  };
}

function signingDoubt({ config }: Subject): string | undefined {
  if (config.signingKey)
    return "Commits must be signed: `signingKey` must be a key of the account with `git.committer.email`.";
  const isServer = locate(config).apiUrl.endsWith("/api/v3");
  return config.app && isServer
    ? "Commits must be signed: GitHub Enterprise Server signs an App's only with web commit signing turned on."
    : undefined;
}
