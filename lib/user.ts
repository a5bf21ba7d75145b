import type { z } from "zod";
import type * as schema from "./schema";

export interface User {
  /** As the identity provider or the cluster names them, with no prefix of ours. */
  username: string;
  /** The provider's own id for the person, which outlasts a change of name. */
  id?: string;
  groups: string[];
  /** Set if the groups were read too long ago to approve with. It names what has to renew them. */
  staleGroups?: "sign-in" | "provider" | "token";
  /** For people, and for the commit's author. */
  name: string;
  email: string | null;
  /** Other verified addresses, under which the person may have made commits. */
  otherEmails?: string[];
  via:
    | {
        kind: "sso";
        /** What stands before the user's name in a cluster that sets no `usernamePrefix`. */
        defaultPrefix?: string;
      }
    | {
        kind: "token";
        cluster: string;
        /** The names as that cluster gave them, with its prefixes. */
        subject?: Subject;
      }
    | { kind: "local" };
}

export interface Subject {
  user: string;
  groups: string[];
  /** From a token's review. GKE's and AKS's authorizers go by these, not by the names. */
  uid?: string | undefined;
  extra?: Record<string, string[]> | undefined;
}

export type Person = z.output<typeof schema.person>;

export function personOf({ username, name }: User): Person {
  return { username, name };
}
