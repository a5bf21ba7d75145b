import type { Change, Diff, Finding, Judgement, Plan } from "@/lib/plan/model";
import type { Section } from "@/lib/plan/draft";
import { guardKindOf, holdsData, holdsNothing, isRebuiltFreely, touchesAccess } from "@/lib/plan/review/resource-kinds";
import { changedPaths, isGroup, isKeyed, type KeyedDiff } from "@/lib/plan/review/values";
import { groupBy } from "@/lib/group-by";
import { byGravity, DESTROYS_DATA, titleOf, unparsedIn } from "@/lib/plan/review/entry";
import { isMapping } from "@/lib/syntax/data";
import { isLifecycleRule, soonerExpiry } from "./expiry";
import { finding } from "./finding";
import { isFirewall, namesPeers, widerNetwork } from "./network";
import { loosenedPolicies } from "./policies";
import { gainedRoles, namesRole } from "./roles";
import { watchesAt, worseSettings } from "./settings";
import { byPlace, isText, Place, Side, type Sides } from "./sides";

/** A plan that was archived under another number is judged again when it is read. */
export const RULES_VERSION = 2;

/** Their attributes are any data that the code gives them, and set nothing. */
const SETS_NOTHING = /^(?:terraform_data|(?:null|random|time|local|tls|archive)_\w+)$/;
const COSMETIC = /(?:^|\.)(?:tags|tags_all|labels|effective_labels|terraform_labels|description|comment)(?:\.|$)/;
/** Where a resource that can be anything says what it is. */
const SAYS_KIND =
  /^(?:kube\w+_manifest\.(?:(?:manifest|yaml_body\w*)\.)?kind|azapi_\w+\.type|aws_cloudcontrolapi_resource\.type_name)$/;
type Check = (sides: Sides) => Finding[];

const CHECKS: Check[] = [worseSettings, soonerExpiry, gainedRoles, widerNetwork, loosenedPolicies];
const NAMING = new Set<string | null>(["id", "arn", "name", "identifier", "self_link", "tags", "tags_all"]);
const MOST_RECENT = 4;
const MOST_OF_ONE_TITLE = 3;

const traitsOf = byPlace(({ path: type }) => ({
  holdsData: holdsData(type),
  holdsNothing: holdsNothing(type),
  touchesAccess: touchesAccess(type),
  isRebuiltFreely: isRebuiltFreely(type),
  guard: guardKindOf(type),
  setsNothing: SETS_NOTHING.test(type),
  saysKind: /manifest$|^azapi_|cloudcontrolapi/.test(type),
}));

/** The checks that look at what is at a place. */
const checksAt = byPlace((place): Check[] => {
  if (place.holdsYaml) return CHECKS;
  const { key } = place;
  const wanted = [
    (watchesAt(place).length > 0 || /^(?:value|server_properties)$/.test(key)) && worseSettings,
    isLifecycleRule(place) && soonerExpiry,
    (namesRole(place) || /^(?:members?|subjects?|scope|access_scope|condition)$/.test(key)) && gainedRoles,
    (namesPeers(place) || isFirewall(place) || /^(?:ingress|action|end_ip\w*)$/.test(key)) && widerNetwork,
    place.holdsPolicy && loosenedPolicies,
  ];
  return wanted.filter((check) => check !== false);
});

/** A new resource lists every default, and what its provider has yet to work out. */
function isPlainDefault(diff: KeyedDiff, place: Place): boolean {
  if (diff.kind !== "value" || !diff.after || place.holdsYaml || place.key === "value") return false;
  const checks = checksAt(place);
  if (checks.length !== 1 || checks[0] !== worseSettings) return false;
  const text = "text" in diff.after ? diff.after.text : "";
  return !watchesAt(place).some(({ rule, scale }) => rule.fresh && (scale.rank(text) ?? 0) > 0);
}

/** Most changes touch nothing that a check looks at, and are then spared its work. */
function gatherChecks(diffs: Diff[], outer: Place, found: Set<Check>, how: "new" | "whole" | "changed"): Set<Check> {
  for (const diff of diffs) {
    if (!isKeyed(diff) || (diff.op === "same" && how === "changed")) continue;
    const place = diff.key === null ? outer : outer.inside(diff.key);
    if (place.isSkipped) continue;
    const checks = checksAt(place);
    const isNoNews = how === "new" && checks.length > 0 && isPlainDefault(diff, place);
    for (const check of isNoNews ? [] : checks) {
      if (how !== "new" || check !== worseSettings || !isGroup(diff)) found.add(check);
    }
    if (isGroup(diff))
      gatherChecks(diff.children, place, found, how === "changed" && diff.op !== "change" ? "whole" : how);
  }
  return found;
}

/** A `terraform_data` with no input is only a trigger. With one, other resources read what it keeps. */
function keepsValue({ type, attributes }: Change): boolean {
  return (
    type === "terraform_data" && attributes.some((diff) => isKeyed(diff) && /^(?:input|output)$/.test(diff.key ?? ""))
  );
}

function losesData(before: Side): boolean {
  if (before.has(/^\w+\.(?:skip_destroy|deletion_policy)$/, /^(?:true|abandon)$/i)) return false;
  const traits = traitsOf(before.root.place);
  if (!traits.saysKind) return traits.holdsData;
  return [...before.values].some(([{ path }, values]) => SAYS_KIND.test(path) && values.filter(isText).some(holdsData));
}

