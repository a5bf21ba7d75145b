import type { RepositoryConfig } from "@/lib/config/schema";
import type { Repository } from "@/lib/git/types";
import type { TokenSource } from "./api";
import { forgeError } from "./error";
import { gitea } from "./gitea";
import { gitHub } from "./github";
import { appTokens } from "./github-app";
import { gitLab } from "./gitlab";
import { hostedForge } from "./hosted";
import { locate } from "./location";
import { plainGit } from "./plain";
import type { Forge } from "./types";

export interface ForgeTiming {
  /** How long checks must stay green, with no new one showing up, before we merge. */
  settleMs?: number;
  /** For each request. */
  timeoutMs?: number;
}

/** The forge remembers rate limits and how long checks have been green, so keep one for each repository. */
export function openForge(config: RepositoryConfig, repository: Repository, timing: ForgeTiming = {}): Forge {
  const { settleMs = 60_000, timeoutMs = 30_000 } = timing;
  switch (config.forge) {
    case "git":
      return plainGit(repository, config.reviewUrl);
    case "github":
      return hostedForge(gitHub(locate(config), tokensOf(config), timeoutMs), settleMs);
    case "gitlab":
      return hostedForge(gitLab(locate(config), tokensOf(config), timeoutMs), settleMs);
    case "gitea":
      return hostedForge(gitea("Gitea", locate(config), tokensOf(config), timeoutMs), settleMs);
    case "forgejo":
      return hostedForge(gitea("Forgejo", locate(config), tokensOf(config), timeoutMs), settleMs);
  }
}

/** The password for Git over HTTPS, if the repository has one. */
export function gitToken(config: RepositoryConfig): () => Promise<string | null> {
  return async () => (config.app || config.token !== undefined ? tokensOf(config).current() : null);
}

/** Git and the API share an App's token, so that renewing it serves both. */
const installations = new WeakMap<RepositoryConfig, TokenSource>();

export function tokensOf(config: RepositoryConfig): TokenSource {
  const { app, token } = config;
  if (app) {
    const tokens = installations.get(config) ?? appTokens(app, locate(config));
    installations.set(config, tokens);
    return tokens;
  }
  if (token === undefined) throw forgeError(`${config.url} has no token. Give it one, or use \`forge: git\`.`);
  return { current: () => Promise.resolve(token) };
}
