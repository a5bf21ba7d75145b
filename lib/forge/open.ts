import type { RepositoryConfig } from "@/lib/config/schema";
import type { HostCommitter } from "@/lib/git/host-commit";
import type { Repository } from "@/lib/git/types";
import type { TokenSource } from "./api";
import { forgeError } from "./error";
import { gitea } from "./gitea";
import { gitHub, repositoryApi } from "./github";
import { appTokens } from "./github-app";
import { appCommitter } from "./github-commits";
import { gitLab } from "./gitlab";
import { hostedForge } from "./hosted";
import { locate } from "./location";
import { plainGit } from "./plain";
import type { Forge } from "./types";

/**
 * The forge remembers rate limits and how long checks have been green, so keep one for each repository. They must stay
 * green for `checksSettleSeconds`, with no new one showing up, before we merge.
 */
export function openForge(config: RepositoryConfig, repository: Repository): Forge {
  if (config.forge === "git") return plainGit(repository, config.reviewUrl);
  const [location, tokens] = [locate(config), tokensOf(config)];
  if (config.forge === "github") return hostedForge(gitHub(location, tokens, config), config);
  if (config.forge === "gitlab") return hostedForge(gitLab(location, tokens), config);
  return hostedForge(gitea(config.forge === "gitea" ? "Gitea" : "Forgejo", location, tokens), config);
}

/** Set where the host makes our commits: for a GitHub App, unless it was given a key to sign with. */
export function hostCommitter(config: RepositoryConfig): HostCommitter | undefined {
  if (!config.app || config.signingKey !== undefined) return undefined;
  return appCommitter(repositoryApi(locate(config), tokensOf(config)));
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
