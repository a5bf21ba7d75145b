import { entries, field, type Json, textField } from "@/lib/syntax/json";
import { argumentsOf, type ConfigModule, type ConfigResource, type Configuration } from "./configuration";
import { marksAny, type PlanValues, type Reads } from "./plan-values";
import { CREDENTIAL } from "./provider-settings";
import { reaches, type Source, type Take, Tracer } from "./sources";

/** Whether `after_unknown` marks the argument at `path`, or a part of it, in any of the blocks that lead there. */
function marksAt(marks: Json | undefined, path: string[]): boolean {
  const [name, ...rest] = path;
  if (name === undefined || marks === true) return marksAny(marks);
  return Array.isArray(marks) ? marks.some((one) => marksAt(one, path)) : marksAt(field(marks, name) ?? false, rest);
}

/**
 * What goes into the values that are known only after the apply. One unknown part hides a whole value, so a change
 * looks the same whatever the other parts are.
 */
export class LateInputs {
  private readonly byResource = new Map<ConfigResource, Reads[]>();
  private readonly withinReachOf: (module: ConfigModule) => Reads;
  /** Variables that a provider signs in with. They may be rotated at any time. */
  private readonly credentials = new Set<string>();

  constructor(
    private readonly configuration: Configuration,
    private readonly values: PlanValues,
    private readonly take: Take,
  ) {
    this.withinReachOf = reaches(configuration, (source, ...rest) => this.counts(source) && take(source, ...rest));
    const tracer = new Tracer(configuration, (one) => one.kind === "variable" && this.credentials.add(one.name), false);
    for (const { module, body } of configuration.providers) {
      for (const [path, expression] of argumentsOf(field(body, "expressions"))) {
        if (CREDENTIAL.test(path.at(-1) ?? "")) tracer.expression(expression, { module });
      }
    }
  }

  /** For all of its instances. */
  ofResource(resource: ConfigResource): Reads[] {
    const known = this.byResource.get(resource);
    if (known) return known;
    const { address, module, body } = resource;
    const unknowns = this.values.unknowns(address);
    const expressions = field(body, "expressions");
    // The plan's configuration leaves out dynamic blocks.
    const isDynamic = ([name, marks]: [string, Json]): boolean =>
      Array.isArray(marks) && marksAny(marks) && !field(expressions, name);
    const reads = this.traced((tracer) => {
      for (const [path, expression] of argumentsOf(expressions)) {
        if (unknowns.some((marks) => marksAt(marks, path))) tracer.expression(expression, { module, block: body });
      }
      if (unknowns.some((marks) => entries(marks).some(isDynamic))) tracer.anything(module);
    });
    this.byResource.set(resource, reads);
    return reads;
  }

  ofOutput(name: string): Reads[] {
    const module = this.configuration.modules.get("");
    const expression = ["outputs", name, "expression"].reduce<Json | undefined>(field, module?.body);
    return module ? this.traced((tracer) => tracer.expression(expression, { module })) : [];
  }

  private traced(follow: (tracer: Tracer) => void): Reads[] {
    const reads: Reads = new Map();
    const all = [reads];
    const found = (source: Source): void => {
      if (source.kind === "hidden") all.push(this.withinReachOf(source.module));
      else if (this.counts(source)) this.take(source, tracer, reads);
    };
    const tracer = new Tracer(this.configuration, found, false);
    follow(tracer);
    return all.filter(({ size }) => size > 0);
  }

  /** A default is code, and a managed resource has a change of its own. */
  private counts(source: Source): boolean {
    if (source.kind === "workspace") return this.values.workspace !== "default";
    if (source.kind === "variable") {
      const { isDefault, isEphemeral } = this.values.variable(source.name, source.declaration);
      return !isDefault && !isEphemeral && !(source.isGuess && this.credentials.has(source.name));
    }
    // Any data source within a local's reach that always differs would stop every plan of the stack.
    if (source.kind !== "resource" || source.isGuess) return false;
    const { address, body } = source.resource;
    return textField(body, "mode") === "data" && !this.values.unknowns(address).some(marksAny);
  }
}
