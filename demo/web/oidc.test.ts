import { createHash } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { accounts } from "@/demo/platform/accounts";
import { startOidc } from "./oidc";

const client = { id: "app", secret: "secret", redirectUri: "http://127.0.0.1:3000/api/auth/callback/oidc" };

const verifier = "v".repeat(43);

async function start() {
  const oidc = await startOidc({ accounts: Object.values(accounts), client });
  onTestFinished(oidc.stop);
  const jar = new Map<string, string>();

  /** Follows redirects as a browser does, up to the one that leaves the provider. */
  async function visit(url: string, body?: URLSearchParams): Promise<{ url: string; status?: number }> {
    if (!url.startsWith(oidc.url)) return { url };
    const headers = { cookie: [...jar.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) jar.set(cookie.split("=")[0]!, cookie.split(";")[0]!);
    const location = response.headers.get("location");
    return location ? visit(new URL(location, url).href) : { url, status: response.status };
  }
  const query = {
    client_id: client.id,
    redirect_uri: client.redirectUri,
    response_type: "code",
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
    code_challenge_method: "S256",
    scope: "openid email profile groups",
  };
  const begin = (changes = {}) => visit(`${oidc.url}/auth?${new URLSearchParams({ ...query, ...changes })}`);
  const pick = async (account: string) => visit((await begin()).url, new URLSearchParams({ account }));
  return { oidc, begin, pick };
}

test("one browser signs in as one account after another, with the claims in the ID token", async () => {
  const { oidc, pick } = await start();
  for (const { email, name, groups } of [accounts.viewer, accounts.paymentsApprover]) {
    const code = new URL((await pick(email)).url).searchParams.get("code")!;
    const response = await fetch(`${oidc.url}/token`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`${client.id}:${client.secret}`)}` },
      body: new URLSearchParams({
        grant_type: "authorization_code",
        code,
        code_verifier: verifier,
        redirect_uri: client.redirectUri,
      }),
    });
    const { id_token } = (await response.json()) as { id_token: string };
    const claims = JSON.parse(Buffer.from(id_token.split(".")[1]!, "base64url").toString());
    expect(claims).toMatchObject({ iss: oidc.url, email, email_verified: true, name, groups });
  }
});

test("refuses an unknown account, another callback, and an expired sign-in", async () => {
  const { oidc, begin, pick } = await start();
  expect((await pick("nobody@example.com")).status).toBe(400);
  expect((await begin({ redirect_uri: "http://127.0.0.1:1/" })).status).toBe(400);
  expect((await fetch(`${oidc.url}/interaction/gone`)).status).toBe(400);
});
