import { entries, field, items, isList, type Lazy, textField } from "@/lib/syntax/json";
import { blockOf, type Configuration, type Definition, type Definitions, referenceOf } from "./configuration";

const strings = (list: Lazy | undefined): string[] => items(list).filter((item) => typeof item === "string");

/** Constants are never read: they are not masked. */
function referencesIn(expression: Lazy | undefined): string[] {
  if (isList(expression)) return items(expression).flatMap(referencesIn);
  const listed = strings(field(expression, "references"));
  // Each reference is followed by its own beginnings: `a.b.id`, then `a.b`.
  const begins = (one: string, longer = ""): boolean => longer.startsWith(`${one}.`) || longer.startsWith(`${one}[`);
  if (listed.length > 0) return listed.filter((one, at) => !begins(one, listed[at - 1]));
  return entries(expression).flatMap(([name, inner]) => (name === "constant_value" ? [] : referencesIn(inner)));
}

const definitionOf = (expression: Lazy | undefined): Definition => ({
  references: referencesIn(expression).map(referenceOf),
});

function definitionsOf(block: Lazy): Definitions<Definition> {
  const found = new Map(entries(field(block, "expressions")).map(([name, value]) => [name, definitionOf(value)]));
  for (const name of ["count", "for_each"]) {
    const expression = field(block, `${name}_expression`);
    if (expression) found.set(name, definitionOf(expression));
  }
  return found;
}

/** A JSON plan leaves out locals, dynamic blocks and `replace_triggered_by`. */
export function configurationOf(module: Lazy | undefined): Configuration {
  const each = <T>(key: string, read: (value: Lazy) => T): Map<string, T> =>
    new Map(entries(field(module, key)).map(([name, value]) => [name, read(value)]));
  const resources = items(field(module, "resources"));
  return {
    resources: new Map(resources.map((block) => [textField(block, "address") ?? "", definitionsOf(block)])),
    calls: each("module_calls", (call) => ({
      given: definitionsOf(call),
      module: configurationOf(field(call, "module")),
    })),
    outputs: each("outputs", (output) => definitionOf(field(output, "expression"))),
    locals: new Map(),
    variables: new Map(),
  };
}

/** Each resource of a state, with the blocks that it depended on when it was last applied. */
export function dependenciesOfState(module: Lazy | undefined): [string, string[]][] {
  return [
    ...items(field(module, "resources")).map((resource): [string, string[]] => [
      blockOf(textField(resource, "address") ?? ""),
      strings(field(resource, "depends_on")),
    ]),
    ...items(field(module, "child_modules")).flatMap(dependenciesOfState),
  ];
}
