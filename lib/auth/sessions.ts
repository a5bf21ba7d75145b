import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { upTo } from "@/lib/cached";
import { decode, encode } from "next-auth/jwt";
import type { Logger } from "pino";
import type { AuthConfig } from "@/lib/config/auth";
import { messageOf } from "@/lib/outcome";
import type { Locks } from "@/lib/replicas/locks";
import { recordOf } from "@/lib/db/database";
import type { Database } from "@/lib/db/tables";
import { sha256 } from "@/lib/sha256";
import { FRESH_GROUPS_MS } from "./fresh-groups";
import type { Identity, Provider } from "./provider";
import type { User } from "@/lib/user";

interface Session {
  issuer: string;
  user: User;
  /** Encrypted under the cookie's secret, so that the database alone gives no token away. */
  credential: string | null;
  /** When the provider last vouched for the user. */
  checkedAt: number;
}

/** For this long past a due check a session goes on while the provider can't be asked. */
export const GRACE_MS = 10 * 60_000;

/** A renewed token that is not stored is lost, so this outlasts a restart of the database. */
const KEEP_RETRIES = { times: 120, everyMs: 250 };

/** A session that gives no rights for now, since the provider has not vouched for it for too long. */
export type Paused = "paused";

/** With no credential, only the session's end shuts out a person whom the provider has removed. */
export function sessionSeconds({ sessionHours }: Pick<AuthConfig, "sessionHours">, hasCredential = true): number {
  return Math.ceil((sessionHours ?? (hasCredential ? 8 : 1)) * 3600);
}

function userIn({ user, credential, checkedAt }: Session): User {
  if (Date.now() - checkedAt <= FRESH_GROUPS_MS) return user;
  return { ...user, staleGroups: credential ? "provider" : "sign-in" };
}

async function persistently(write: () => Promise<void>): Promise<void> {
  for (let left = KEEP_RETRIES.times; left > 0; left--) {
    try {
      return await write();
    } catch {
      await sleep(KEEP_RETRIES.everyMs);
    }
  }
  return write();
}

/** Who is signed in. A session ends at its time, at sign-out, and when the provider no longer vouches for its user. */
export class Sessions {
  private readonly everyMs: number;
  private readonly checks = new Map<string, Promise<void>>();
  private readonly failedAt = new LRUCache<string, number>(upTo(10_000));

  constructor(
    private readonly db: Database,
    private readonly provider: Pick<Provider, "issuer" | "recheck">,
    private readonly config: Pick<AuthConfig, "sessionHours" | "recheckSeconds">,
    private readonly log: Logger,
    private readonly locks: Pick<Locks, "take">,
    /** Told a user's groups at sign-in, and whenever they have lost one. */
    private readonly groupsRead: (user: User) => Promise<void>,
  ) {
    // A request waits for its check from twice this on, so no setting lets groups go stale.
    this.everyMs = Math.min(config.recheckSeconds * 1000, FRESH_GROUPS_MS / 2);
  }

  /** Gives the secret for the cookie. */
  async start(identity: Identity): Promise<string> {
    const secret = randomBytes(32).toString("base64url");
    const ends_at = new Date(
      Date.now() + sessionSeconds(this.config, identity.credential !== null) * 1000,
    ).toISOString();
    const data = await this.dataOf(secret, identity, Date.now());
    await this.db.deleteFrom("sessions").where("ends_at", "<=", new Date().toISOString()).execute();
    await this.db
      .insertInto("sessions")
      .values({ id: sha256(secret), ends_at, data })
      .execute();
    await this.groupsRead(identity.user);
    return secret;
  }

  async end(secret: string): Promise<void> {
    await this.db.deleteFrom("sessions").where("id", "=", sha256(secret)).execute();
  }

  async userOf(secret: string): Promise<User | Paused | null> {
    const { everyMs } = this;
    let session = await this.read(secret);
    if (!session?.credential) return session && userIn(session);

    const age = Date.now() - session.checkedAt;
    // A failure is over once any replica has had an answer since.
    const lastFailure = this.failedAt.get(sha256(secret)) ?? 0;
    const failedAt = lastFailure > session.checkedAt ? lastFailure : undefined;
    if (age >= everyMs && Date.now() - (failedAt ?? 0) >= everyMs) {
      const check = this.checkOnce(secret);
      // Someone who is active is checked on the side, and so is anyone while the provider is known to be down.
      if (age >= 2 * everyMs && (failedAt === undefined || age > everyMs + GRACE_MS)) {
        await check;
        session = await this.read(secret);
      }
    }
    return session && (Date.now() - session.checkedAt <= everyMs + GRACE_MS ? userIn(session) : "paused");
  }

  /** Waits for the checks under way, whose renewed tokens must be stored before the database is closed. */
  async stop(): Promise<void> {
    await Promise.all(this.checks.values());
  }

  private async read(secret: string): Promise<Session | null> {
    const row = await this.db
      .selectFrom("sessions")
      .select("data")
      .where("id", "=", sha256(secret))
      .where("ends_at", ">", new Date().toISOString())
      .executeTakeFirst();
    const session = row && recordOf<Session>(row);
    return session?.issuer === this.provider.issuer ? session : null;
  }

  private async dataOf(secret: string, { user, credential }: Identity, checkedAt: number): Promise<string> {
    const maxAge = sessionSeconds(this.config);
    const sealed = credential && (await encode({ secret, maxAge, token: { credential } }));
    return JSON.stringify({ issuer: this.provider.issuer, user, credential: sealed, checkedAt } satisfies Session);
  }

  /** A refresh token may be good for one use only, and a second use, here or in another replica, would end the session. */
  private checkOnce(secret: string): Promise<void> {
    const id = sha256(secret);
    const check =
      this.checks.get(id) ??
      this.locks
        .take(`session ${id}`, () => this.check(secret))
        .then(() => void this.failedAt.delete(id))
        .catch((error: unknown) => {
          this.failedAt.set(id, Date.now());
          this.log.warn({ cause: messageOf(error) }, "the identity provider could not be asked about a session");
        })
        .finally(() => this.checks.delete(id));
    this.checks.set(id, check);
    return check;
  }

  private async check(secret: string): Promise<void> {
    const askedAt = Date.now();
    const session = await this.read(secret);
    if (!session?.credential || askedAt - session.checkedAt < this.everyMs) return;
    const opened = await decode({ secret, token: session.credential });
    let credential = String(opened?.credential);
    const save = async (user: User, checkedAt: number): Promise<void> => {
      const data = await this.dataOf(secret, { user, credential }, checkedAt);
      await this.db.updateTable("sessions").set({ data }).where("id", "=", sha256(secret)).execute();
    };
    const user = await this.provider.recheck(session.user, credential, (renewed) => {
      credential = renewed;
      return persistently(() => save(session.user, session.checkedAt));
    });
    if (user && session.user.groups.some((group) => !user.groups.includes(group))) {
      await this.groupsRead(user);
    }
    if (user) return save(user, askedAt);
    this.log.info({ username: session.user.username }, "the identity provider ended a session");
    await this.end(secret);
  }
}
