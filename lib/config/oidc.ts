import { z } from "zod";
import { faultsInto, type SecretSchema, text, webUrl } from "./parts";

export interface OidcConfig {
  name: string;
  issuer: string;
  clientId: string;
  clientSecret: string;
  scopes: string[];
  usernameClaim: string;
  groupsClaim: string;
  requiredClaims?: Record<string, string | string[]> | undefined;
  authorizationParams?: Record<string, string> | undefined;
  graphUrl?: string | undefined;
}

/** The flow's safety rests on these. */
const OWN_PARAMS = /^(client_id|redirect_uri|response_(type|mode)|scope|state|nonce|code_challenge(_method)?)$/;

/** Scopes that a provider answers with an error page of its own, by the issuer's host. */
const UNKNOWN_SCOPES: Record<string, { unknown: string[]; fitting: string }> = {
  "accounts.google.com": { unknown: ["groups", "offline_access"], fitting: "[openid, email, profile]" },
  "login.microsoftonline.com": { unknown: ["groups"], fitting: "[openid, email, profile, offline_access]" },
};

function checkOidc({ issuer, scopes, authorizationParams = {} }: OidcConfig, context: z.RefinementCtx): void {
  const fault = faultsInto(context);
  const { hostname, pathname } = new URL(issuer);
  if (pathname.includes("/.well-known/")) fault(["issuer"], "give the issuer itself, without /.well-known/…");
  if (hostname === "login.microsoftonline.com" && /^\/(common|organizations|consumers)\b/.test(pathname)) {
    fault(["issuer"], "name your own tenant: https://login.microsoftonline.com/TENANT_ID/v2.0");
  }
  if (!scopes.includes("openid")) fault(["scopes"], "add openid, or the provider gives no ID token");
  const known = UNKNOWN_SCOPES[hostname];
  const unknown = scopes.find((scope) => known?.unknown.includes(scope));
  if (unknown) fault(["scopes"], `${hostname} has no scope "${unknown}": set scopes to ${known?.fitting}`);
  for (const name of Object.keys(authorizationParams).filter((one) => OWN_PARAMS.test(one))) {
    fault(["authorizationParams", name], "Countersign sets this parameter itself");
  }
}

export function oidcSchema(secret: SecretSchema): z.ZodType<OidcConfig> {
  return z
    .strictObject({
      name: text.default("SSO").describe("The word on the sign-in button."),
      issuer: webUrl.describe("The provider's issuer, below which /.well-known/openid-configuration is served."),
      clientId: text.describe("The client's id at the provider."),
      clientSecret: secret.describe("A secret: the client's secret."),
      scopes: z.array(text).default(["openid", "email", "profile", "groups"]).describe("The scopes to ask for."),
      usernameClaim: text.default("email").describe("The claim that names a person in RBAC."),
      groupsClaim: text.default("groups").describe("The claim that lists a person's groups."),
      requiredClaims: z
        .record(text, z.union([text, z.array(text).min(1)], "give text, or a list of texts of which one must fit"))
        .optional()
        .describe("By claim, the value that it must have for a person to sign in, or a list of values."),
      authorizationParams: z
        .record(text, z.string())
        .optional()
        .describe("More parameters for the provider's sign-in page, such as Google's access_type."),
      graphUrl: webUrl
        .optional()
        .describe("For Entra ID: Microsoft Graph's origin, to ask for the groups that don't fit into a token."),
    })
    .superRefine(checkOidc);
}
