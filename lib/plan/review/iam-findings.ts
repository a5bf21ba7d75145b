import type { Names, Statement } from "./iam-policy";

const ANY: Names = { listed: ["*"], except: false };
const WILDCARD = /^(?:[\w*-]+:)?\*$/;

/** What an AWS policy loosens. A text plan may show nothing of a statement but its effect, or its principal. */
export function loosenedInIam(before: Statement[], after: Statement[]): string[] {
  const lifts = before.some((statement) => statement.effect === "Deny" && !isCovered(statement, after));
  const opened = after.flatMap((statement) => (statement.effect === "Deny" ? [] : openedBy(statement, before)));
  return lifts ? ["Lifts a deny", ...opened] : opened;
}

function openedBy(statement: Statement, before: Statement[]): string[] {
  const { effect, actions, principals } = statement;
  const wild = actions.except ? actions : { ...actions, listed: actions.listed.filter((name) => WILDCARD.test(name)) };
  const anyone = principals.except ? principals : principals.listed.includes("*") && ANY;
  const addsWildcard = (wild.except || wild.listed.length > 0) && !isCovered({ ...statement, actions: wild }, before);
  const addsAnyone = anyone && !isCovered({ ...statement, principals: anyone }, before);
  return [
    ...(addsWildcard ? ["Adds a wildcard action"] : []),
    ...(addsAnyone ? [effect === undefined ? "May allow any principal" : "Allows any principal"] : []),
  ];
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
  return oneByOne(statement.resources).every((resource) => {
    const there = alike.filter((other) => includes(other.resources, resource));
    return oneByOne(statement.actions).every((action) => there.some((other) => includes(other.actions, action)));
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

function matchesAll(patterns: string[], names: string[]): boolean {
  return names.every((name) =>
    patterns.some((pattern) => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern)),
  );
}
