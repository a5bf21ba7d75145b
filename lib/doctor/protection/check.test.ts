import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { listen } from "@/demo/listen";
import { type Gitea, type GiteaRepository, startGitea } from "@/e2e/harness/gitea";
import { missing } from "@/e2e/harness/programs";
import type { RepositoryConfig } from "@/lib/config/schema";
import { APP } from "@/lib/forge/testing/app";
import { COMMITTER } from "@/lib/git/testing/origin";
import { checkProtection } from "./check";
import type { Use } from "./costs";

const BRANCH = "countersign/approvals";
const ENCODED = encodeURIComponent(BRANCH);

/** Each expectation is a status, and perhaps words of the finding after it. */
async function expectFindings(settings: object, expected: string[], use: Use = "approvals-branch") {
  const config = { reportOnPullRequests: true, ...settings } as RepositoryConfig;
  const branch = use === "approvals-branch" ? BRANCH : "main";
  const found = await checkProtection({ config, branch, committer: COMMITTER }, use, 30_000);
  expect(found.map(({ status, title, detail = "" }) => `${status} ${title} ${detail}`)).toEqual(
    expected.map((words) => expect.stringMatching(`^${words.replace(" ", " .*")}`)),
  );
}

describe.skipIf(missing("gitea"))("on Gitea", () => {
  let gitea: Gitea, repository: GiteaRepository;
  const config = () => ({ forge: "gitea", url: repository.url, token: gitea.token });
  const OURS = { enable_merge_whitelist: true, merge_whitelist_usernames: ["countersign"] };
  const PUSHES = { enable_push: true, enable_push_whitelist: true, push_whitelist_usernames: ["countersign"] };

  beforeAll(async () => {
    gitea = await startGitea();
    repository = await gitea.createRepository("fleet", { "a.yaml": "" });
    await expectFindings(config(), []);
    await gitea.api("POST", `${repository.path}/branches`, { new_branch_name: BRANCH });
  });
  afterAll(() => gitea?.stop());

  test.each<[string, string, object, string[]]>([
    ["the advised rule", "admin", OURS, ["ok", "ok"]],
    ["the advised rule", "write", OURS, ["unchecked only an administrator", "ok"]],
    ["a star, which stops at a slash", "write", { rule_name: "*", required_approvals: 1 }, ["warning everyone", "ok"]],
    ["a review for all", "write", { rule_name: "**", required_approvals: 1 }, ["unchecked", "warning a review"]],
    [
      "required checks",
      "write",
      { enable_status_check: true, status_check_contexts: ["ci"] },
      ["unchecked", "warning checks"],
    ],
    ["no merge allowlist", "admin", {}, ["warning by merging", "ok"]],
    [
      "another merger",
      "admin",
      { ...OURS, merge_whitelist_usernames: ["platform"] },
      ["warning platform", "warning may not merge"],
    ],
    [
      "a second pusher",
      "admin",
      { ...OURS, ...PUSHES, push_whitelist_usernames: ["countersign", "platform"] },
      ["warning platform", "ok"],
    ],
    ["unprotected files", "admin", { ...OURS, unprotected_file_patterns: "**.yaml" }, ["warning yaml", "ok"]],
    ["a pattern that bars pushes", "admin", { ...OURS, rule_name: "countersign/*" }, ["ok", "fault also covers"]],
    ["a pattern that lets us push", "admin", { ...OURS, ...PUSHES, rule_name: "countersign/*" }, ["ok", "ok"]],
  ])("%s, with %s access", async (_, permission, settings, expected) => {
    const rule = { rule_name: BRANCH, ...settings };
    await gitea.api("PUT", `${repository.path}/collaborators/countersign`, { permission });
    await gitea.api("POST", `${repository.path}/branch_protections`, rule);
    const path = `${repository.path}/branch_protections/${encodeURIComponent(rule.rule_name)}`;
    onTestFinished(async () => void (await gitea.api("DELETE", path)));
    await expectFindings(config(), expected);
  });

  test("says what an approval costs on main, and what would block it", async () => {
    await expectFindings(config(), ["ok approval.*main takes a pull request that a person merges\\."], "in-place");
    await gitea.api("POST", `${repository.path}/branch_protections`, {
      ...{ rule_name: "main", required_approvals: 2, block_on_outdated_branch: true, require_signed_commits: true },
      ...{ enable_status_check: true, status_check_contexts: ["ci", "countersign"] },
    });
    onTestFinished(async () => void (await gitea.api("DELETE", `${repository.path}/branch_protections/main`)));
    const cost = "note 2 reviews, passing checks \\(ci\\), and a branch that is up to date";
    await expectFindings(config(), ["fault must be signed", cost, "unchecked"], "in-place");
    await expectFindings({ ...config(), delivery: "direct", signingKey: "key" }, ["fault no direct commit"], "set-up");
  });

  test("under the advised rule, Countersign does merge, and the owner can neither push nor merge", async () => {
    await gitea.api("PUT", `${repository.path}/collaborators/countersign`, { permission: "write" });
    await gitea.api("POST", `${repository.path}/branch_protections`, { rule_name: BRANCH, ...OURS });
    await repository.commit({ "b.yaml": "" });
    await expect(repository.git("push", "origin", `HEAD:${BRANCH}`)).rejects.toThrow("protected");
    await gitea.api("POST", `${repository.path}/pulls`, { head: "main", base: BRANCH, title: "Approve" }, gitea.token);
    const merge = (token?: string) => gitea.api("POST", `${repository.path}/pulls/1/merge`, { Do: "merge" }, token);
    await expect(merge()).rejects.toThrow("not allowed to merge");
    await vi.waitFor(() => merge(gitea.token), { timeout: 30_000, interval: 200 });
    expect(await repository.pulls()).toMatchObject([{ merged: true }]);
  });
});

