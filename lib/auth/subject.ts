import type { Subject } from "@/lib/cluster/reviews";
import type { ClusterConfig } from "@/lib/config/schema";
import type { User } from "./user";

const AUTHENTICATED = "system:authenticated";
const isReserved = (name: string): boolean => /^(system|kubeadm|eks):/.test(name);

/**
 * The user as this cluster's RBAC knows them, or null for the owner of our own credentials.
 * Names under `system:`, and those that installers bind, are the cluster's own: no identity provider and no other cluster may claim them.
 */
export function subjectOf(user: User, cluster: ClusterConfig): Subject | null {
  const { via } = user;
  if (via.kind === "local") return null;
  if (via.kind === "token" && via.cluster === cluster.name) return { user: user.username, groups: user.groups };

  const named = (prefix: string, name: string): string => {
    const prefixed = via.kind === "sso" ? prefix + name : name;
    return isReserved(prefixed) ? `${via.kind === "sso" ? "sso" : via.cluster}:${prefixed}` : prefixed;
  };
  const groups = user.groups.filter((group) => group !== AUTHENTICATED);
  return {
    user: named(cluster.usernamePrefix, user.username),
    groups: [...groups.map((group) => named(cluster.groupsPrefix, group)), AUTHENTICATED],
  };
}
