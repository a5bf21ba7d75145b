import type { RepositoryConfig } from "@/lib/config/schema";
import { parseAddress } from "@/lib/git/address";
import { forgeError } from "./error";

export interface Location {
  apiUrl: string;
  /** `owner/name`, or a GitLab project's whole path. */
  project: string;
  /** The repository's own page. */
  webUrl: string;
}

/** The hosts that serve SSH on port 443. */
const SSH_ONLY_HOST = /^https:\/\/(?:alt)?ssh\.(github\.com|gitlab\.com)$/;

export function locate(config: Pick<RepositoryConfig, "url" | "forge" | "apiUrl">): Location {
  const address = parseAddress(config.url);
  if (address.kind === "local" || !address.path.includes("/")) {
    throw forgeError(`${config.url} names no host, owner and repository. Give its clone URL, or use \`forge: git\`.`);
  }
  const origin = address.origin.replace(SSH_ONLY_HOST, "https://$1");
  const givenApi = config.apiUrl?.replace(/\/+$/, "");
  const givenSite = givenApi?.match(/^(.*)\/api\/v\d$/)?.[1];

  // A host can be served below a path. Only GitLab nests projects, so only there must `apiUrl` tell where that ends.
  const parts = address.path.split("/");
  const sitePath = address.kind === "http" && givenSite ? new URL(givenSite).pathname.split("/").filter(Boolean) : [];
  const nested = sitePath.every((part, index) => parts[index] === part) ? sitePath.length : 0;
  const start = config.forge === "gitlab" ? nested : parts.length - 2;
  const project = parts.slice(start).join("/");
  const site = address.kind === "http" ? [origin, ...parts.slice(0, start)].join("/") : (givenSite ?? origin);
  return { apiUrl: givenApi ?? usualApi(config.forge, site), project, webUrl: `${site}/${project}` };
}

function usualApi(forge: RepositoryConfig["forge"], site: string): string {
  if (forge !== "github") return `${site}/api/${forge === "gitlab" ? "v4" : "v1"}`;
  const { hostname } = new URL(site);
  return hostname === "github.com" || hostname.endsWith(".ghe.com") ? `https://api.${hostname}` : `${site}/api/v3`;
}
