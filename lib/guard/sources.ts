import { entries, field, items, type Json, textField } from "@/lib/syntax/json";
import { argumentsOf, type ConfigModule, type ConfigResource, type Configuration, referencesOf } from "./configuration";
import type { Reads } from "./plan-values";

/** Where a value comes from in the end. `isGuess`: it is only within reach of something that the plan doesn't spell out. */
export type Source = { isGuess: boolean } & (
  | { kind: "variable"; name: string; declaration: Json | undefined; path: string[] }
  | { kind: "resource"; resource: ConfigResource; attribute: string | undefined }
  | { kind: "ephemeral"; address: string }
  | { kind: "workspace" }
  /** A local value, or a block that the plan leaves out. */
  | { kind: "hidden"; module: ConfigModule }
);

/** Where an expression stands. `block` is the resource or the module call that `each` belongs to. */
export interface Place {
  module: ConfigModule;
  block?: Json;
}

const isName = (step: string): boolean => !step.startsWith("[");

/**
 * Follows references through variables, module calls and outputs, and tells `found` of each source. Unless it
 * `guesses`, it stops at what the plan doesn't spell out.
 */
export class Tracer {
  private readonly seen = new Set<string>();

  constructor(
    private readonly configuration: Configuration,
    private readonly found: (source: Source) => void,
    private readonly guesses = true,
  ) {}

  expression(expression: Json | undefined, place: Place, isGuess = false): void {
    for (const steps of referencesOf(expression)) this.reference(steps, place, isGuess);
  }

  /** The arguments of a resource, or those that are `wanted`. */
  resource({ module, body }: ConfigResource, isGuess: boolean, wanted = (_name: string) => true): void {
    for (const [[name = ""], expression] of argumentsOf(field(body, "expressions"))) {
      if (wanted(name)) this.expression(expression, { module, block: body }, isGuess);
    }
  }

  /** All that an expression in the module could read. */
  anything(module: ConfigModule): void {
    if (!this.isNew(`${module.prefix}*`)) return;
    this.found({ kind: "hidden", module, isGuess: true });
    if (!this.guesses) return;
    const references = [
      ["terraform", "workspace"],
      ...entries(field(module.body, "variables")).map(([name]) => ["var", name]),
      ...entries(field(module.whole, "module_calls")).map(([name]) => ["module", name]),
      ...items(field(module.whole, "resources"))
        .filter((resource) => textField(resource, "mode") !== "managed")
        .map((resource) => (textField(resource, "address") ?? "").split(".")),
    ];
    for (const steps of references) this.reference(steps, { module }, true);
  }

  private isNew(key: string): boolean {
    return this.seen.size < this.seen.add(key).size;
  }

  private reference(steps: string[], { module, block }: Place, isGuess: boolean): void {
    const [first = "", name = "", ...rest] = steps;
    // Keys and indexes are in a change's address, and paths follow from the code.
    if (first === "count" || first === "path" || (first === "each" && name === "key")) return;
    if (first === "each") return this.expression(field(block, "for_each_expression"), { module }, isGuess);
    if (first === "self") {
      const own = (textField(block, "address") ?? "").split(".");
      return this.reference([...own, ...steps.slice(1)], { module }, isGuess);
    }
    if (first === "local") return this.anything(module);
    if (!this.isNew(`${isGuess} ${module.prefix}${steps.join(".")}`)) return;

    if (first === "terraform" || first === "tofu") {
      if (name === "workspace") this.found({ kind: "workspace", isGuess });
    } else if (first === "var" && module.caller) {
      const { module: outer, call } = module.caller;
      this.expression(field(field(call, "expressions"), name), { module: outer, block: call }, isGuess);
    } else if (first === "var") {
      const declaration = field(field(module.body, "variables"), name);
      this.found({ kind: "variable", name, declaration, path: rest, isGuess });
    } else if (first === "module") {
      this.outputs(module, name, rest.find(isName), isGuess);
    } else {
      const length = first === "data" || first === "ephemeral" ? 3 : 2;
      const own = first === "resource" ? steps.slice(1) : steps;
      const address = module.prefix + own.slice(0, length).join(".");
      const resource = this.configuration.resources.get(address);
      if (first === "ephemeral") {
        this.found({ kind: "ephemeral", address, isGuess });
        if (resource) this.resource(resource, isGuess);
      } else if (resource) {
        // A key in brackets may name an attribute too, so only a name that comes right after the instance counts.
        const isRepeated = ["count_expression", "for_each_expression"].some((key) => field(resource.body, key));
        const step = own[length + (isRepeated ? 1 : 0)];
        this.found({ kind: "resource", resource, attribute: step && isName(step) ? step : undefined, isGuess });
      } else this.anything(module);
    }
  }

  private outputs(module: ConfigModule, name: string, output: string | undefined, isGuess: boolean): void {
    const child = this.configuration.modules.get(`${module.prefix}module.${name}.`);
    if (!child?.caller) return this.anything(module);
    const all = entries(field(child.body, "outputs"));
    const named = all.filter(([own]) => own === output);
    for (const [, one] of named.length > 0 ? named : all)
      this.expression(field(one, "expression"), { module: child }, isGuess);
    // They decide how many there are to read.
    for (const key of ["count_expression", "for_each_expression"]) {
      this.expression(field(child.caller.call, key), { module }, isGuess);
    }
  }
}

export type Take = (source: Source, tracer: Tracer, reads: Reads) => void;

/** Gives all that a local value in a module could read, once for each module: many resources may share it. */
export function reaches(configuration: Configuration, take: Take): (module: ConfigModule) => Reads {
  const known = new Map<ConfigModule, Reads>();
  return (module) => {
    const reads: Reads = known.get(module) ?? new Map();
    const tracer: Tracer = new Tracer(configuration, (source) => take(source, tracer, reads));
    if (!known.has(module)) tracer.anything(module);
    known.set(module, reads);
    return reads;
  };
}
