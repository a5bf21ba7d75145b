import { isPartial, memberOf, stringOf, stringsIn, type Value } from "./values";
import { addGrant, type Grants } from "./vault-policy";

const NAMING_KEYS = ["Sid", "Effect", "Action", "Resource", "Principal"];

/** An AWS policy's actions, by effect, resource and principal. */
export function grantsInIam(root: Value): Grants | undefined {
  const found = memberOf(root, "Statement");
  if (!found || !("members" in found)) return undefined;
  const statements = found.kind === "list" ? found.members.map((member) => member.value) : [found];

  const grants: Grants = new Map();
  for (const statement of statements) {
    if (statement.kind === "hidden") continue;
    if (statement.kind !== "object") return undefined;
    const rest = statement.members.filter((member) => !NAMING_KEYS.includes(member.key ?? ""));
    for (const subject of subjectsOf(statement, statement.partial)) {
      addGrant(grants, subject, stringsIn(memberOf(statement, "Action")), rest.length > 0 ? JSON.stringify(rest) : "");
    }
  }
  return grants;
}

function subjectsOf(statement: Value, partial: boolean): string[] {
  const effect = stringOf(memberOf(statement, "Effect")) ?? "A statement whose effect the text hides";
  const principals = stringsIn(memberOf(statement, "Principal"));
  const who = principals.length > 0 ? ` for ${principals.join(", ")}` : "";
  const resource = memberOf(statement, "Resource");
  const resources = stringsIn(resource).map((name) => ` on ${name}`);
  if (resource ? isPartial(resource) : partial) resources.push(", on resources that the text may hide");
  return (resources.length > 0 ? resources : [""]).map((where) => effect + who + where);
}