/** A stand-in that knows these paths, and no other. */
async function hostWith(forge: string, answers: Record<string, unknown>) {
  const host = await listen(async ({ url = "" }, response) => {
    const body = { "/repos/a/b": {}, "/projects/a%2Fb": {}, "/user": { id: 7 }, ...answers }[url.replace(/\?.*/, "")];
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(body ?? {}));
  });
  onTestFinished(host.stop);
  return { forge, url: `${host.url}/a/b`, apiUrl: host.url, token: "token" };
}

const [self, team] = [
  { actor_type: "User", actor_id: 7 },
  { actor_type: "Team", actor_id: 9 },
];
const review = { type: "pull_request", parameters: { required_approving_review_count: 1 } };
const restrictions = { users: [{ id: 7, login: "countersign" }], teams: [], apps: [] };

test.each<[string, { rules?: (string | object)[]; set?: object; classic?: object | null; isWide?: true }, string[]]>([
  ["no rule", {}, ["warning everyone", "ok"]],
  ["the advised ruleset", { rules: ["update", "deletion"], set: { bypass_actors: [self] } }, ["ok", "ok"]],
  ["a hidden bypass list", { rules: ["update"] }, ["unchecked Administration", "ok"]],
  ["a team that may bypass", { rules: ["update"], set: { bypass_actors: [self, team] } }, ["warning Team 9", "ok"]],
  [
    "no bypass for us",
    { rules: ["update"], set: { current_user_can_bypass: "never" } },
    ["unchecked", "warning may not merge"],
  ],
  ["a review, which we never bypass", { rules: [review] }, ["warning everyone", "warning review.*under: all"]],
  ["a merge queue", { rules: ["merge_queue"] }, ["warning", "note merge queue"]],
  [
    "no new branches",
    { rules: ["creation"], set: { current_user_can_bypass: "never" }, isWide: true },
    ["warning", "fault"],
  ],
  ["a hidden classic protection", { classic: null }, ["unchecked", "unchecked Administration"]],
  ["a classic protection for us", { classic: { restrictions } }, ["ok", "ok"]],
  [
    "a classic review",
    { classic: { required_pull_request_reviews: review.parameters } },
    ["warning", "warning review"],
  ],
])("on a stand-in for GitHub: %s", async (_, { rules = [], set, classic, isWide }, expected) => {
  const listed = rules.map((rule) => ({ ruleset_id: 1, ...(typeof rule === "string" ? { type: rule } : rule) }));
  const config = await hostWith("github", {
    "/user": { id: 7 },
    [`/repos/a/b/branches/${ENCODED}`]: { protection: { enabled: classic !== undefined } },
    [`/repos/a/b/branches/${ENCODED}/protection`]: classic,
    [`/repos/a/b/rules/branches/${ENCODED}`]: listed,
    "/repos/a/b/rules/branches/countersign%2Fapprove-0123456789abcdef-1": isWide ? listed : [],
    "/repos/a/b/rulesets/1": { id: 1, name: "all", current_user_can_bypass: "always", ...set },
  });
  await expectFindings(config, expected);
});

test.each([
  ["pull-request", "note as the repository's `delivery` asks"],
  ["direct", "ok commits"],
])("with the delivery %s, no pull request is merged", async (delivery, expected) => {
  const config = await hostWith("github", { [`/repos/a/b/branches/${ENCODED}`]: {} });
  await expectFindings({ ...config, delivery }, ["warning everyone", expected]);
});

