import { expect, onTestFinished, test } from "vitest";
import { apiUrlOf, GitHub } from "./github";
import { CLIENT, startGitHub } from "./testing/github";

async function start() {
  const standIn = await startGitHub();
  onTestFinished(standIn.stop);
  const github = new GitHub({ ...CLIENT, url: standIn.url, organizations: ["acme", "Acme-Labs"] });
  async function signIn(tokens: object = { access_token: standIn.token }): Promise<any> {
    return github.identify(await (github.flow.userinfo as any).request({ tokens }), tokens as any);
  }
  return { ...standIn, github, signIn };
}

test.each([
  [{ url: "https://github.com" }, "https://api.github.com"],
  [{ url: "https://acme.ghe.com/" }, "https://api.acme.ghe.com"],
  [{ url: "https://git.example.com" }, "https://git.example.com/api/v3"],
  [{ url: "https://git.example.com", apiUrl: "https://api.example.com/" }, "https://api.example.com"],
])("the API of %o is at %s", (config, expected) => {
  expect(apiUrlOf(config)).toBe(expected);
});

test("groups are the teams on every page, of the named organizations that the person has joined", async () => {
  const { person, signIn } = await start();
  person.organizations = { Acme: "active", "Acme-Labs": "pending", Other: "active" };
  person.teams = [...Array.from({ length: 230 }, (_, n) => `Other/team-${n}`), "Acme-Labs/admins", "Acme/Platform"];
  expect((await signIn()).user).toMatchObject({
    username: "team-approver",
    id: "42",
    groups: ["acme", "acme:platform"],
  });
});

test("someone who is only invited, or in another organization, can't sign in", async () => {
  const { person, signIn } = await start();
  person.organizations = { Acme: "pending", Other: "active" };
  expect(await signIn()).toBe("NotAMember");
});

test("a private address stays out of commits, and an unverified one counts for nothing", async () => {
  const { person, signIn } = await start();
  person.emails.push({ email: "boss@example.com", verified: false, visibility: "public" });
  expect((await signIn()).user).toMatchObject({
    email: "42+Team-Approver@users.noreply.127.0.0.1",
    otherEmails: ["approver@example.com", "Team-Approver@users.noreply.127.0.0.1"],
  });
  person.emails[0]!.visibility = "public";
  expect((await signIn()).user.email).toBe("approver@example.com");
});

test("an answer without a token names the settings to check", async () => {
  await expect((await start()).signIn({ error: "incorrect_client_credentials" })).rejects.toThrow("`clientSecret`");
});

test("asked again, GitHub gives the teams of now, and tells a revoked token from an outage", async () => {
  const { person, signIn, github, token } = await start();
  const { user } = await signIn();
  person.teams = [];
  expect((await github.recheck(user, token))?.groups).toEqual(["acme"]);
  expect(await github.recheck(user, "revoked")).toBeNull();
  for (const failure of [{ status: 502 }, { status: 403, headers: { "x-ratelimit-remaining": "0" } }]) {
    person.failure = failure;
    await expect(github.recheck(user, token)).rejects.toThrow();
  }
  person.failure = null;
  person.organizations = {};
  expect(await github.recheck(user, token)).toBeNull();
});