/** A long list of one thing would bury the others. */
function fewOfEach(findings: Finding[]): Finding[] {
  const distinct = [...new Map(findings.map((one) => [one.text, one])).values()];
  return [...groupBy(distinct, titleOf)].flatMap(([title, all]) => {
    const [first] = all;
    if (!first || all.length <= MOST_OF_ONE_TITLE + 1) return all;
    return [...all.slice(0, MOST_OF_ONE_TITLE), finding(first.kind, title, `${all.length - MOST_OF_ONE_TITLE} more`)];
  });
}

const recentOf = byPlace((): { action: string; read: Diff[]; findings: Finding[] }[] => []);

/** For plain data. Node's own comparison takes longer than the checks that this spares. */
function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((one, at) => isEqual(one, b[at]));
  if (!isMapping(a) || !isMapping(b)) return false;
  for (const key in a) if (!isEqual(a[key], b[key])) return false;
  for (const key in b) if (!(key in a)) return false;
  return true;
}

/** A large plan is mostly instances that differ only in what they are called, and those are checked once. */
function checked({ action, attributes }: Change, root: Place, possible: Check[]): Finding[] {
  const isPair = attributes.some((diff) => isKeyed(diff) && diff.key === "value");
  const read = attributes.filter((diff) => !isKeyed(diff) || isPair || !NAMING.has(diff.key));
  const recent = recentOf(root);
  const known = recent.find((one) => one.action === action && isEqual(one.read, read));
  if (known) return known.findings;
  const wanted = gatherChecks(read, root, new Set(), action === "create" ? "new" : "changed");
  let findings: Finding[] = [];
  if (wanted.size > 0) {
    const before = new Side("before", root, action === "create" ? null : read);
    const after = new Side("after", root, action === "delete" ? null : read);
    const sides = { before, after, isUpdate: action === "update" };
    findings = fewOfEach(possible.flatMap((check) => (wanted.has(check) ? check(sides) : [])));
  }
  if (recent.unshift({ action, read, findings }) > MOST_RECENT) recent.pop();
  return findings;
}

function judge(change: Change, root: Place): Judgement {
  const { mode, action, attributes, keepsOld } = change;
  const findings = unparsedIn(attributes);
  const destroys = action === "delete" || action === "replace";
  // An import, a move or a forget changes only the state.
  const alters = destroys || action === "create" || action === "update";
  if (mode !== "managed" || !alters) return findings.length > 0 ? { findings } : {};

  const traits = traitsOf(root);
  const guard = action === "delete" && traits.guard;
  if (guard) findings.push(finding(guard, guard === "audit" ? "Removes logging or detection" : "Removes a protection"));
  const mayLose = destroys && !keepsOld && (traits.holdsData || traits.saysKind);
  const loses = mayLose && losesData(new Side("before", root, attributes));
  if (loses) findings.push(DESTROYS_DATA);
  // What a destroyed resource had set goes with it, but what a rule denied is then let through.
  const possible = action !== "delete" ? CHECKS : traits.touchesAccess ? [widerNetwork, loosenedPolicies] : [];
  if (possible.length > 0 && !traits.setsNothing) findings.push(...checked(change, root, possible));
  const isFree = action === "delete" ? traits.holdsNothing : destroys && traits.isRebuiltFreely && !keepsValue(change);
  return {
    ...(findings.length > 0 && { findings: findings.sort(byGravity) }),
    ...(loses && { losesData: true }),
    ...(traits.touchesAccess && !(action === "update" && isCosmetic(attributes)) && { changesAccess: true }),
    ...(isFree && { costsNothing: true }),
  };
}

function isCosmetic(attributes: Diff[]): boolean {
  let changes = false;
  for (const diff of attributes) {
    if (diff.kind === "unparsed") return false;
    if (diff.kind === "hidden" || diff.op === "same") continue;
    const paths = changedPaths(diff, diff.key ?? "");
    if (paths.length === 0 || !paths.every((path) => COSMETIC.test(path))) return false;
    changes = true;
  }
  return changes;
}

const UNJUDGED = { findings: undefined, losesData: undefined, changesAccess: undefined, costsNothing: undefined };

const hasJudgement = (change: Change): boolean =>
  "findings" in change || "losesData" in change || "changesAccess" in change || "costsNothing" in change;

/** Puts today's judgement on a plan's changes, one by one and in place: to copy them would cost as much as to judge them. */
export function judging(): (change: Change, section: Section) => Change {
  const roots = new Map<string, Place>();
  return (change, section) => {
    // The plan doesn't make these, so all that can be wrong with them is how we read them.
    if (section === "outside") {
      const findings = unparsedIn(change.attributes);
      return findings.length > 0 ? { ...change, findings } : change;
    }
    const root = roots.get(change.type) ?? new Place(change.type);
    roots.set(change.type, root);
    return Object.assign(change, hasJudgement(change) && UNJUDGED, judge(change, root));
  };
}

export function judged(plan: Plan): Plan {
  const judgeOne = judging();
  const all = (section: Section): Change[] => plan[section].map((change) => judgeOne(change, section));
  return { ...plan, judgedBy: RULES_VERSION, changes: all("changes"), outside: all("outside") };
}
