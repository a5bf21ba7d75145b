import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { loadConfig } from "@/lib/config/load";
import type { OidcConfig } from "@/lib/config/oidc";
import { listen } from "@/lib/git/testing/listen";
import { temporaryFolder } from "@/lib/git/testing/origin";
import { joinReplicas } from "@/lib/replicas/several";
import { KINDS, newDatabase, newPostgresUrl, opened, valueOf } from "@/lib/db/testing/databases";
import { GRACE_MS } from "./sessions";
import { Browser, ORIGIN, replica } from "./testing/browser";
import { IdentityProvider } from "./testing/identity-provider";
import { log, timedRbac } from "./testing/rbac";

const email = "approver@example.com";
const pass = (ms: number) => vi.setSystemTime(Date.now() + ms);
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

/** The `auth` section under the heading, through the real loader. */
function recipe(heading: string): OidcConfig {
  const manual = readFileSync(join(import.meta.dirname, "../../docs/sign-in.md"), "utf8");
  const [, yaml] = /```yaml\n(auth:.*?)```/s.exec(manual.split(/^#+ /m).find((part) => part.startsWith(heading))!)!;
  for (const name of ["SESSION_SECRET", "OIDC_CLIENT_SECRET"]) vi.stubEnv(name, "s".repeat(32));
  const file = join(temporaryFolder(), "config.yaml");
  writeFileSync(file, `url: ${ORIGIN}\nclusters: [{ name: prod }]\n${yaml}`);
  return valueOf(loadConfig(file)).auth.oidc!;
}

/** Countersign with that recipe, but for its addresses, which are the stand-in's. */
async function start(heading: string, answers: Partial<IdentityProvider> = {}, headers = {}) {
  vi.useFakeTimers({ toFake: ["Date"] });
  const provider = Object.assign(new IdentityProvider(), answers);
  provider.url = await listen(provider.handle);
  const written = recipe(heading);
  const oidc = { ...written, issuer: provider.url, graphUrl: written.graphUrl && provider.url };
  const server = replica({ oidc }, await newDatabase("SQLite"));
  const browser = new Browser(headers);
  const signIn = async () => (await browser.signIn(server, provider)).searchParams.get("error");
  return { provider, oidc, server, browser, signIn, user: () => browser.admitted(server) };
}

describe("the manual's recipes", () => {
  const ids = Array.from({ length: 500 }, () => randomUUID());
  const entra = { preferred_username: email, name: "Approver" };
  const overflow = { ...entra, _claim_names: { groups: "src1" }, _claim_sources: { src1: { endpoint: "/retired" } } };
  const google = { email, email_verified: true };

  test.each<[string, string, Partial<IdentityProvider>, string[]]>([
    ["Dex", "its groups", { idToken: { email, email_verified: true, groups: ["acme:ops"] } }, ["acme:ops"]],
    ["Keycloak", "full paths", { idToken: { email, groups: ["/platform/approvers"] } }, ["/platform/approvers"]],
    ["Entra ID", "ids, and no email_verified", { idToken: { ...entra, email, groups: [ids[0]] } }, [ids[0]!]],
    ["Entra ID", "someone in no group", { idToken: entra }, []],
    ["Over 200 groups", "_claim_names", { idToken: overflow, graph: ids }, ids],
    ["Over 200 groups", "hasgroups", { idToken: { ...entra, hasgroups: true }, graph: ids }, ids],
    ["Okta", "a thin token", { idToken: { email }, userInfo: { groups: ["Approvers"] } }, ["Approvers"]],
    ["Okta", "a token with no address", { idToken: {}, userInfo: { email, groups: ["Approvers"] } }, ["Approvers"]],
    ["Google", "no groups", { idToken: { ...google, hd: "example.com" } }, []],
  ])("%s, with %s, signs in and is asked again", async (heading, _, answers, groups) => {
    const { provider, signIn, user } = await start(heading, answers);
    expect(await signIn()).toBeNull();
    expect(await user()).toMatchObject({ username: email, groups });
    provider.asked.length = 0;
    pass(60_000);
    expect(await user()).toMatchObject({ username: email, groups });
    expect(provider.asked).toContain("refresh_token");
  });

  test.each<[string, string, Partial<IdentityProvider>]>([
    ["Entra ID", "GroupsOverflow", { idToken: overflow, graph: ids }],
    ["Entra ID", "GroupsOverflow", { idToken: { ...entra, hasgroups: true } }],
    ["Over 200 groups", "GroupsOverflow", { idToken: overflow, graph: 403 }],
    ["Over 200 groups", "OAuthCallback", { idToken: overflow, graph: 503 }],
    ["Okta", "OAuthCallback", { idToken: { email }, failure: { paths: /me/, status: 429 } }],
    ["Okta", "EmailNotVerified", { idToken: { email }, userInfo: { email_verified: false } }],
    ["Keycloak", "GroupsUnreadable", { idToken: { email, groups: [{ name: "ops" }] } }],
    ["Google", "ClaimRequired", { idToken: google }],
    ["Google", "ClaimRequired", { idToken: { ...google, hd: "example.com.other.example" } }],
  ])("%s refuses with %s (%#)", async (heading, fault, answers) => {
    const { signIn, user } = await start(heading, answers);
    expect(await signIn()).toBe(fault);
    expect(await user()).toMatchObject({ code: "unauthenticated" });
  });

  test("Entra ID renews a sign-in that has a scope of the application's own API", async () => {
    const { provider, oidc } = await start("Entra ID", { idToken: { ...entra, groups: ["a"] } });
    const server = replica(
      { oidc: { ...oidc, scopes: [...oidc.scopes, "api://id/use"] } },
      await newDatabase("SQLite"),
    );
    const browser = new Browser();
    await browser.signIn(server, provider);
    provider.renewed = { groups: ["b"] };
    pass(60_000);
    await expect.poll(async () => (await browser.admitted(server)).groups).toEqual(["b"]);
  });

  test("Google is asked for a refresh token in its own way", async () => {
    const { browser, server } = await start("Google");
    expect(Object.fromEntries((await browser.begin(server)).searchParams)).toMatchObject({
      ...{ access_type: "offline", prompt: "consent", hd: "example.com" },
      scope: "openid email profile",
    });
  });

  test("500 groups stay out of the cookies, and the last of them counts in an access review", async () => {
    const { signIn, user, browser } = await start("Dex", { idToken: { email, groups: ids } });
    await signIn();
    expect(browser.cookie.length).toBeLessThan(1000);
    const { grants, access } = timedRbac("prod");
    grants.add(`${ids.at(-1)} approve team/`);
    const mayApprove = async (namespace: string) =>
      access.allows(await user(), "approve", { cluster: "prod", namespace, name: "app" });
    expect([await mayApprove("team"), await mayApprove("other")]).toEqual([true, false]);
  });
});

test.each<[string, Partial<IdentityProvider>, string | undefined]>([
  ["everything", {}, undefined],
  ["no ID token, but user information", { renewed: null, userInfo: { email, groups: ["ops"] } }, undefined],
  ["no ID token, and no groups", { renewed: null, userInfo: { email } }, "sign-in"],
  ["no ID token, and no user information", { renewed: null, failure: { paths: /me/, status: 404 } }, "sign-in"],
  ["an ID token without groups", { renewed: { groups: undefined } }, "sign-in"],
  ["an old ID token", { renewed: { iat: 1 } }, "sign-in"],
])("where a refresh gives %s, people read on, and sign in again only if they must", async (_, answers, stale) => {
  const { signIn, user } = await start("Dex", answers);
  await signIn();
  pass(6 * 60_000);
  const { groups, staleGroups } = await user();
  expect([groups, staleGroups]).toEqual([["ops"], stale]);
  await signIn();
  expect(await user()).not.toHaveProperty("staleGroups");
});

test("no header steers an address or a cookie, and no other site is returned to", async () => {
  const headers = { host: "other.example", "x-forwarded-host": "other.example", "x-forwarded-proto": "http" };
  const { provider, server, browser } = await start("Dex", {}, headers);
  const authorization = await browser.begin(server, "https://other.example/");
  expect(authorization.searchParams.get("redirect_uri")).toBe(`${ORIGIN}/api/auth/callback/oidc`);
  expect((await browser.end(server, provider.sendBack(authorization))).href).toBe(`${ORIGIN}/`);
  expect(browser.cookie).toContain("__Host-countersign.session=");
  for (const line of browser.setCookies) expect(line).toMatch(/^__(Host|Secure)-.*; HttpOnly; Secure; SameSite=Lax$/);
});

describe("an identity provider that is down", () => {
  const DOWN = { paths: /./, status: 503 };

  test("at the start or in the middle of a sign-in fails only that attempt", async () => {
    const { provider, server, browser, signIn, user } = await start("Dex", { failure: DOWN });
    expect((await browser.begin(server)).searchParams.get("error")).toBe("OAuthSignin");
    provider.failure = { paths: /token/, status: 502 };
    expect(await signIn()).toBe("OAuthCallback");
    expect(server.logged.join()).toMatch(/503.*502/s);
    provider.failure = null;
    expect(await signIn()).toBeNull();
    expect(await user()).toMatchObject({ username: email });
  });

  test.each([
    ["altogether", DOWN],
    ["behind a gateway that refuses", { paths: /token/, status: 403 }],
    ["to us, as Keycloak words that", { paths: /token/, status: 401, body: { error: "unauthorized_client" } }],
    ["to us, whose secret has expired", { paths: /token/, status: 401, body: { error: "invalid_client" } }],
    ["only where it lists the groups", { paths: /me/, status: 500 }],
  ])("%s signs nobody out, and leaves nobody their rights for ever", async (_, failure) => {
    const { provider, signIn, user } = await start("Okta", { idToken: { email }, userInfo: { groups: ["before"] } });
    await signIn();
    provider.failure = failure;
    pass(60_000);
    expect(await user()).toMatchObject({ groups: ["before"] });
    pass(GRACE_MS);
    expect(await user()).toMatchObject({ code: "unavailable", detail: expect.stringContaining("still signed in") });
    Object.assign(provider, { failure: null, userInfo: { groups: ["after"] } });
    pass(20_000);
    expect(await user()).toMatchObject({ groups: ["after"] });
  });
});

test("a sign-in ends on another replica than it began on, and two spend each refresh token once", async ({ skip }) => {
  if (!KINDS.includes("PostgreSQL")) skip("PostgreSQL is not installed");
  const { provider, oidc, browser } = await start("Dex");
  const url = await newPostgresUrl();
  async function join() {
    const database = await opened({ url });
    const replicas = await joinReplicas({ connectionString: url }, database, log);
    onTestFinished(() => replicas.stop());
    return replica({ oidc }, database, replicas.locks);
  }
  const [first, second] = [await join(), await join()];
  expect((await browser.end(second, provider.sendBack(await browser.begin(first)))).href).toBe(`${ORIGIN}/stacks`);

  for (const group of ["a", "b", "c"]) {
    provider.idToken = { email, groups: [group] };
    pass(60_000);
    const users = await Promise.all([first, second, first, second].map((at) => browser.admitted(at)));
    expect(users.map(({ groups }) => groups)).toEqual([[group], [group], [group], [group]]);
  }
  // One more tried the token at sign-in.
  expect(provider.asked.filter((asked) => asked === "refresh_token")).toHaveLength(4);
});
