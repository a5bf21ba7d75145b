import type { RepositoryConfig } from "@/lib/config/schema";
import { parseAddress } from "@/lib/git/address";
import { locate } from "./location";

type Site = Pick<RepositoryConfig, "url" | "forge" | "apiUrl" | "reviewUrl">;

export interface PullRequestLink {
  /** What the host calls it, with its number: `Merge request !12`. */
  label: string;
  url: string | null;
}

const PUBLIC_HOSTS = new Map<string, Site["forge"]>([
  ["https://github.com", "github"],
  ["https://gitlab.com", "gitlab"],
  ["https://codeberg.org", "forgejo"],
]);

const PATHS = {
  github: { pull: "pull", file: "blob" },
  gitlab: { pull: "-/merge_requests", file: "-/blob" },
  gitea: { pull: "pulls", file: "src/commit" },
  forgejo: { pull: "pulls", file: "src/commit" },
};

const encodePath = (path: string): string =>
  path
    .replace(/\p{Surrogate}/gu, "\uFFFD")
    .split("/")
    .map(encodeURIComponent)
    .join("/");

/** Only the configuration, or a well-known host, tells what a repository's pages are called. */
function pagesOf(url: string, config: Site | null): { web: string; forge: keyof typeof PATHS } | null {
  try {
    const address = parseAddress(url);
    const known = address.kind === "local" ? undefined : PUBLIC_HOSTS.get(address.origin);
    const site = config && config.forge !== "git" ? config : known && { url, forge: known };
    return site && site.forge !== "git" ? { web: locate(site).webUrl, forge: site.forge } : null;
  } catch {
    // The address comes from a cluster, and may be none.
    return null;
  }
}

export function reviewPage(template: string, branches: { branch: string; base: string }): string {
  return template.replace(/\{(branch|base)\}/g, (_, key: "branch" | "base") => encodePath(branches[key]));
}

export function pullRequestLink(
  url: string,
  config: Site | null,
  { number, branch, base }: { number: number; branch: string | null; base: string | null },
): PullRequestLink {
  const pages = pagesOf(url, config);
  const label = pages?.forge === "gitlab" ? `Merge request !${number}` : `Pull request #${number}`;
  if (pages) return { label, url: `${pages.web}/${PATHS[pages.forge].pull}/${number}` };
  return { label, url: config?.reviewUrl && branch && base ? reviewPage(config.reviewUrl, { branch, base }) : null };
}

export function lineLink(
  url: string,
  config: Site | null,
  at: { commit: string; path: string; line: number },
): string | null {
  const pages = pagesOf(url, config);
  return pages && `${pages.web}/${PATHS[pages.forge].file}/${at.commit}/${encodePath(at.path)}#L${at.line}`;
}
