export interface User {
  /** As the identity provider or the cluster names them, with no prefix of ours. */
  username: string;
  groups: string[];
  /** For people, and for the commit's author. */
  name: string;
  email: string | null;
  via: { kind: "sso" } | { kind: "token"; cluster: string } | { kind: "local" };
}
