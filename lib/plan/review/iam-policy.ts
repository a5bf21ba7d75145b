import { isPartial, memberOf, stringOf, stringsIn, type Value } from "./values";
import { addGrant, type Grants } from "./vault-policy";

const NAMING_KEYS = ["Sid", "Effect", "Action", "Resource", "Principal"];

/** An AWS policy's actions, by effect, resource and principal. */
export function grantsInIam(root: Value): Grants | undefined {
  const found = memberOf(root, "Statement");
  if (!found || !("members" in found)) return undefined;
  const statements = found.kind === "list" ? found.members.map((member) => member.value) : [found];

  const grants: Grants = new Map();
  let partial = 0;
  for (const statement of statements) {
    if (statement.kind === "hidden") continue;
    if (statement.kind !== "object") return undefined;
    const rest = statement.members.filter((member) => !NAMING_KEYS.includes(member.key ?? ""));
    // What tells two statements apart may be hidden. Those shown in part are on both sides, in the same order.
    const which = isPartial(statement) ? ` (changed statement ${++partial})` : "";
    for (const subject of subjectsOf(statement)) {
      addGrant(
        grants,
        subject + which,
        stringsIn(memberOf(statement, "Action")),
        rest.length > 0 ? JSON.stringify(rest) : "",
      );
    }
  }
  return grants;
}

function subjectsOf(statement: Value): string[] {
  const effect = stringOf(memberOf(statement, "Effect")) ?? "Effect not in the text";
  const principals = stringsIn(memberOf(statement, "Principal"));
  const who = principals.length > 0 ? ` for ${principals.join(", ")}` : "";
  const resources = stringsIn(memberOf(statement, "Resource")).map((name) => ` on ${name}`);
  return (resources.length > 0 ? resources : [""]).map((where) => effect + who + where);
}