test("plain Git is never passed", () => expectFindings({ forge: "git" }, ["unchecked no API"]));

const role = (access_level: number, access_level_description: string) => ({ access_level, access_level_description });
const [noOne, maintainers, us] = [
  role(0, "No one"),
  role(40, "Maintainers"),
  { ...role(40, "Countersign"), user_id: 7 },
];
const rule = (name: string, merger: object) => ({ name, push_access_levels: [noOne], merge_access_levels: [merger] });
const approval = (...names: string[]) => ({
  ...{ approvals_required: 1, rule_type: "regular" },
  protected_branches: names.map((name) => ({ name })),
});

test.each<[string, object[] | null, object[] | null, string[]]>([
  ["no rule", [], null, ["warning everyone", "ok"]],
  ["the advised rule", [rule("main", maintainers), rule(BRANCH, us)], [approval("main")], ["ok", "ok"]],
  ["a wildcard beside it", [rule("*s", maintainers), rule(BRANCH, us)], null, ["warning Maintainers", "ok"]],
  [
    "a wildcard for all",
    [rule("*", maintainers), rule(BRANCH, us)],
    null,
    ["warning Maintainers", "fault also covers"],
  ],
  ["a higher role than ours", [rule(BRANCH, maintainers)], null, ["warning", "warning may not merge"]],
  ["a wildcard that bars pushes", [rule("countersign/*", us)], null, ["ok", "fault also covers"]],
  ["an approval rule for all branches", [rule(BRANCH, us)], [approval()], ["ok", "warning a review"]],
  ["rules that are not shown", null, null, ["unchecked", "unchecked"]],
])("on a stand-in for GitLab: %s", async (_, rules, approvals, expected) => {
  const config = await hostWith("gitlab", {
    "/user": { id: 7 },
    [`/projects/a%2Fb/repository/branches/${ENCODED}`]: { protected: rules?.length !== 0, can_push: false },
    "/projects/a%2Fb/protected_branches": rules,
    "/projects/a%2Fb/approval_rules": approvals,
    "/projects/a%2Fb/members/all/7": { access_level: 30 },
  });
  await expectFindings(config, expected);
});

const checks = (...contexts: object[]) => ({
  type: "required_status_checks",
  parameters: { required_status_checks: contexts, strict_required_status_checks_policy: true },
});
const pattern = (type: string, operator: string, text: string, negate = false) => ({
  type: `${type}_pattern`,
  parameters: { operator, pattern: text, negate },
});
const [signatures, app] = [{ type: "required_signatures" }, APP];
const conventional = pattern("commit_message", "regex", "(?i)^(feat|chore): ");
const named = pattern("branch_name", "starts_with", "chore/");
const PLAIN = "ok a pull request that a person merges\\.";

test.each<[string, { main?: object[]; all?: object[]; bypass?: string; settings?: object }, string[]]>([
  [
    "reviews, checks and a queue",
    { main: [review, checks({ context: "ci" }, { context: "countersign" }), { type: "merge_queue" }] },
    ["note 1 review, passing checks \\(ci\\), a branch that is up to date with its base, and the merge queue\\."],
  ],
  [
    "a review that we may bypass",
    { main: [review], bypass: "always", settings: { delivery: "auto-merge" } },
    ["note 1 review"],
  ],
  [
    "a review that we do bypass",
    { main: [review], bypass: "always", settings: { delivery: "auto-merge", bypassProtection: true } },
    ["ok that Countersign merges\\."],
  ],
  ["signatures, with a token", { main: [signatures] }, ["fault must be signed", PLAIN]],
  ["signatures, with an App", { main: [signatures], settings: { app } }, [PLAIN]],
  ["names and messages", { all: [named, conventional] }, ["fault names.*countersign/approve", "fault messages", PLAIN]],
  [
    "prefixes that fit",
    { all: [named, conventional], settings: { branchPrefix: "chore/", commitPrefix: "Chore: " } },
    [PLAIN],
  ],
  ["names that we may bypass", { all: [named], bypass: "always" }, [PLAIN]],
  ["addresses", { main: [pattern("committer_email", "ends_with", "@example.com")] }, ["fault noreply.invalid", PLAIN]],
  [
    "no bots",
    { main: [pattern("commit_author_email", "contains", "[bot]", true)], settings: { app } },
    ["fault bot", PLAIN],
  ],
  [
    "our check from another App",
    { main: [checks({ context: "countersign", integration_id: 99 })] },
    ["fault another App", "note"],
  ],
  [
    "our check, turned off",
    { main: [checks({ context: "countersign" })], settings: { reportOnPullRequests: false } },
    ["fault not reported", "note"],
  ],
  [
    "no method",
    {
      main: [
        { type: "required_linear_history" },
        { type: "pull_request", parameters: { allowed_merge_methods: ["merge"] } },
      ],
    },
    ["fault No merge method", PLAIN],
  ],
  ["direct commits", { main: [review], settings: { delivery: "direct" } }, ["fault no direct commit"]],
  ["restricted updates", { main: [{ type: "update" }] }, [PLAIN, "warning can't merge"]],
])("main, on a stand-in for GitHub: %s", async (_, { main = [], all = [], bypass = "never", settings }, expected) => {
  const inSet = (rules: object[]) => rules.map((one) => ({ ...one, ruleset_id: 1 }));
  const proposal = "approve-0123456789abcdef-1";
  const config = await hostWith("github", {
    "/app/installations/34/access_tokens": { token: "token", expires_at: "2100-01-01T00:00:00Z" },
    "/repos/a/b/branches/main": {},
    "/repos/a/b/rules/branches/main": inSet(main),
    [`/repos/a/b/rules/branches/countersign%2F${proposal}`]: inSet(all),
    [`/repos/a/b/rules/branches/chore%2F${proposal}`]: inSet(all),
    "/repos/a/b/rulesets/1": { id: 1, name: "all", current_user_can_bypass: bypass },
  });
  await expectFindings({ ...config, ...settings }, expected, "in-place");
});

