import * as openid from "openid-client";
import { z } from "zod";
import type { OidcConfig } from "@/lib/config/oidc";
import { causeOf, fetch } from "@/lib/net/fetch";
import type { Claims } from "./claims";
import { type Probe, PROVIDER_TIMEOUT_MS } from "./provider";

type Tokens = Awaited<ReturnType<typeof openid.refreshTokenGrant>>;
type Refusal = Error & { status?: number; error?: string };

const refused = z.object({ error: z.string() });
const groupIds = z.object({ value: z.array(z.string()) });

/** Errors that say nothing about the person. An expired client secret must not sign everyone out. */
const NOT_A_VERDICT = ["invalid_client", "unauthorized_client", "server_error", "temporarily_unavailable", "slow_down"];

/** Throws unless the answer is 200. The library's errors name no address, and differ by the answer's headers. */
async function send(url: string, request: object): Promise<Response> {
  const signal = AbortSignal.timeout(PROVIDER_TIMEOUT_MS);
  const response = await fetch(url, { ...request, redirect: "manual", signal }).catch((error: unknown) => {
    throw new Error(`${url} did not answer: ${causeOf(error)}`);
  });
  if (response.status === 200) return response;
  const error = refused.safeParse(await response.json().catch(() => null)).data?.error.slice(0, 50) ?? "";
  const remedy = /^(invalid|unauthorized)_client$/.test(error)
    ? " Check `clientId` and `clientSecret`, which may have expired."
    : "";
  const message = `${url} answered ${`${response.status} ${error}`.trim()}.${remedy}`;
  throw Object.assign(new Error(message), { status: response.status, error });
}

/** Takes an error of `send` out of the library's wrapping. Other causes are dropped, since they can quote tokens. */
function unwrap({ cause, code, message }: NodeJS.ErrnoException): never {
  if (!code && cause instanceof Error) throw cause;
  const what = cause instanceof Error && "code" in cause ? cause.message : message;
  throw new Error(`The provider answered 200, but not as expected: ${what}.`);
}

function nullIf(isNo: (refusal: Refusal) => boolean): (error: Refusal) => Promise<null> | null {
  return (error) => (isNo(error) ? null : Promise.reject(error));
}

/** What we ask an OpenID provider ourselves, outside next-auth's flow. Each call throws if it can't be asked. */
export class OidcCalls {
  readonly wellKnown: string;
  private known: openid.Configuration | undefined;

  constructor(private readonly config: OidcConfig) {
    this.wellKnown = `${config.issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  }

  async discover(): Promise<Probe & { discovery: openid.ServerMetadata; client: openid.Configuration }> {
    const { clientId, clientSecret } = this.config;
    // The library's own header also escapes `-`, `_` and `.`, unlike that of the sign-in, which the provider accepted.
    const authenticate: openid.ClientAuth = (server, client, body, headers) =>
      server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") === false
        ? openid.ClientSecretPost(clientSecret)(server, client, body, headers)
        : headers.set("authorization", `Basic ${btoa([clientId, clientSecret].map(encodeURIComponent).join(":"))}`);
    // An old ID token must not fail a refresh, which would lose the new refresh token. The caller goes by its age.
    const settings = { [openid.clockTolerance]: Number.MAX_SAFE_INTEGER };
    let date: string | null = null;
    const client = await openid
      .discovery(new URL(this.wellKnown), clientId, settings, authenticate, {
        execute: [openid.allowInsecureRequests],
        [openid.customFetch]: (url, request) =>
          send(url, request).then((response) => ((date = response.headers.get("date")), response)),
      })
      .catch(unwrap);
    this.known = client;
    return { date, discovery: client.serverMetadata(), client };
  }

  /** Null if the provider says that the grant is over. A gateway's 403 says no such thing. */
  async refresh(token: string): Promise<Tokens | null> {
    const isOver = ({ status = 0, error }: Refusal): boolean =>
      [400, 401, 403].includes(status) && !!error && !NOT_A_VERDICT.includes(error);
    // Entra ID refuses to renew a token for an API of the client's own unless it is named again (AADSTS90009).
    // Others may refuse a scope that they did not grant.
    const { scopes } = this.config;
    const again = scopes.some((scope) => scope.startsWith("api://")) ? { scope: scopes.join(" ") } : undefined;
    return openid
      .refreshTokenGrant(await this.client(), token, again)
      .catch(unwrap)
      .catch(nullIf(isOver));
  }

  /** Null if the provider has none for us. */
  async userInfo(accessToken: string): Promise<Claims | null> {
    const client = await this.client();
    if (!client.serverMetadata().userinfo_endpoint) return null;
    const asked = openid.fetchUserInfo(client, accessToken, openid.skipSubjectCheck).catch(unwrap);
    return asked.catch(nullIf(({ status = 0 }) => [400, 401, 403, 404].includes(status)));
  }

  /**
   * The ids of the person's security groups, nested ones included, or null if Graph won't tell.
   * The address that the token itself names is not used: it can be of a retired API, and it would steer the token.
   */
  async graphGroups(graphUrl: string, accessToken: string): Promise<string[] | null> {
    const answer = await send(new URL("/v1.0/me/getMemberGroups", graphUrl).href, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${accessToken}` },
      body: JSON.stringify({ securityEnabledOnly: true }),
    }).catch(nullIf(({ status = 0 }) => [400, 401, 403].includes(status)));
    return answer && groupIds.parse(await answer.json().catch(() => null)).value;
  }

  private async client(): Promise<openid.Configuration> {
    return this.known ?? (await this.discover()).client;
  }
}
