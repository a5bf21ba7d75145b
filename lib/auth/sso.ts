import { parse } from "cookie";
import type { NextAuthOptions } from "next-auth";
import { getToken } from "next-auth/jwt";
import type { NextRequest } from "next/server";
import type { Logger } from "pino";
import type { AuthConfig } from "@/lib/config/schema";
import { userFromClaims } from "./claims";
import type { User } from "./user";

declare module "next-auth/jwt" {
  interface JWT {
    user?: User;
    /** next-auth renews its own expiry on use, and groups are read only at sign-in. */
    endsAt?: number;
  }
}

/** Sign-in through OIDC. The session is an encrypted cookie, so nothing about it is stored here. */
export class Sso {
  readonly kind = "sso";
  readonly options: NextAuthOptions;
  readonly providerName: string;
  private readonly cookieName: string;

  constructor(url: string, { oidc, sessionSecret, sessionHours }: AuthConfig, log: Logger) {
    const secure = url.startsWith("https:");
    // next-auth reads its address from here, and would otherwise believe X-Forwarded-Host.
    process.env.NEXTAUTH_URL = url;
    delete process.env.AUTH_TRUST_HOST;
    this.providerName = oidc.name;
    this.cookieName = `${secure ? "__Host-" : ""}countersign.session`;
    this.options = {
      secret: sessionSecret,
      session: { strategy: "jwt", maxAge: Math.ceil(sessionHours * 3600) },
      pages: { signIn: "/signin", error: "/signin" },
      cookies: {
        sessionToken: { name: this.cookieName, options: { httpOnly: true, sameSite: "lax", path: "/", secure } },
      },
      providers: [
        {
          id: "oidc",
          name: oidc.name,
          type: "oauth",
          wellKnown: `${oidc.issuer.replace(/\/$/, "")}/.well-known/openid-configuration`,
          clientId: oidc.clientId,
          clientSecret: oidc.clientSecret,
          authorization: { params: { scope: oidc.scopes.join(" ") } },
          httpOptions: { timeout: 10_000 },
          idToken: true,
          checks: ["pkce", "state", "nonce"],
          profile: (claims: { sub: string }) => ({ id: claims.sub }),
        },
      ],
      callbacks: {
        signIn: ({ profile }) => {
          const user = userFromClaims({ ...profile }, oidc);
          return typeof user === "string" ? `${url}/signin?error=${user}` : true;
        },
        jwt: ({ token, profile }) => {
          const user = profile && userFromClaims({ ...profile }, oidc);
          return typeof user === "object" ? { user, endsAt: Date.now() + sessionHours * 3_600_000 } : token;
        },
      },
      logger: {
        // next-auth's details can hold tokens.
        error: (code, details) => log.warn({ code, cause: details.message }, "sign-in failed"),
        warn: (code) => log.warn({ code }, "sign-in warning"),
        debug: () => undefined,
      },
    };
  }

  async userOf(cookieHeader: string): Promise<User | null> {
    const req = { cookies: parse(cookieHeader), headers: {} } as unknown as NextRequest;
    const token = await getToken({ req, secret: this.options.secret, cookieName: this.cookieName });
    return token?.user && (token.endsAt ?? 0) > Date.now() ? token.user : null;
  }
}
