import { z } from "zod";
import type { AuthConfig } from "@/lib/config/schema";
import type { User } from "./user";

/** Codes that the sign-in page explains. */
export type ClaimsFault = "NoUsername" | "EmailNotVerified" | "GroupsOverflow";

const text = z.string().min(1).nullable().catch(null);
const groupList = z.union([z.array(z.string()), z.string().transform((group) => [group])]).catch([]);

/** Reads an ID token's claims as the API server would. */
export function userFromClaims(
  claims: Record<string, unknown>,
  { usernameClaim, groupsClaim }: Pick<AuthConfig["oidc"], "usernameClaim" | "groupsClaim">,
): User | ClaimsFault {
  const username = text.parse(claims[usernameClaim]);
  if (username === null) return "NoUsername";
  const isUnverified = claims.email_verified === false || claims.email_verified === "false";
  if (usernameClaim === "email" && isUnverified) return "EmailNotVerified";
  // Entra ID leaves the groups out when there are over 200, and says here where they can be fetched.
  const elsewhere = z.record(z.string(), z.unknown()).catch({}).parse(claims._claim_names);
  if (claims[groupsClaim] === undefined && groupsClaim in elsewhere) return "GroupsOverflow";
  return {
    username,
    groups: groupList.parse(claims[groupsClaim]),
    name: text.parse(claims.name) ?? username,
    email: isUnverified ? null : text.parse(claims.email),
    via: { kind: "sso" },
  };
}
