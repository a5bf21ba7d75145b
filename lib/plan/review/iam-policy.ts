import { isPartial, memberOf, stringOf, stringsIn, type Value } from "./values";
import { addGrant, type Grants } from "./vault-policy";

/** With `except`, everything but what is listed, as in `NotAction`. */
export interface Names {
  listed: string[];
  except: boolean;
}

/** As much of an AWS policy's statement as the plan shows. */
export interface Statement {
  effect: string | undefined;
  principals: Names;
  actions: Names;
  resources: Names;
  /** Empty if there is none. Equal for equal conditions. */
  condition: string;
  /** Its number among the statements shown in part, or 0. Those are on both sides, in the same order. */
  partial: number;
  rest: string;
}

const READ_KEYS = /^(?:Sid|Effect|Condition|(?:Not)?(?:Action|Resource|Principal))$/;

export function statementsIn(root: Value | undefined): Statement[] | undefined {
  const found = memberOf(root, "Statement");
  if (!found || !("members" in found)) return undefined;
  const values = found.kind === "list" ? found.members.map((member) => member.value) : [found];

  const statements: Statement[] = [];
  let partial = 0;
  for (const value of values) {
    if (value.kind === "hidden") continue;
    if (value.kind !== "object") return undefined;
    const rest = value.members.filter((member) => !READ_KEYS.test(member.key ?? ""));
    const condition = memberOf(value, "Condition");
    statements.push({
      effect: stringOf(memberOf(value, "Effect")),
      principals: namesIn(value, "Principal"),
      actions: namesIn(value, "Action"),
      resources: namesIn(value, "Resource"),
      condition: condition ? conditionText(condition) : "",
      partial: isPartial(value) ? ++partial : 0,
      rest: rest.length > 0 ? JSON.stringify(rest) : "",
    });
  }
  return statements;
}

function namesIn(statement: Value, key: string): Names {
  const excepted = memberOf(statement, `Not${key}`);
  return { listed: stringsIn(excepted ?? memberOf(statement, key)), except: excepted !== undefined };
}

/** To AWS, order means nothing here, and `true`, `"true"` and `["true"]` are the same. */
function conditionText(value: Value): string {
  if (value.kind === "hidden") return "…";
  if (value.kind === "text") return JSON.stringify(stringOf(value));
  if (value.kind === "scalar") {
    return "text" in value.scalar ? JSON.stringify(value.scalar.text) : `(${value.scalar.type})`;
  }
  const parts = value.members.map(({ key, value: part }) => (key === null ? "" : `${key} `) + conditionText(part));
  const all = [...new Set(parts.sort()), ...(value.partial ? ["…"] : [])];
  return all.length > 1 ? `(${all.join(value.kind === "list" ? ", " : " and ")})` : all.join("");
}

/** An AWS policy's actions, by effect, principal, resource and condition. */
export function grantsInIam(root: Value): Grants | undefined {
  const statements = statementsIn(root);
  if (!statements) return undefined;
  const grants: Grants = new Map();
  for (const statement of statements) {
    for (const subject of subjectsOf(statement)) addGrant(grants, subject, worded(statement.actions), statement.rest);
  }
  return grants;
}

function worded({ listed, except }: Names): string[] {
  return except ? [`* (except ${listed.toSorted().join(", ") || "…"})`] : listed;
}

function subjectsOf({ effect = "Effect not in the text", condition, partial, ...names }: Statement): string[] {
  const principals = worded(names.principals).toSorted();
  const who = principals.length > 0 ? ` for ${principals.join(", ")}` : "";
  const resources = worded(names.resources).map((name) => ` on ${name}`);
  const when = condition === "" ? "" : ` if ${condition}`;
  // What tells two statements apart may be hidden.
  const which = partial > 0 ? ` (changed statement ${partial})` : "";
  return (resources.length > 0 ? resources : [""]).map((where) => effect + who + where + when + which);
}
