import { parse } from "cookie";
import { LRUCache } from "lru-cache";
import type { NextAuthOptions } from "next-auth";
import { decode } from "next-auth/jwt";
import type { Logger } from "pino";
import type { AuthConfig } from "@/lib/config/auth";
import { causeOf } from "@/lib/net/fetch";
import type { Locks } from "@/lib/replicas/locks";
import type { Database } from "@/lib/db/tables";
import { GitHub } from "./github";
import { Oidc } from "./oidc";
import type { Provider } from "./provider";
import { type Paused, Sessions, sessionSeconds } from "./sessions";
import type { User } from "@/lib/user";

declare module "next-auth/jwt" {
  interface JWT {
    session?: string;
  }
}

export function providerOf({ oidc, github }: AuthConfig): Provider {
  if (oidc) return new Oidc(oidc);
  if (github) return new GitHub(github);
  throw new Error("The configuration names no identity provider.");
}

/** next-auth's other details can hold tokens. */
function causeIn(details: object): string {
  const { error = details, error_description = "" } = details as { error?: unknown; error_description?: string };
  return `${causeOf(error)} ${error_description}`.trim().slice(0, 1000);
}

/** Sign-in through an identity provider. next-auth runs the flow, and its cookie only names a session of ours. */
export class Sso {
  readonly kind = "sso";
  readonly options: NextAuthOptions;
  readonly provider: Provider;
  private readonly sessions: Sessions;
  private readonly cookieName: string;
  private hasWarned = false;
  /** By cookie, since decrypting one is most of a cheap request. Whether its session lasts is asked each time. */
  private readonly opened = new LRUCache<string, string>({ max: 1000, ttl: 60_000 });

  constructor(
    url: string,
    private readonly config: AuthConfig,
    database: Database,
    private readonly log: Logger,
    locks: Pick<Locks, "take">,
    groupsRead: (user: User) => Promise<void>,
  ) {
    const secure = url.startsWith("https:");
    // next-auth reads its address from here, and would otherwise believe X-Forwarded-Host.
    process.env.NEXTAUTH_URL = url;
    delete process.env.AUTH_TRUST_HOST;
    this.provider = providerOf(config);
    this.sessions = new Sessions(database, this.provider, config, log, locks, groupsRead);
    this.cookieName = `${secure ? "__Host-" : ""}countersign.session`;
    this.options = {
      secret: config.sessionSecret,
      session: { strategy: "jwt", maxAge: sessionSeconds(config) },
      pages: { signIn: "/signin", error: "/signin" },
      cookies: {
        sessionToken: { name: this.cookieName, options: { httpOnly: true, sameSite: "lax", path: "/", secure } },
      },
      providers: [this.provider.flow],
      callbacks: {
        signIn: ({ profile, account }) => {
          const identity = profile && account && this.provider.identify(profile, account);
          return typeof identity === "string" ? `${url}/signin?error=${identity}` : Boolean(identity);
        },
        jwt: async ({ token, profile, account }) => {
          const identity = profile && account && this.provider.identify(profile, account);
          if (!identity || typeof identity === "string") return token;
          const tried = (await this.provider.tryCredential?.(identity)) ?? identity;
          if (tried.credential === null) this.warnOfLastingGroups();
          return { session: await this.sessions.start(tried) };
        },
      },
      events: { signOut: ({ token }) => this.sessions.end(token.session ?? "") },
      logger: {
        error: (code, details) => log.warn({ code, cause: causeIn(details) }, "sign-in failed"),
        warn: (code) => log.warn({ code }, "sign-in warning"),
        debug: () => undefined,
      },
    };
  }

  async userOf(cookieHeader: string): Promise<User | Paused | null> {
    const token = parse(cookieHeader)[this.cookieName] ?? "";
    const session =
      this.opened.get(token) ?? (await decode({ token, secret: this.config.sessionSecret }).catch(() => null))?.session;
    if (!session) return null;
    this.opened.set(token, session, { noUpdateTTL: true });
    return this.sessions.userOf(session);
  }

  stop(): Promise<void> {
    return this.sessions.stop();
  }

  private warnOfLastingGroups(): void {
    if (this.hasWarned) return;
    this.hasWarned = true;
    this.log.info(
      "The identity provider gave no refresh token that renews the groups, so people must sign in again before they approve, and sessions last an hour unless sessionHours is set. Most give one for the scope offline_access.",
    );
  }
}
