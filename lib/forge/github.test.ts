import { generateKeyPairSync, verify } from "node:crypto";
import { expect, test } from "vitest";
import { gitToken, openForge } from "./open";
import { GitHubStandIn } from "./testing/github";
import { openApproval } from "./testing/scene";

async function setUp() {
  const host = new GitHubStandIn();
  const scene = await openApproval(await host.start());
  return { ...scene, host, merge: () => scene.forge.mergeIfGreen(scene.number, scene.head) };
}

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
  const { host, forge, request, number, head } = await setUp();
  const read = () => forge.read({ ...request, number, head });
  const first = await read();
  const { charged } = host;
  expect([await read(), await read(), host.charged]).toEqual([first, first, charged]);
  host.pulls.forEach((pull) => Object.assign(pull, { state: "merged", base: "staging" }));
  expect(await read()).toMatchObject({ state: "closed", mergeCommit: null });
});

test("a pull request that was pointed at another base is not merged", async () => {
  const { host, forge, number, head } = await setUp();
  host.pulls.forEach((pull) => Object.assign(pull, { base: "production" }));
  expect(await forge.mergeIfGreen(number, head)).toEqual({
    state: "waiting",
    why: expect.stringContaining("another branch than main"),
  });
  expect(host.pulls).toMatchObject([{ state: "open" }]);
});

test("an App signs in for this repository alone, shares its token with Git, and renews it when refused", async () => {
  const host = new GitHubStandIn();
  const project = await host.start();
  const keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
  let issued = 0;
  host.intercept = ({ path, headers, body }) => {
    if (!path.startsWith("/api/v3/app/")) return undefined;
    const [header, claims = "", signature = ""] = headers.authorization?.split(" ")[1]?.split(".") ?? [];
    const signed = verify(
      "sha256",
      Buffer.from(`${header}.${claims}`),
      keys.publicKey,
      Buffer.from(signature, "base64url"),
    );
    if (!signed || path !== "/api/v3/app/installations/34/access_tokens")
      return { status: 404, body: { message: "Not Found" } };
    expect([JSON.parse(Buffer.from(claims, "base64url").toString()).iss, body]).toEqual([
      12,
      { repositories: ["infra"] },
    ]);
    host.token = `installation-${++issued}`;
    return { status: 201, body: { token: host.token, expires_at: new Date(Date.now() + 3_600_000).toISOString() } };
  };
  const app = {
    id: 12,
    installationId: 34,
    privateKey: keys.privateKey.export({ type: "pkcs1", format: "pem" }).toString(),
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
