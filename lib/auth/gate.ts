import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Cluster } from "@/lib/cluster/cluster";
import { reviewToken } from "@/lib/cluster/reviews";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import type { LocalSignIn } from "./local-sign-in";
import type { Sso } from "./sso";
import type { User } from "./user";

export type SignIn = Sso | LocalSignIn;
export type RequestHeaders = Pick<Headers, "get">;

const TOKEN_FRESH_MS = 30_000;

/** Who sent a request, and whether it came from our own pages. */
export class Gate {
  private readonly tokens = new LRUCache<string, User>({ max: 1000, ttl: TOKEN_FRESH_MS });

  constructor(
    readonly signIn: SignIn,
    private readonly origin: string,
    private readonly tokenCluster: Cluster | undefined,
  ) {}

  async admit(method: string, headers: RequestHeaders): Promise<Outcome<User>> {
    const token = /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
    const user = token === undefined ? await this.bySession(headers) : await this.byToken(token);
    if (!user.ok || method === "GET" || method === "HEAD") return user;

    const site = headers.get("sec-fetch-site") ?? "same-origin";
    if ((headers.get("origin") ?? this.origin) !== this.origin || site !== "same-origin") {
      return fail("forbidden", `This request came from another site. Open Countersign at ${this.origin}.`);
    }
    // Another site's form can send neither a token nor JSON, which covers browsers that name no origin.
    if (token === undefined && !/^application\/json\s*(;|$)/i.test(headers.get("content-type") ?? "")) {
      return fail("forbidden", "Send this request with `Content-Type: application/json`.");
    }
    return user;
  }

  private async bySession(headers: RequestHeaders): Promise<Outcome<User>> {
    const user = await this.signIn.userOf(headers.get("cookie") ?? "");
    return user ? done(user) : fail("unauthenticated", "Sign in, or send a Kubernetes bearer token.");
  }

  private async byToken(token: string): Promise<Outcome<User>> {
    if (!this.tokenCluster) {
      return fail(
        "unauthenticated",
        "Bearer tokens are off. Name the cluster that checks them in `auth.tokenCluster`.",
      );
    }
    const cluster = this.tokenCluster.config.name;
    const key = createHash("sha256").update(token).digest("base64");
    const known = this.tokens.get(key);
    if (known) return done(known);
    try {
      const subject = await reviewToken(this.tokenCluster.client, token);
      if (!subject) return fail("unauthenticated", `Cluster ${cluster} doesn't accept this token.`);
      const { user: username, groups } = subject;
      const email = /^[^\s@:]+@[^\s@]+$/.test(username) ? username : null;
      const user: User = { username, groups, name: username, email, via: { kind: "token", cluster } };
      this.tokens.set(key, user);
      return done(user);
    } catch (error) {
      return fail("unavailable", `Cluster ${cluster} could not check the token: ${messageOf(error)}`);
    }
  }
}
