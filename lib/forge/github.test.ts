import { verify } from "node:crypto";
import { expect, test, vi } from "vitest";
import { listen } from "@/lib/git/testing/listen";
import { appTokens } from "./github-app";
import { gitToken, openForge } from "./open";
import { APP as app, publicKey } from "./testing/app";
import { GitHubStandIn } from "./testing/github";
import { approvalOn, stopTheClock } from "./testing/scene";
import { NOT_FOUND } from "./testing/stand-in";

const setUp = () => approvalOn(new GitHubStandIn());

test.each([
  ["countersign/approvals", ["update", "deletion"], false, "merged"],
  ["countersign/approvals", ["update", "required_status_checks"], false, "waiting"],
  ["countersign/approvals", ["update", "required_signatures"], false, "waiting"],
  ["countersign/approvals", ["update"], true, "waiting"],
  ["main", ["update"], false, "waiting"],
])("one that is blocked on %s by %j, with a classic protection %s, is %s", async (base, types, enabled, state) => {
  const { host, forge, request, number, head, project } = await setUp();
  if (base !== "main") await project.repository.push(head, base, null);
  host.pulls.forEach((pull) => Object.assign(pull, { base }));
  await forge.read({ ...request, base, number, head });
  host.mergeableState = "blocked";
  const parameters = { required_status_checks: [{ context: "ci" }] };
  host.intercept = ({ path }) => {
    if (path.includes("/rules/"))
      return { status: 200, body: types.map((type) => ({ type, ruleset_id: 1, parameters })) };
    return path.includes("/branches/") ? { status: 200, body: { protection: { enabled } } } : undefined;
  };
  expect(await forge.mergeIfGreen(number, head)).toMatchObject({ state });
});

test("check runs and workflows count, but not the suite of an app that never runs", async () => {
  const { host, merge } = await setUp();
  const passed = (["success", "neutral", "skipped"] as const).map((conclusion) => ({ name: conclusion, conclusion }));
  host.checkRuns = [...passed, { name: "tests", conclusion: "timed_out" }];
  expect(await merge()).toMatchObject({ why: "Checks failed: tests." });
  host.checkRuns = [...passed, { name: "tests", conclusion: null }];
  expect(await merge()).toMatchObject({ why: "Checks pending: tests." });
  host.checkRuns = passed;
  host.checkSuites = [{ app: { slug: "github-actions" }, conclusion: null }];
  expect(await merge()).toMatchObject({ why: "Checks pending: GitHub Actions." });
  host.checkSuites = [{ app: { slug: "idle" }, conclusion: null }];
  expect(await merge()).toEqual({ state: "merged" });
});

type Run = [suite: number, name: string, conclusion: "success" | "failure" | "cancelled" | null];
const FAILED = { state: "waiting", why: "Checks failed: test." };
const MERGED = { state: "merged" };

// `workflows` has each suite's, where the token may read them.
test.each<[string, Run[], number[] | null, object]>([
  [
    "a failure, then a pass",
    [
      [1, "test", "failure"],
      [2, "test", "success"],
    ],
    null,
    MERGED,
  ],
  [
    "a pass, then a failure",
    [
      [1, "test", "success"],
      [2, "test", "failure"],
    ],
    null,
    FAILED,
  ],
  [
    "a failure, then a run under way",
    [
      [1, "test", "failure"],
      [2, "test", null],
    ],
    null,
    { why: expect.stringMatching(/^Checks pending/) },
  ],
  [
    "a cancelled matrix, then a pass",
    [
      [1, "test ${{ os }}", "cancelled"],
      [2, "test linux", "success"],
    ],
    null,
    MERGED,
  ],
  ["a cancelled run alone", [[1, "test", "cancelled"]], null, FAILED],
  [
    "a failure beside another job",
    [
      [1, "test", "failure"],
      [2, "lint", "success"],
    ],
    null,
    FAILED,
  ],
  [
    "one workflow twice",
    [
      [1, "old name", "failure"],
      [2, "test", "success"],
    ],
    [7, 7],
    MERGED,
  ],
  [
    "two workflows with a job of one name",
    [
      [1, "test", "failure"],
      [2, "test", "success"],
    ],
    [7, 8],
    FAILED,
  ],
])("only the newest run counts: %s", async (_, runs, workflows, expected) => {
  const { host, merge } = await setUp();
  const app = { slug: "github-actions" };
  host.checkRuns = runs.map(([id, name, conclusion]) => ({ id, name, conclusion, app, check_suite: { id } })).reverse();
  host.checkSuites = runs.map(([id, , conclusion]) => ({ id, conclusion, app }));
  host.workflowRuns =
    workflows &&
    runs.map(([id, , conclusion]) => ({
      id,
      conclusion,
      check_suite_id: id,
      workflow_id: workflows[id - 1]!,
      event: "push",
    }));
  expect(await merge()).toMatchObject(expected);
});

test.each([
  [false, true, "wants a review"],
  [true, false, "approving review is required"],
  [true, true, "merged"],
])(
  "a blocked one, with bypassProtection %s and the right to bypass %s: %s",
  async (bypassProtection, mayBypass, words) => {
    const { host, project, number, head } = await setUp();
    Object.assign(host, { needsReview: true, mayBypass });
    const forge = openForge({ ...project.config, bypassProtection }, project.repository);
    await project.report(head, "tests", "failure");
    expect(await forge.mergeIfGreen(number, head)).toMatchObject({ why: "Checks failed: tests." });
    await project.report(head, "tests", "success");
    expect(JSON.stringify(await forge.mergeIfGreen(number, head))).toContain(words);
    expect(host.pulls[0]?.state).toBe(words === "merged" ? "merged" : "open");
  },
);

