import { cached } from "@/lib/cached";
import type { Finding } from "@/lib/plan/model";
import type { Names, Statement } from "@/lib/plan/review/iam-policy";
import { finding } from "./finding";

const ANY: Names = { listed: ["*"], except: false };
const WILDCARD = /^(?:[\w*-]+:)?\*$/;
const READS =
  /:(?:Describe|List|Get(?!Object|SecretValue|Parameter|Item|\*)|BatchGet(?!Item)|BatchCheck|View|Lookup|PutMetricData|PutLogEvents|CreateLog|PutTrace|PutTelemetry|\w+NetworkInterface)/i;
/** With one of these on any resource, the rest can be had, or all is lost. */
const GRAVE =
  /^(?:iam:(?:PassRole|(?:Create|Put|Attach|Update|Set|Add|Delete).*)|sts:AssumeRole|secretsmanager:GetSecretValue|kms:(?:Decrypt|ScheduleKeyDeletion|PutKeyPolicy)|ssm:(?:SendCommand|StartSession)|lambda:UpdateFunctionCode|cloudtrail:(?:Stop|Delete).*|\w+:(?:Delete|Terminate)(?!Network).*)$/i;
/** A condition that says who, or from where, so that `*` is not everyone. */
const NAMES_CALLER =
  /(?<!Not\w* \(?)\b(?:aws:(?:Source(?:Arn|Account|Owner|Vpce?|OrgID|Ip)|Principal(?:Org\w+|Account|Arn)|userid)|kms:CallerAccount|s3:DataAccessPointAccount) \(?"(?!\*"|0\.0\.0\.0\/0)/i;

/** What an AWS policy loosens. A text plan may show nothing of a statement but its effect, or its principal. */
export function loosenedInIam(before: Statement[], after: Statement[]): Finding[] {
  const narrows = (effect: string | undefined): boolean =>
    before.some((statement) => statement.effect === effect && !isCovered(statement, after));
  const opened = after.flatMap((statement) =>
    statement.effect === "Deny" || isCovered(statement, before) ? [] : openedBy(statement, before),
  );
  if (narrows("Deny")) return [finding("privilege", "Lifts a deny"), ...opened];
  return opened.length === 0 && narrows(undefined)
    ? [finding("unknown", "Narrows a statement, and the text hides whether it denies")]
    : opened;
}

function accountsOf({ principals }: Statement): string[] {
  return principals.listed.flatMap((name) => /^(?:arn:[\w-]+:(?:iam|sts)::)?(\d{12})\b/.exec(name)?.[1] ?? []);
}

function openedBy(statement: Statement, before: Statement[]): Finding[] {
  const { effect, actions, principals, resources, condition } = statement;
  const limit = condition === "" ? "" : ", under a condition";
  const say = (title: string, names: string[], kind: Finding["kind"] = "privilege"): Finding[] => [
    finding(
      kind,
      effect === undefined ? `${title}, unless the text hides a deny` : title,
      names.length > 0 ? names.join(", ") + limit : limit.slice(2),
    ),
  ];
  const gained = (pattern: RegExp): string[] =>
    actions.listed.filter(
      (name) => pattern.test(name) && !isCovered({ ...statement, actions: { ...ANY, listed: [name] } }, before),
    );

  const anyone = principals.except ? principals : principals.listed.includes("*") && ANY;
  if (anyone && !NAMES_CALLER.test(condition)) return say("Allows any principal", [], "exposure");
  // Every key's policy starts so: it leaves the matter to the account's own policies.
  const isKeyDefault = actions.listed.join() === "kms:*" && /^[^,]+:root$/.test(principals.listed.join());
  const wild = actions.except ? [`all but ${actions.listed.join(", ")}`] : gained(WILDCARD);
  const allowed = before.filter((old) => old.effect === effect);
  const accounts = allowed.length > 0 ? accountsOf(statement) : [];
  const known = new Set(accounts.length > 0 ? allowed.flatMap(accountsOf) : []);
  const strangers = accounts.filter((account) => !known.has(account));
  if (strangers.length > 0) return say("Lets in another account", strangers);
  if (wild.length > 0 && !isKeyDefault) return say("Adds a wildcard action", wild);

  const isBroader = (old: Statement): boolean =>
    old.condition !== "" && isCovered({ ...old, condition }, [statement]) && loosens(old.condition, condition);
  if (allowed.some(isBroader)) return [finding("privilege", "Loosens a policy's condition")];
  if (
    !resources.except &&
    !resources.listed.some((name) => /^(?:\*|arn:[\w-]+:[\w-]+:[^:]*:[^:]*:(?:\w+[/:])?\*(?:\/\*)?)$/.test(name))
  )
    return [];
  // In a resource's own policy, `*` is that resource.
  if (principals.listed.length > 0) return [];
  const hadOnSome = (name: string): boolean =>
    !READS.test(name) && allowed.some((old) => matchesAll(old.actions.listed, [name]));
  const everywhere = gained(/^/).filter((name) => GRAVE.test(name) || hadOnSome(name));
  if (actions.listed.length === 0 && statement.partial > 0) return say("Allows an action on any resource", []);
  return everywhere.length > 0 ? say("Allows an action on any resource", everywhere) : [];
}

/** Whether a condition loses one of its keys, or gains a wildcard. */
function loosens(old: string, next: string): boolean {
  const keysOf = (condition: string): string[] =>
    condition.replace(/"(?:[^"\\]|\\.)*"/g, "").match(/[\w./-]+:[\w./-]+/g) ?? [];
  return (
    next === "" ||
    keysOf(old).some((key) => !keysOf(next).includes(key)) ||
    next.split("*").length > old.split("*").length
  );
}

/** Whether `others` certainly say all that `statement` does. */
function isCovered(statement: Statement, others: Statement[]): boolean {
  const alike = others.filter(
    (other) =>
      other.effect === statement.effect &&
      other.partial === statement.partial &&
      (other.condition === "" || other.condition === statement.condition) &&
      includes(other.principals, statement.principals),
  );
  const actions = oneByOne(statement.actions);
  // Most resources of a statement are in the same others, and need no second look.
  let last: Statement[] = [];
  return oneByOne(statement.resources).every((resource) => {
    const there = alike.filter((other) => includes(other.resources, resource));
    if (last.length > 0 && last.every((other, at) => other === there[at])) return true;
    last = there;
    return actions.every((action) => there.some((other) => includes(other.actions, action)));
  });
}

function oneByOne(names: Names): Names[] {
  return names.except || names.listed.length === 0
    ? [names]
    : names.listed.map((name) => ({ ...names, listed: [name] }));
}

function includes(wide: Names, narrow: Names): boolean {
  if (wide.except) return narrow.except && matchesAll(narrow.listed, wide.listed);
  return matchesAll(wide.listed, narrow.except ? ANY.listed : narrow.listed);
}

/** Whether a name is one of the patterns, or begins as one that ends in `*`. */
export function matcherOf(patterns: string[]): (name: string) => boolean {
  const whole = new Set(patterns);
  const starts = new Set(patterns.filter((pattern) => pattern.endsWith("*")).map((pattern) => pattern.slice(0, -1)));
  const lengths = [...new Set([...starts].map(({ length }) => length))];
  return (name) => whole.has(name) || lengths.some((length) => starts.has(name.slice(0, length)));
}

/** A statement's list is asked about each name of each other statement. */
const matchers = new WeakMap<string[], (name: string) => boolean>();

function matchesAll(patterns: string[], names: string[]): boolean {
  return names.every(cached(matchers, patterns, () => matcherOf(patterns)));
}
