import { z } from "zod";
import type { OidcConfig } from "@/lib/config/oidc";
import type { SignInFault } from "./provider";
import type { User } from "./user";

type Naming = Pick<OidcConfig, "issuer" | "usernameClaim" | "groupsClaim">;

const text = z.string().min(1).nullable().catch(null);
const groupList = z.union([z.array(z.string()), z.string().transform((group) => [group])]).catch([]);

/** Unless it is told otherwise, the API server puts the issuer before any name but an email address. */
export function defaultPrefixOf({ issuer, usernameClaim }: Naming): string {
  return usernameClaim === "email" ? "" : `${issuer}#`;
}

/** Reads an ID token's claims as the API server would. */
export function userFromClaims(claims: Record<string, unknown>, naming: Naming): User | SignInFault {
  const { usernameClaim, groupsClaim } = naming;
  const username = text.parse(claims[usernameClaim]);
  if (username === null) return "NoUsername";
  const isUnverified = claims.email_verified === false || claims.email_verified === "false";
  if (usernameClaim === "email" && isUnverified) return "EmailNotVerified";
  // Entra ID leaves the groups out when there are over 200, and says here where they can be fetched.
  const elsewhere = z.record(z.string(), z.unknown()).catch({}).parse(claims._claim_names);
  if (claims[groupsClaim] === undefined && groupsClaim in elsewhere) return "GroupsOverflow";
  return {
    username,
    id: text.parse(claims.sub) ?? username,
    groups: groupList.parse(claims[groupsClaim]),
    name: text.parse(claims.name) ?? username,
    email: isUnverified ? null : text.parse(claims.email),
    via: { kind: "sso", defaultPrefix: defaultPrefixOf(naming) },
  };
}
