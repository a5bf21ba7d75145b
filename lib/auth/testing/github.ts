import { createHash, randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { listen } from "@/demo/listen";

export const CLIENT = { clientId: "client", clientSecret: "client-secret" };

/**
 * A stand-in for GitHub Enterprise Server's OAuth flow and four calls of its API, written from GitHub's documentation.
 * Change what it returns by assigning to `person`.
 */
export async function startGitHub() {
  const person = {
    account: { id: 42, login: "Team-Approver", name: "Approver" as string | null },
    emails: [{ email: "approver@example.com", verified: true, visibility: "private" as string | null }],
    /** The state of each membership. */
    organizations: { Acme: "active" } as Record<string, string>,
    teams: ["Acme/platform"],
    /** The API answers every call with this, if it is set. */
    failure: null as { status: number; headers?: Record<string, string> } | null,
  };
  const challenges = new Map<string, string | null>();
  const token = `gho_${randomUUID()}`;

  const listener = await listen(async (request, response) => {
    const url = new URL(request.url!, listener.url);
    const query = url.searchParams;
    const json = (status: number, body: unknown, headers = {}) =>
      void response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

    if (url.pathname === "/login/oauth/authorize") {
      const code = randomUUID();
      if (query.get("scope")?.includes("read:org")) challenges.set(code, query.get("code_challenge"));
      const back = new URLSearchParams({ code, state: query.get("state")!, iss: `${listener.url}/login/oauth` });
      return void response.writeHead(302, { location: `${query.get("redirect_uri")}?${back}` }).end();
    }
    if (url.pathname === "/login/oauth/access_token") {
      const form = new URLSearchParams(await text(request));
      const proof = createHash("sha256")
        .update(form.get("code_verifier") ?? "")
        .digest("base64url");
      const isGood = form.get("client_secret") === CLIENT.clientSecret && challenges.get(form.get("code")!) === proof;
      challenges.delete(form.get("code")!);
      return json(200, isGood ? { access_token: token, token_type: "bearer" } : { error: "bad_verification_code" });
    }

    if (request.headers.authorization !== `Bearer ${token}`) return json(401, { message: "Bad credentials" });
    if (person.failure) return json(person.failure.status, { message: "No" }, person.failure.headers);
    if (url.pathname === "/api/v3/user") return json(200, person.account);
    const items = {
      "/api/v3/user/emails": person.emails,
      "/api/v3/user/memberships/orgs": Object.entries(person.organizations).map(([login, state]) => ({
        state,
        organization: { login },
      })),
      "/api/v3/user/teams": person.teams.map((team) => ({
        slug: team.split("/")[1],
        organization: { login: team.split("/")[0] },
      })),
    }[url.pathname];
    if (!items) return json(404, { message: "Not Found" });
    const [page, size] = [Number(query.get("page") ?? 1), Math.min(Number(query.get("per_page") ?? 30), 100)];
    query.set("page", String(page + 1));
    const link = items.length > page * size ? { link: `<${url}>; rel="next"` } : {};
    json(200, items.slice((page - 1) * size, page * size), link);
  });
  return { ...listener, person, token };
}
