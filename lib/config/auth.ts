import { z } from "zod";

export type SecretSchema = z.ZodType<string, unknown>;

const webUrl = z.url({ protocol: /^https?$/ });
const text = z.string().min(1);

export interface OidcConfig {
  name: string;
  issuer: string;
  clientId: string;
  clientSecret: string;
  scopes: string[];
  usernameClaim: string;
  groupsClaim: string;
}

export interface GitHubConfig {
  url: string;
  apiUrl?: string | undefined;
  clientId: string;
  clientSecret: string;
  /** Only their members can sign in, and only their teams count. */
  organizations: string[];
}

export interface AuthConfig {
  sessionSecret: string;
  sessionHours: number;
  /** How often the provider is asked again for the groups of someone who is signed in. */
  recheckSeconds: number;
  /** The one cluster that checks API callers' bearer tokens. Without it, they are refused. */
  tokenCluster?: string | undefined;
  oidc?: OidcConfig | undefined;
  github?: GitHubConfig | undefined;
}

export function authSchema(secret: SecretSchema): z.ZodType<AuthConfig> {
  const oidc = z.strictObject({
    name: text.default("SSO"),
    issuer: webUrl,
    clientId: text,
    clientSecret: secret,
    scopes: z.array(text).default(["openid", "email", "profile", "groups"]),
    usernameClaim: text.default("email"),
    groupsClaim: text.default("groups"),
  });
  const github = z.strictObject({
    url: webUrl.default("https://github.com"),
    apiUrl: webUrl.optional(),
    clientId: text,
    clientSecret: secret,
    organizations: z
      .array(z.string().regex(/^[\w-]+$/, "give the organization's name as it is in its address"))
      .min(1, "name at least one, or anyone with a GitHub account could sign in"),
  });
  return z
    .strictObject({
      sessionSecret: secret.refine((value) => value.length >= 32, "use at least 32 characters"),
      sessionHours: z.number().positive().max(8760).default(8),
      recheckSeconds: z.number().min(1).max(3600).default(20),
      tokenCluster: text.optional(),
      oidc: oidc.optional(),
      github: github.optional(),
    })
    .refine((auth) => auth.oidc ?? auth.github, "give `oidc` or `github`, so that people can sign in")
    .refine((auth) => !(auth.oidc && auth.github), {
      path: ["github"],
      message: "give `oidc` or `github`, not both: one person would have two names, and two votes",
    });
}
