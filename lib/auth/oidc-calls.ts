import { z } from "zod";
import type { OidcConfig } from "@/lib/config/oidc";
import { causeOf, fetch } from "@/lib/net/fetch";
import type { Claims } from "./claims";
import { type Probe, PROVIDER_TIMEOUT_MS } from "./provider";

const discovery = z.looseObject({
  issuer: z.string(),
  token_endpoint: z.url(),
  userinfo_endpoint: z.url().optional(),
  token_endpoint_auth_methods_supported: z.array(z.string()).default(["client_secret_basic"]),
});
const granted = z.object({
  access_token: z.string(),
  id_token: z.string().optional(),
  refresh_token: z.string().optional(),
});
const refused = z.object({ error: z.string() });
const claimSet = z.record(z.string(), z.unknown());
const groupIds = z.object({ value: z.array(z.string()) });

type Endpoints = z.output<typeof discovery>;
type Tokens = z.output<typeof granted>;

/** Errors that say nothing about the person. An expired client secret must not sign everyone out. */
const NOT_A_VERDICT = ["invalid_client", "unauthorized_client", "server_error", "temporarily_unavailable", "slow_down"];

interface Answer {
  url: string;
  status: number;
  date: string | null;
  json: unknown;
}

async function call(url: string, request: RequestInit = {}): Promise<Answer> {
  try {
    const signal = AbortSignal.timeout(PROVIDER_TIMEOUT_MS);
    const response = await fetch(url, { ...request, redirect: "manual", signal });
    // A parser's own error would quote the answer, which can hold tokens.
    const json: unknown = await response.json().catch((error: Error) => {
      if (error.name !== "SyntaxError") throw error;
    });
    return { url, status: response.status, date: response.headers.get("date"), json };
  } catch (error) {
    throw new Error(`${url} did not answer: ${causeOf(error)}`);
  }
}

function read<T>(schema: z.ZodType<T>, { url, status, json }: Answer): T {
  const parsed = schema.safeParse(json);
  if (status === 200 && parsed.success) return parsed.data;
  const code = refused.safeParse(json).data?.error.slice(0, 50) ?? "";
  const remedy = /^(invalid|unauthorized)_client$/.test(code)
    ? " Check `clientId` and `clientSecret`, which may have expired."
    : "";
  const what = status === 200 ? "200, but not as expected" : `${status} ${code}`.trim();
  throw new Error(`${url} answered ${what}.${remedy}`);
}

const bearer = (token: string): Record<string, string> => ({ authorization: `Bearer ${token}` });

/** What we ask an OpenID provider ourselves, outside next-auth's flow. Each call throws if it can't be asked. */
export class OidcCalls {
  readonly wellKnown: string;
  private known: Endpoints | undefined;

  constructor(private readonly config: OidcConfig) {
    this.wellKnown = `${config.issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  }

  async discover(): Promise<Probe & { discovery: Endpoints }> {
    const answer = await call(this.wellKnown);
    this.known = read(discovery, answer);
    return { date: answer.date, discovery: this.known };
  }

  /** Null if the provider says that the grant is over. A gateway's 403 says no such thing. */
  async refresh(token: string): Promise<Tokens | null> {
    const { clientId, clientSecret } = this.config;
    const endpoints = await this.endpoints();
    const isBasic = endpoints.token_endpoint_auth_methods_supported.includes("client_secret_basic");
    const basic = btoa([clientId, clientSecret].map(encodeURIComponent).join(":"));
    const answer = await call(endpoints.token_endpoint, {
      method: "POST",
      headers: { accept: "application/json", ...(isBasic && { authorization: `Basic ${basic}` }) },
      body: new URLSearchParams({
        grant_type: "refresh_token",
        refresh_token: token,
        ...(!isBasic && { client_id: clientId, client_secret: clientSecret }),
      }),
    });
    const error = [400, 401, 403].includes(answer.status) && refused.safeParse(answer.json).data?.error;
    return error && !NOT_A_VERDICT.includes(error) ? null : read(granted, answer);
  }

  /** It came straight from the token endpoint, so the connection vouches for it in place of its signature. */
  async claimsOfRenewed(idToken: string): Promise<Claims> {
    const claims = claimSet.parse(JSON.parse(Buffer.from(idToken.split(".")[1] ?? "", "base64url").toString()));
    const isOurs = claims.iss === (await this.endpoints()).issuer && [claims.aud].flat().includes(this.config.clientId);
    if (!isOurs) throw new Error("the renewed ID token has another issuer or audience");
    return claims;
  }

  /** Null if the provider has none for us. */
  async userInfo(accessToken: string): Promise<Claims | null> {
    const { userinfo_endpoint } = await this.endpoints();
    if (!userinfo_endpoint) return null;
    const answer = await call(userinfo_endpoint, { headers: { accept: "application/json", ...bearer(accessToken) } });
    return [400, 401, 403, 404].includes(answer.status) ? null : read(claimSet, answer);
  }

  /**
   * The ids of the person's security groups, nested ones included, or null if Graph won't tell.
   * The address that the token itself names is not used: it can be of a retired API, and it would steer the token.
   */
  async graphGroups(graphUrl: string, accessToken: string): Promise<string[] | null> {
    const answer = await call(new URL("/v1.0/me/getMemberGroups", graphUrl).href, {
      method: "POST",
      headers: { "content-type": "application/json", ...bearer(accessToken) },
      body: JSON.stringify({ securityEnabledOnly: true }),
    });
    return [400, 401, 403].includes(answer.status) ? null : read(groupIds, answer).value;
  }

  private async endpoints(): Promise<Endpoints> {
    return this.known ?? (await this.discover()).discovery;
  }
}
