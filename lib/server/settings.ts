import type { Logger } from "pino";
import type { RemotesOptions } from "@/lib/approval/remotes";
import type { SignIn } from "@/lib/auth/gate";
import { Sso } from "@/lib/auth/sso";
import { Credentials } from "@/lib/cluster/credentials";
import type { ClusterSetup } from "@/lib/cluster/fleet";
import type { Config } from "@/lib/config/schema";
import { done, fail, type Outcome } from "@/lib/outcome";

/** What the services are made from, whether it comes from a configuration file or from the user's own machine. */
export interface Settings extends Pick<Config, "url" | "notice" | "repositories" | "git" | "approvals" | "plans"> {
  clusters: ClusterSetup[];
  signIn: SignIn;
  tokenCluster: string | undefined;
  ownRepository: RemotesOptions["own"];
}

export function configuredSettings(config: Config, log: Logger): Outcome<Settings> {
  const clusters: ClusterSetup[] = [];
  for (const cluster of config.clusters) {
    const { kubeconfig, context } = cluster;
    const credentials = Credentials.open({ files: kubeconfig === undefined ? [] : [kubeconfig], context });
    if (!credentials.ok) return fail("invalid", `Cluster ${cluster.name}: ${credentials.problem.detail}.`);
    clusters.push({ config: cluster, credentials: credentials.value });
  }
  const { url, notice, repositories, git, approvals, plans, auth } = config;
  return done({
    ...{ url, notice, repositories, git, approvals, plans, clusters },
    signIn: new Sso(url, auth, log),
    tokenCluster: auth.tokenCluster,
    ownRepository: null,
  });
}
