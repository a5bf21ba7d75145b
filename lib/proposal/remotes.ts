import { join } from "node:path";
import type { RepositoryConfig } from "@/lib/config/schema";
import { gitToken, hostCommitter, openForge } from "@/lib/forge/open";
import type { Forge } from "@/lib/forge/types";
import { openRepository } from "@/lib/git/repository";
import type { Identity, Repository } from "@/lib/git/types";
import { repositoryKey } from "@/lib/manifest/repo-url";
import { done, fail, type Failure, messageOf, type Outcome } from "@/lib/outcome";
import type { Locks } from "@/lib/replicas/locks";
import { sha256 } from "@/lib/sha256";
import { countingErrors } from "@/lib/tally";
import { remembering } from "./cached-repository";

/** Proof that the caller holds a repository's lock. Only `Remote.lock` can make one. */
class HeldRemote {
  declare private readonly isHeld: true;
  constructor(readonly remote: Remote) {}
}
export type RemoteLock = HeldRemote;

/** One repository that we may use. */
export class Remote {
  private fetchedAt = Number.MIN_SAFE_INTEGER;
  private mayBeBehind = false;

  constructor(
    readonly config: RepositoryConfig,
    readonly git: Repository,
    readonly forge: Forge,
    private readonly locks: Locks,
  ) {}

  get urls(): string[] {
    return [this.config.url, ...this.config.aliases];
  }

  /** Runs one step at a time, among all replicas: each reads a record, talks to Git, and writes the record back. */
  lock<T>(step: (lock: RemoteLock) => Promise<T>): Promise<T> {
    return this.locks.take(`repository ${repositoryKey(this.config.url)}`, ({ wasElsewhere }) => {
      this.mayBeBehind ||= wasElsewhere;
      return step(new HeldRemote(this));
    });
  }

  /** Fetches what another replica may have pushed. To a mirror that lacks it, a new branch looks removed. */
  async catchUp(_: RemoteLock): Promise<void> {
    if (this.mayBeBehind) await this.fetch();
    this.mayBeBehind = false;
  }

  /** Does nothing if the mirror is younger than `maxAgeMs`. */
  async fetch(maxAgeMs = 0): Promise<void> {
    const startedAt = performance.now();
    if (startedAt - this.fetchedAt < maxAgeMs) return;
    await this.git.fetch();
    this.fetchedAt = startedAt;
  }

  /** Of the default branch, if none is named. */
  async tipOf(branch: string | null, maxAgeMs: number): Promise<Outcome<{ base: string; commit: string }>> {
    await this.fetch(maxAgeMs);
    const base = branch ?? (await this.git.defaultBranch());
    const commit = base === null ? null : await this.git.head(base);
    if (base !== null && commit !== null) return done({ base, commit });
    return fail("refused", `${this.config.url} has no branch ${base ?? "at all"}.`, { reason: "branch-missing" });
  }
}

export interface RemotesOptions {
  allowed: RepositoryConfig[];
  /** In local mode there is no allow-list: this gives the settings for whatever repository a cluster names. */
  own: ((url: string) => RepositoryConfig | null) | null;
  directory: string;
  committer: Identity;
  locks: Locks;
}

/** What a failed call to Git or a forge becomes. Anything else is our own fault, and is thrown on. */
export function remoteFailure(error: unknown): Failure {
  const code = error instanceof Error && "code" in error ? error.code : null;
  if (code === "git" || code === "forge") return fail("unavailable", messageOf(error), { reason: code });
  throw error;
}

/** The allow-list. Whoever can write a label must not be able to steer our credentials. */
export class Remotes {
  private readonly byKey = new Map<string, Remote>();

  constructor(private readonly options: RemotesOptions) {
    for (const config of options.allowed) this.add(config);
  }

  get all(): Remote[] {
    return [...new Set(this.byKey.values())];
  }

  get isLocal(): boolean {
    return this.options.own !== null;
  }

  /** Unlike `find`, it opens none in local mode. */
  known(url: string): Remote | undefined {
    return this.byKey.get(repositoryKey(url));
  }

  find(url: string): Outcome<Remote> {
    const known = this.known(url);
    if (known) return done(known);
    const own = this.options.own?.(url);
    if (own) return done(this.add(own));
    return fail("refused", `${url} is not among Countersign's repositories. Add it to the configuration.`, {
      reason: "repository-not-allowed",
      snippet: {
        file: "Countersign's configuration",
        lines: `repositories:\n  - url: ${JSON.stringify(url)}\n    forge: github # or gitlab, gitea, git\n    token: { env: GIT_TOKEN }`,
      },
    });
  }

  /** Records name a repository by the address that it had then, which may be an alias by now. */
  is(url: string, remote: Remote): boolean {
    return this.known(url) === remote;
  }

  private add(config: RepositoryConfig): Remote {
    const { directory, committer, own, locks } = this.options;
    const folder = sha256(config.url).slice(0, 16);
    const mirror = openRepository({
      config,
      committer,
      directory: join(directory, folder),
      token: gitToken(config),
      onHost: hostCommitter(config),
      ambient: own !== null,
    });
    const git = remembering(countingErrors("git", config.url, mirror));
    const forge = openForge(config, git);
    const remote = new Remote(config, git, countingErrors("forge", config.url, forge), locks);
    for (const url of remote.urls) this.byKey.set(repositoryKey(url), remote);
    return remote;
  }
}
