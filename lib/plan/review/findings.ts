import type { Diff } from "@/lib/plan/model";
import type { Entry, Finding } from "./entry";
import { readPolicy } from "./policy";
import { isGroup, isKeyed, sideOf, someDiff, stringsIn, withInheritedOps, type KeyedDiff, type Side } from "./values";

interface Rule {
  keys: RegExp;
  /** Matches the value that the attribute takes on. */
  value: RegExp;
  finding: Finding;
  /** A new resource never had the protection, so it loses none. */
  onlyWhenChanged?: true;
}

const isPublic: Finding = { about: "access", text: "Open to the public" };
const unprotected: Finding = { about: "protection", text: "Turns off deletion protection" };

const RULES: Rule[] = [
  {
    keys: /^(?:publicly_accessible|public_network_access_enabled|allow_nested_items_to_be_public|endpoint_public_access)$/,
    value: /^true$/,
    finding: isPublic,
  },
  {
    keys: /^(?:block_public_(?:acls|policy)|restrict_public_buckets|ignore_public_acls)$/,
    value: /^false$/,
    finding: isPublic,
  },
  { keys: /^(?:acl|visibility|visibility_level)$/, value: /^public(?:-read(?:-write)?)?$/, finding: isPublic },
  { keys: /^container_access_type$/, value: /^(?:blob|container)$/, finding: isPublic },
  { keys: /^(?:members?|entity)$/, value: /^all(?:Authenticated)?Users$/, finding: isPublic },
  {
    keys: /^(?:(?:ipv6_)?cidr_blocks|cidr_ipv[46]|source_ranges|public_access_cidrs|authorized_networks|source_address_prefix(?:es)?)$/,
    value: /^(?:0\.0\.0\.0\/0|::\/0|\*|Internet)$/,
    finding: { about: "access", text: "Has a rule for any address" },
  },
  {
    keys: /^(?:(?:enable_)?deletion_protection(?:_enabled)?|disable_api_termination|purge_protection_enabled)$/,
    value: /^false$/,
    finding: unprotected,
    onlyWhenChanged: true,
  },
  { keys: /^(?:force_destroy|deletion_allowed)$/, value: /^true$/, finding: unprotected, onlyWhenChanged: true },
  {
    keys: /^skip_final_snapshot$/,
    value: /^true$/,
    finding: { about: "protection", text: "Turns off the final snapshot" },
    onlyWhenChanged: true,
  },
];

/** Only these providers' attributes are loaded for the verdict, so that megabytes of dashboards never are. */
export function canHaveFindings({ section, action, type }: Entry): boolean {
  const sets = action === "create" || action === "update" || action === "replace";
  return section === "changes" && sets && /^(?:aws|google|azurerm|vault|github|gitlab)_/.test(type);
}

export function unparsedIn(attributes: Diff[]): Finding[] {
  const found = attributes.some((attribute) => someDiff(attribute, (diff) => diff.kind === "unparsed"));
  return found ? [{ about: "unparsed", text: "Has lines that were not understood" }] : [];
}

export function findingsIn({ type }: Pick<Entry, "type">, attributes: Diff[]): Finding[] {
  const isEgress = attributes.some(
    (diff) =>
      isKeyed(diff) &&
      /^(?:type|direction)$/.test(diff.key ?? "") &&
      /^(?:egress|outbound)$/i.test(textsOn(diff, "after").join()),
  );
  if (isEgress || type.endsWith("_egress_rule")) return [];
  const findings = attributes.flatMap((diff) => findingsOf(withInheritedOps(diff)));
  return [...new Map(findings.map((finding) => [finding.text, finding])).values()];
}

function textsOn(diff: KeyedDiff, side: Side): string[] {
  const value = sideOf(diff, side);
  return value?.kind === "scalar" && value.scalar.type === "literal" ? [value.scalar.text] : stringsIn(value);
}

function findingsOf(diff: Diff): Finding[] {
  if (!isKeyed(diff) || diff.op === "same" || diff.op === "remove" || diff.key === "egress") return [];
  if (/^(?:tags(?:_all)?|\w*labels)$/.test(diff.key ?? "")) return [];
  const broken = RULES.filter(({ keys, value, onlyWhenChanged }) => {
    if (!keys.test(diff.key ?? "") || (onlyWhenChanged && diff.op !== "change")) return false;
    const before = new Set(textsOn(diff, "before"));
    return textsOn(diff, "after").some((text) => value.test(text) && !before.has(text));
  });
  const inside = isGroup(diff) && diff.kind !== "json" ? diff.children.flatMap(findingsOf) : policyFindings(diff);
  return [...broken.map((rule) => rule.finding), ...inside];
}

function policyFindings(diff: KeyedDiff): Finding[] {
  return (readPolicy(diff)?.observations ?? []).flatMap(({ subject, gains = [], loses = [] }) => {
    const allows = !subject.startsWith("Deny");
    const texts = [
      gains.includes("sudo") && "Adds sudo",
      (loses.includes("deny") || (!allows && loses.length > 0)) && "Lifts a deny",
      allows && gains.some((action) => /^(?:[\w-]+:)?\*$/.test(action)) && "Adds a wildcard action",
      /^Allow for \*(?: |,|$)/.test(subject) && gains.length > 0 && "Allows any principal",
    ];
    return texts.filter((text) => text !== false).map((text): Finding => ({ about: "access", text }));
  });
}
