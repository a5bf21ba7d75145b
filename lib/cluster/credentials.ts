import { existsSync, readFileSync } from "node:fs";
import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Cluster } from "@kubernetes/client-node/dist/config_types.js";
import { parse } from "yaml";
import { z } from "zod";
import { NodeAgent } from "@/lib/net/agents";
import { network } from "@/lib/net/network";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import { decodeText } from "@/lib/text";
import { CredentialPlugin, pluginSettings } from "./credential-plugin";

/** `files` is empty for the cluster that we run in. */
interface KubeconfigSource {
  files: string[];
  context: string | undefined;
}

interface Loaded {
  config: KubeConfig;
  server: string;
  tokenFile: string | undefined;
  exec: z.output<typeof pluginSettings> | undefined;
}

const tokenFiles = z.object({
  users: z.array(z.object({ name: z.string(), user: z.object({ tokenFile: z.string().optional() }).catch({}) })),
});

/** The files that kubectl would read. */
export function ownKubeconfigs(): string[] {
  const named = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  return (named.length > 0 ? named : [join(homedir(), ".kube", "config")]).filter((file) => existsSync(file));
}

/** The library drops a user's `tokenFile`, which is how a rotated token usually reaches a kubeconfig. */
function tokenFileOf(files: string[], userName: string | undefined): string | undefined {
  for (const file of files) {
    const users = tokenFiles.safeParse(parse(decodeText(readFileSync(file)))).data?.users ?? [];
    const user = users.find(({ name }) => name === userName)?.user;
    if (user) return user.tokenFile && resolve(dirname(file), user.tokenFile);
  }
  return undefined;
}

/** A YAML error quotes the file, credentials included. */
function causeOfUnreadable(error: unknown): string {
  const { mark } = error as { mark?: { line: number } };
  return mark ? `line ${mark.line + 1} is not valid YAML` : (messageOf(error).split("\n")[0] ?? "");
}

/** As in kubectl, the first file that has a name wins. The library's own merge throws on such twins. */
function merge(files: string[]): KubeConfig {
  const parts = files.map((file) => {
    const part = new KubeConfig();
    try {
      part.loadFromString(decodeText(readFileSync(file)), { onInvalidEntry: "filter" });
      part.makePathsAbsolute(dirname(file));
      for (const { exec } of part.users as { exec?: { command?: unknown } }[]) {
        // A bare name is looked up on PATH.
        if (typeof exec?.command !== "string" || basename(exec.command) === exec.command) continue;
        exec.command = resolve(dirname(file), exec.command);
      }
    } catch (error) {
      throw new Error(`can't read the kubeconfig ${file}: ${causeOfUnreadable(error)}`);
    }
    return part;
  });
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.clusters),
    users: parts.flatMap((part) => part.users),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: parts.find((part) => part.currentContext)?.currentContext,
  });
  return config;
}

function load({ files, context }: KubeconfigSource): Loaded {
  if (files.length === 0 && !process.env.KUBERNETES_SERVICE_HOST) {
    throw new Error("it has no `kubeconfig`, and Countersign is not running in a cluster");
  }
  const config = merge(files);
  if (files.length === 0) config.loadFromCluster();
  else if (context !== undefined) config.setCurrentContext(context);
  const server = config.getCurrentCluster()?.server;
  if (!server || !URL.canParse(server)) {
    const known = config.contexts.map(({ name }) => name).join(", ") || "none";
    throw new Error(`the kubeconfig has no usable context "${config.currentContext ?? ""}" (it has: ${known})`);
  }
  const proxyUrl = config.getCurrentCluster()?.proxyUrl;
  if (proxyUrl && !/^(https?|socks5h?):$/.test(URL.parse(proxyUrl)?.protocol ?? "")) {
    throw new Error("the kubeconfig's proxy-url is no http, https or socks5 address");
  }
  const user = config.getCurrentUser();
  const tokenFile = tokenFileOf(files, user?.name);
  // As in kubectl, a token beats a plugin.
  const exec = user?.exec && !user.token && !tokenFile ? pluginSettings.safeParse(user.exec) : undefined;
  if (exec?.error) throw new Error(`the kubeconfig's exec.${exec.error.issues[0]?.path.join(".")} is missing or wrong`);
  // The library would run it too.
  if (user) Object.assign(user, { exec: undefined });
  return { config, server, tokenFile, exec: exec?.data };
}

