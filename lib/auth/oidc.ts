import type { Account, Profile } from "next-auth";
import { z } from "zod";
import type { OidcConfig } from "@/lib/config/oidc";
import { defaultPrefixOf, userFromClaims } from "./claims";
import { type Identity, type Provider, PROVIDER_TIMEOUT_MS, type SignInFault } from "./provider";
import type { User } from "./user";

const discovery = z.object({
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
const claimSet = z.record(z.string(), z.unknown());
type Endpoints = z.output<typeof discovery>;

function call(url: string, request: RequestInit = {}): Promise<Response> {
  return fetch(url, { ...request, redirect: "error", signal: AbortSignal.timeout(PROVIDER_TIMEOUT_MS) });
}

/** A parser's own error would quote the answer, which can hold tokens. */
async function read<T>(schema: z.ZodType<T>, response: Response): Promise<T> {
  const parsed = schema.safeParse(await response.json().catch(() => null));
  if (response.ok && parsed.success) return parsed.data;
  throw new Error(`${response.url} answered ${response.status}, and not as OpenID Connect asks`);
}

/** Any OpenID Connect provider. Groups are read again with the refresh token, where it gives one. */
export class Oidc implements Provider {
  readonly flow: Provider["flow"];
  readonly issuer: string;
  readonly defaultPrefix: string;
  private readonly wellKnown: string;
  private endpoints: Endpoints | undefined;

  constructor(private readonly config: OidcConfig) {
    this.issuer = config.issuer;
    this.defaultPrefix = defaultPrefixOf(config);
    this.wellKnown = `${config.issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
    this.flow = {
      id: "oidc",
      name: config.name,
      type: "oauth",
      wellKnown: this.wellKnown,
      clientId: config.clientId,
      clientSecret: config.clientSecret,
      authorization: { params: { scope: config.scopes.join(" ") } },
      httpOptions: { timeout: PROVIDER_TIMEOUT_MS },
      idToken: true,
      checks: ["pkce", "state", "nonce"],
      profile: ({ sub = "" }) => ({ id: sub }),
    };
  }

  identify(profile: Profile, account: Account): Identity | SignInFault {
    const user = userFromClaims({ ...profile }, this.config);
    return typeof user === "string" ? user : { user, credential: account.refresh_token ?? null };
  }

  async recheck(before: User, credential: string, keep: (credential: string) => Promise<void>): Promise<User | null> {
    const endpoints = (this.endpoints ??= await read(discovery, await call(this.wellKnown)));
    const response = await this.refresh(endpoints, credential);
    if ([400, 401, 403].includes(response.status)) {
      await response.body?.cancel();
      return null;
    }
    const tokens = await read(granted, response);
    if (tokens.refresh_token) await keep(tokens.refresh_token);
    const claims = await this.claimsOf(endpoints, tokens);
    const user = userFromClaims(claims, this.config);
    if (typeof user === "string" || user.id !== before.id || user.username !== before.username) return null;
    return { ...before, groups: user.groups };
  }

  private refresh(endpoints: Endpoints, token: string): Promise<Response> {
    const { clientId, clientSecret } = this.config;
    const isBasic = endpoints.token_endpoint_auth_methods_supported.includes("client_secret_basic");
    const basic = btoa([clientId, clientSecret].map(encodeURIComponent).join(":"));
    return call(endpoints.token_endpoint, {
      method: "POST",
      headers: { accept: "application/json", ...(isBasic && { authorization: `Basic ${basic}` }) },
      body: new URLSearchParams({
        grant_type: "refresh_token",
        refresh_token: token,
        ...(!isBasic && { client_id: clientId, client_secret: clientSecret }),
      }),
    });
  }

  private async claimsOf(endpoints: Endpoints, tokens: z.output<typeof granted>): Promise<Record<string, unknown>> {
    async function userInfo(): Promise<Record<string, unknown>> {
      if (!endpoints.userinfo_endpoint) throw new Error("the provider renews neither ID tokens nor user information");
      const headers = { authorization: `Bearer ${tokens.access_token}` };
      return read(claimSet, await call(endpoints.userinfo_endpoint, { headers }));
    }
    if (tokens.id_token === undefined) return userInfo();
    // It came straight from the token endpoint, so the connection vouches for it in place of its signature.
    const claims = claimSet.parse(JSON.parse(Buffer.from(tokens.id_token.split(".")[1] ?? "", "base64url").toString()));
    const isOurs = claims.iss === endpoints.issuer && [claims.aud].flat().includes(this.config.clientId);
    if (!isOurs) throw new Error("the renewed ID token has another issuer or audience");
    // A renewed token may hold less than the first. Groups that are found nowhere count as none.
    const { usernameClaim, groupsClaim } = this.config;
    if (usernameClaim in claims && groupsClaim in claims) return claims;
    const more = await (usernameClaim in claims ? userInfo().catch(() => claims) : userInfo());
    return more.sub === claims.sub ? { ...more, ...claims } : claims;
  }
}