test.each<[string, object, string, string[]]>([
  ["a rule for names", named, "never", ["warning make countersign/approvals.*the ruleset all"]],
  ["restricted creation", { type: "creation" }, "pull_requests_only", ["warning the ruleset all"]],
  ["a rule for names that we may bypass", named, "always", []],
  ["a rule that its name fits", pattern("branch_name", "contains", "/"), "never", []],
])("before the approvals branch is made on GitHub: %s", async (_, rule, bypass, expected) => {
  const config = await hostWith("github", {
    [`/repos/a/b/rules/branches/${ENCODED}`]: [{ ...rule, ruleset_id: 1 }],
    "/repos/a/b/rulesets/1": { id: 1, name: "all", current_user_can_bypass: bypass },
  });
  await expectFindings({ ...config, branchPrefix: "chore/" }, expected);
});

test.each([
  ["^chore/", ["warning make countersign/approvals.*chore/"]],
  ["^(chore|countersign)/", []],
])("before the approvals branch is made on GitLab: names like %s", async (branch_name_regex, expected) => {
  await expectFindings(await hostWith("gitlab", { "/projects/a%2Fb/push_rule": { branch_name_regex } }), expected);
});

test("a classic protection that is not shown still tells its checks and its queue", async () => {
  const config = await hostWith("github", {
    "/repos/a/b/branches/main": { protection: { enabled: true, required_status_checks: { contexts: ["ci"] } } },
    "/graphql": { data: { repository: { mergeQueue: { id: "q" } } } },
  });
  await expectFindings(
    config,
    ["ok Set-up.*checks \\(ci\\), and the merge queue", "unchecked Administration"],
    "set-up",
  );
});

test.each<[string, object, object | null, string[]]>([
  ["fast-forward only", { merge_method: "ff" }, null, ["note 1 review, and a branch that is up to date"]],
  [
    "a train and checks",
    {
      merge_trains_enabled: true,
      only_allow_merge_if_pipeline_succeeds: true,
      only_allow_merge_if_all_status_checks_passed: true,
    },
    null,
    ["note checks \\(its pipeline; Compliance\\), and the merge train"],
  ],
  [
    "push rules",
    {},
    {
      branch_name_regex: "^feature/",
      commit_message_regex: "^JIRA-\\d+",
      reject_unsigned_commits: true,
      commit_committer_check: true,
    },
    ["fault names", "fault messages", "fault signed", "fault account's address", "note"],
  ],
  [
    "push rules that we meet",
    {},
    { commit_message_regex: "^Countersign-Stack", author_email_regex: "invalid$" },
    ["note", "unchecked approver"],
  ],
])("main, on a stand-in for GitLab: %s", async (_, project, pushRule, expected) => {
  const config = await hostWith("gitlab", {
    "/projects/a%2Fb": project,
    "/projects/a%2Fb/repository/branches/main": { protected: true, can_push: false },
    "/projects/a%2Fb/protected_branches": [rule("main", us)],
    "/projects/a%2Fb/approval_rules": [approval("main")],
    "/projects/a%2Fb/external_status_checks": [{ name: "Compliance" }, { name: "countersign" }],
    "/projects/a%2Fb/push_rule": pushRule,
  });
  await expectFindings(config, expected, "in-place");
});