test("a bypass goes past no required check that has yet to start, nor past checks that can't be read", async () => {
  const { host, project, number, head } = await setUp();
  const parameters = { required_status_checks: [{ context: "tests" }], strict_required_status_checks_policy: false };
  Object.assign(host, { needsReview: true, rules: [{ type: "required_status_checks", ruleset_id: 1, parameters }] });
  const forge = openForge({ ...project.config, bypassProtection: true }, project.repository);
  expect(await forge.mergeIfGreen(number, head)).toMatchObject({ why: "Checks pending: tests." });

  await project.report(head, "tests", "success");
  host.intercept = ({ path }) => (path.includes("/check-") ? { status: 403 } : undefined);
  expect(await forge.mergeIfGreen(number, head)).toMatchObject({ why: expect.stringContaining("may not read") });
  host.intercept = () => undefined;
  expect(await forge.mergeIfGreen(number, head)).toEqual(MERGED);
});

test.each<[GitHubStandIn["rules"], string | null]>([
  [[{ type: "required_linear_history" }], "squash"],
  [[{ type: "pull_request", parameters: { allowed_merge_methods: ["rebase"] } }], "rebase"],
  [
    [{ type: "required_signatures" }, { type: "pull_request", parameters: { allowed_merge_methods: ["rebase"] } }],
    null,
  ],
])("an account that could bypass %j merges by %s", async (rules, style) => {
  const { host, merge } = await setUp();
  host.rules = rules.map((rule) => ({ ...rule, ruleset_id: 1 }));
  await merge();
  expect(host.pulls).toMatchObject([{ style }]);
});

test("a token that may not read checks goes by GitHub's verdict", async () => {
  const { host, merge } = await setUp();
  host.intercept = ({ path }) =>
    path.includes("/check-") ? { status: 403, body: { message: "Not accessible" } } : undefined;
  host.mergeableState = "unstable";
  expect(await merge()).toMatchObject({ state: "waiting" });
  host.mergeableState = "clean";
  expect(await merge()).toEqual({ state: "merged" });
});

test("asks for a rebuild when behind, and tries the next method when the branch's rules forbid one", async () => {
  const { host, merge } = await setUp();
  host.mergeableState = "behind";
  expect(await merge()).toMatchObject({ state: "waiting", outdated: true });
  host.mergeableState = "clean";
  host.ruledOut = ["merge", "squash"];
  expect(await merge()).toEqual({ state: "merged" });
  expect(host.pulls).toMatchObject([{ style: "rebase" }]);
});

test("polling costs no rate limit, and a merge into another base approves nothing", async () => {
  const { host, read } = await setUp();
  const first = await read();
  const { charged } = host;
  expect([await read(), await read(), host.charged]).toEqual([first, first, charged]);
  host.pulls.forEach((pull) => Object.assign(pull, { state: "merged", base: "staging" }));
  expect(await read()).toMatchObject({ state: "closed", mergeCommit: null });
});

test("a pull request that was pointed at another base is not merged", async () => {
  const { host, merge } = await setUp();
  host.pulls.forEach((pull) => Object.assign(pull, { base: "production" }));
  expect(await merge()).toEqual({ state: "waiting", why: expect.stringContaining("another branch than main") });
  expect(host.pulls).toMatchObject([{ state: "open" }]);
});

test("an App signs in for this repository alone, shares its token with Git, and renews it when refused", async () => {
  const host = new GitHubStandIn();
  const project = await host.start();
  let issued = 0;
  host.intercept = ({ path, headers, body }) => {
    if (!path.startsWith("/api/v3/app/")) return undefined;
    const [header, claims = "", signature = ""] = headers.authorization?.split(" ")[1]?.split(".") ?? [];
    const signed = verify("sha256", Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, "base64url"));
    if (!signed || path !== "/api/v3/app/installations/34/access_tokens") return NOT_FOUND;
    expect(JSON.parse(Buffer.from(claims, "base64url").toString()).iss).toBe(12);
    expect(body).toEqual({ repositories: ["infra"] });
    host.token = `installation-${++issued}`;
    return { status: 201, body: { token: host.token, expires_at: new Date(Date.now() + 3_600_000).toISOString() } };
  };
  const config = { ...project.config, token: undefined, app };
  const forge = openForge(config, project.repository);

  expect([await forge.isPublic(), await gitToken(config)()]).toEqual([false, "installation-1"]);
  host.token = "revoked";
  expect([await forge.isPublic(), await gitToken(config)()]).toEqual([false, "installation-2"]);
  await expect(gitToken({ ...config, app: { ...app, installationId: 35 } })()).rejects.toThrow(
    /Not Found[^]*installationId/,
  );
});

test("an App asks for no token during a rate limit, and doesn't blame its settings for an outage", async () => {
  stopTheClock();
  const statuses = [502, 429, 201];
  const apiUrl = await listen((_, response) => {
    const status = statuses.shift()!;
    response.writeHead(status, { "content-type": "application/json", ...(status === 429 && { "retry-after": "30" }) });
    response.end(JSON.stringify({ token: "granted", expires_at: "2100-01-01T00:00:00Z" }));
  });
  const tokens = appTokens(app, { apiUrl, project: "acme/platform", webUrl: "" });

  await expect(tokens.current()).rejects.toThrow("The error is on the host's side");
  await expect(tokens.current()).rejects.toMatchObject({ retryAfterMs: 30_000 });
  vi.advanceTimersByTime(29_000);
  await expect(tokens.current()).rejects.toMatchObject({ retryAfterMs: 1000 });
  vi.advanceTimersByTime(1000);
  expect(await tokens.current()).toBe("granted");
});