function pluginOf({ config, exec }: Loaded): CredentialPlugin | undefined {
  const { server, tlsServerName, skipTLSVerify, caData, caFile, proxyUrl } = config.getCurrentCluster() as Cluster;
  const ca = exec?.provideClusterInfo && caFile && existsSync(caFile) ? readFileSync(caFile, "base64") : caData;
  const cluster = {
    server,
    "tls-server-name": tlsServerName,
    "insecure-skip-tls-verify": skipTLSVerify,
    "certificate-authority-data": ca,
    "proxy-url": proxyUrl,
  };
  return exec && new CredentialPlugin(exec, cluster);
}

/** As in kubectl, a `proxy-url` beats the environment, and a kubeconfig's own CA is the only one that counts. */
function agentOf(server: string, proxyUrl: string | undefined, { agent, ca, cert }: RequestOptions): Agent {
  const { proxyFor, trust, certificates } = network();
  // A client certificate needs a context of its own, which would hold only Node's roots.
  const options = { keepAlive: true, ...(cert && !ca && { ca: certificates() }) };
  if (proxyUrl?.startsWith("socks")) return Object.assign(agent as Agent, { keepAlive: true });
  const routes = { trust, proxyFor: proxyUrl ? (): URL => new URL(proxyUrl) : proxyFor };
  return new NodeAgent(routes, { ...options, protocol: new URL(server).protocol });
}

/** How to reach one API server, and as whom. */
export class Credentials {
  private agent: { identity: string; agent: Agent } | undefined;

  private plugin: CredentialPlugin | undefined;

  private constructor(
    private readonly source: KubeconfigSource,
    private loaded: Loaded,
  ) {
    this.plugin = pluginOf(loaded);
  }

  static open(source: KubeconfigSource): Outcome<Credentials> {
    try {
      return done(new Credentials(source, load(source)));
    } catch (error) {
      return fail("invalid", messageOf(error));
    }
  }

  get context(): string {
    return this.loaded.config.currentContext;
  }

  get server(): string {
    return this.loaded.server;
  }

  /** Says which file that the kubeconfig names is missing, if any is. */
  missingFile(): string | null {
    const { config, tokenFile } = this.loaded;
    const user = config.getCurrentUser();
    const named = [config.getCurrentCluster()?.caFile, user?.certFile, user?.keyFile, tokenFile];
    const missing = this.source.files.length > 0 && named.find((file) => file && !existsSync(file));
    return missing ? `it names ${missing}, which does not exist` : null;
  }

  /** Reads the files again, and forgets what a credential plugin gave. */
  reload(): void {
    const before = this.loaded;
    this.loaded = load({ ...this.source, context: this.context });
    if (isDeepStrictEqual([before.exec, before.server], [this.loaded.exec, this.server])) this.plugin?.forget();
    else this.plugin = pluginOf(this.loaded);
  }

  async request(path: string): Promise<{ url: URL; options: RequestOptions }> {
    const { config, server, tokenFile } = this.loaded;
    const options: RequestOptions & { headers: Record<string, string> } = { headers: {} };
    await config.applyToHTTPSOptions(options);
    const given = await this.plugin?.credential();
    const token = tokenFile ? decodeText(readFileSync(tokenFile)) : given?.token;
    if (token) options.headers.Authorization = `Bearer ${token}`;
    if (given?.clientKeyData) Object.assign(options, { cert: given.clientCertificateData, key: given.clientKeyData });
    if (options.headers.Authorization) options.headers.Authorization = options.headers.Authorization.trim();

    // The library makes an agent for each call. Keeping one saves a TLS handshake on every access review.
    const proxyUrl = config.getCurrentCluster()?.proxyUrl;
    const identity = [server, proxyUrl, options.ca, options.cert, options.key].join("\n");
    if (this.agent?.identity !== identity) this.agent = { identity, agent: agentOf(server, proxyUrl, options) };
    return { url: new URL(server.replace(/\/$/, "") + path), options: { ...options, agent: this.agent.agent } };
  }
}
