import { generateKeyPairSync, type KeyPairKeyObjectResult, randomUUID, sign } from "node:crypto";
import type { IncomingMessage, RequestListener } from "node:http";
import { text } from "node:stream/consumers";

let keys: KeyPairKeyObjectResult | undefined;

const encoded = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");

/** An OpenID provider that can answer as the hosted ones are documented to, and can fail. A refresh token works once. */
export class IdentityProvider {
  url = "";
  idToken: object = { email: "approver@example.com", groups: ["ops"] };
  /** Laid over `idToken` at a refresh. With null, a refresh gives no ID token. */
  renewed: object | null = {};
  userInfo: object = {};
  /** What Microsoft Graph says, or the status with which it refuses. */
  graph: string[] | number = 403;
  /** Answers in its place to the paths that fit. */
  failure: { paths: RegExp; status: number; body?: object } | null = null;
  readonly asked: string[] = [];
  private scope = "";
  private readonly keys = (keys ??= generateKeyPairSync("rsa", { modulusLength: 2048 }));
  private readonly refreshTokens = new Set<string>();

  readonly handle: RequestListener = async (request, response) => {
    const { pathname } = new URL(request.url!, this.url);
    const form = new URLSearchParams(await text(request));
    this.asked.push(form.get("grant_type") ?? pathname);
    const { failure } = this;
    const [status, body] = failure?.paths.test(pathname) ? [failure.status, failure.body] : this.answer(request, form);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  };

  /** Where the browser is sent once the person has signed in at `authorization`. */
  sendBack(authorization: URL): URL {
    const { redirect_uri, state, nonce, client_id, scope } = Object.fromEntries(authorization.searchParams);
    this.scope = scope!;
    return new URL(`${redirect_uri}?${new URLSearchParams({ state: state!, code: `${nonce} ${client_id}` })}`);
  }

  private answer({ url: path, headers }: IncomingMessage, form: URLSearchParams): [number, object?] {
    const { url } = this;
    if (path === "/keys") return [200, { keys: [this.keys.publicKey.export({ format: "jwk" })] }];
    if (path === "/token") return this.grant(form);
    if (path === "/.well-known/openid-configuration") {
      const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token` };
      return [200, { issuer: url, ...endpoints, jwks_uri: `${url}/keys`, userinfo_endpoint: `${url}/me` }];
    }
    if (headers.authorization !== "Bearer ACCESS") return [401];
    if (path === "/me") return [200, { sub: "1", ...this.userInfo }];
    if (path !== "/v1.0/me/getMemberGroups") return [404];
    return typeof this.graph === "number" ? [this.graph] : [200, { value: this.graph }];
  }

  private grant(form: URLSearchParams): [number, object] {
    const spent = form.get("refresh_token");
    if (spent && !this.refreshTokens.delete(spent)) return [400, { error: "invalid_grant" }];
    if (spent && this.scope.includes("api://") && !form.has("scope")) return [400, { error: "invalid_request" }];
    const [nonce, aud] = (spent ?? form.get("code")!).split(" ");
    const now = Math.floor(Date.now() / 1000);
    const claims = {
      iss: this.url,
      sub: "1",
      aud,
      iat: now,
      exp: now + 600,
      ...(!spent && { nonce }),
      ...this.idToken,
      ...(spent && this.renewed),
    };
    const signed = `${encoded({ alg: "RS256" })}.${encoded(claims)}`;
    const id_token = `${signed}.${sign("sha256", Buffer.from(signed), this.keys.privateKey).toString("base64url")}`;
    const refresh_token = `${randomUUID()} ${aud}`;
    this.refreshTokens.add(refresh_token);
    const hasIdToken = !spent || this.renewed !== null;
    return [200, { token_type: "Bearer", access_token: "ACCESS", refresh_token, ...(hasIdToken && { id_token }) }];
  }
}
