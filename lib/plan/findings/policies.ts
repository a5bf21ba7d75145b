import { cached } from "@/lib/cached";
import { compareOutput } from "@/lib/plan/json/diff";
import type { Finding } from "@/lib/plan/model";
import { statementsIn } from "@/lib/plan/review/iam-policy";
import { grantsIn } from "@/lib/plan/review/policy";
import {
  sideOf,
  type Side as SideName,
  stringOf,
  type Value,
  withInheritedOps,
  type KeyedDiff,
} from "@/lib/plan/review/values";
import type { Grants } from "@/lib/plan/review/vault-policy";
import { finding, unknownAmong } from "./finding";
import { loosenedInIam, matcherOf } from "./iam";
import { type Place, type Side, type Sides, UNREAD } from "./sides";

/** Attributes that are nothing but a policy, so one that can't be read is worth a word. */
const ACCESS_POLICY =
  /^(?:vault_policy|aws_\w*(?:iam|bucket|queue|topic|key|repository|secret|resource|system|vault)_\w*policy)\.policy$|\.(?:assume_role_policy|policy_data)$/;
/** Paths through which a token can give itself any other right. */
const VAULT_ADMIN =
  /^(?:\*|\+(?:\/\+)*(?:\/\*)?|(?:sys|auth|identity)\/?\*|sys\/(?:polic|auth|mounts|audit|raw|seal).*|auth\/token\/(?:create|roles|\*).*|identity\/(?:group|entity).*)$/;
const WHOLE_MOUNT = /^[^/]*\/?(?:(?:data|metadata|\+)\/)?\*$/;

function valuesAt({ policies }: Side, name: SideName, at: Place): Value[] {
  return policies.flatMap(({ place, diff }) => {
    const value = place === at ? sideOf(withInheritedOps(diff) as KeyedDiff, name) : undefined;
    const text = stringOf(value)?.trim();
    // The tools take JSON for plain text if a space comes first.
    const [document] = text?.startsWith("{") ? compareOutput("", undefined, text) : [];
    return (document && sideOf(document, "after")) ?? value ?? [];
  });
}

function loosenedInVault(before: Grants, after: Grants): Finding[] {
  const allowed = [...before].filter(([, { capabilities }]) => !capabilities.has("deny"));
  const pathsWith = (capability: string): string[] =>
    allowed.flatMap(([path, { capabilities }]) => (capabilities.has(capability) ? path : []));
  const matchers = new Map<string, (path: string) => boolean>();
  const had = (path: string, capability: string): boolean =>
    cached(matchers, capability, () => matcherOf(pathsWith(capability)))(path);
  const gone = [...before.keys()].filter((old) => !after.has(old));
  const gained = [...after].flatMap(([path, { capabilities }]) => {
    const isAdmin = VAULT_ADMIN.test(path);
    const isWide = WHOLE_MOUNT.test(path);
    if (capabilities.has("deny") || !(isAdmin || isWide || capabilities.has("sudo"))) return [];
    const gains = [...capabilities].filter((capability) => !had(path, capability));
    if (gains.includes("sudo")) return [finding("privilege", "Adds sudo", path)];
    const writes = gains.some((capability) => capability !== "read" && capability !== "list");
    if (isAdmin && writes) return [finding("privilege", "Grants an admin's rights", `${gains.join(", ")} on ${path}`)];
    const widens = path === "*" || gone.some(matcherOf([path]));
    return isWide && gains.length > 0 && (writes || widens)
      ? [finding("privilege", "Adds a wildcard", `${gains.join(", ")} on ${path}`)]
      : [];
  });
  const lifted = [...before].filter(
    ([path, { capabilities }]) => capabilities.has("deny") && !after.get(path)?.capabilities.has("deny"),
  );
  return [...gained, ...lifted.map(([path]) => finding("privilege", "Lifts a deny", path))];
}

function loosenedAt(place: Place, { before, after, isUpdate }: Sides): Finding[] {
  if ([...before.policies, ...after.policies].every((one) => one.place !== place || one.diff.op === "same")) return [];
  const [olds, news] = [valuesAt(before, "before", place), valuesAt(after, "after", place)];
  // An endpoint's policy only filters what other policies allow.
  if (place.path.startsWith("aws_vpc_endpoint")) return [];
  const isPolicy = ACCESS_POLICY.test(place.path);
  const unseen = unknownAmong(after.at(place), place);
  if (unseen.length > 0) return isPolicy || (isUpdate && olds.some(({ kind }) => kind === "json")) ? unseen : [];
  const unread = unknownAmong([UNREAD], place);
  if (place.path === "vault_policy.policy") {
    const [was, now] = [grantsIn(olds[0]), grantsIn(news[0])];
    return now ? loosenedInVault(was ?? new Map(), now) : unread;
  }
  const [was = [], now = []] = [olds, news].map((all) =>
    all.map((one) => statementsIn(one.kind === "json" ? one.members[0]?.value : undefined)),
  );
  // The text shows nothing of the statements where only the policy's version or id changes.
  const isUnread = news.some((one, at) => !now[at] && one.kind !== "json" && stringOf(one));
  if (isPolicy && isUnread) return unread;
  // A service control policy only sets a limit, so what it allows it doesn't give.
  const statements = (all: typeof was): Parameters<typeof loosenedInIam>[0] =>
    all
      .flatMap((some) => some ?? [])
      .filter(({ effect }) => !place.path.startsWith("aws_organizations_policy") || effect !== "Allow");
  return loosenedInIam(statements(was), statements(now));
}

/** What the resource's policy documents allow that they didn't. */
export function loosenedPolicies(sides: Sides): Finding[] {
  const places = new Set([...sides.before.policies, ...sides.after.policies].map(({ place }) => place));
  return [...places].flatMap((place) => loosenedAt(place, sides));
}
