import { isDeepStrictEqual } from "node:util";
import { groupBy } from "@/lib/group-by";
import { built, entries, field, items, type Json, type Lazy, textField } from "@/lib/syntax/json";
import { withoutKeys } from "./configuration";

/** Values by their names. A name stands for one value throughout a plan. */
export type Reads = Map<string, Json>;

interface Variable {
  /** Undefined if the call doesn't have it, which is so for an ephemeral variable. */
  value: Json | undefined;
  isDefault: boolean;
  isEphemeral: boolean;
  isSensitive: boolean;
}

function byAddress(instances: Lazy[]): Map<string, Lazy[]> {
  return groupBy(instances, (instance) => withoutKeys(textField(instance, "address") ?? ""));
}

function instancesIn(module: Lazy | undefined): Lazy[] {
  return [...items(field(module, "resources")), ...items(field(module, "child_modules")).flatMap(instancesIn)];
}

/** Whether a part of `after_unknown` marks anything. */
export function marksAny(marks: Json | undefined): boolean {
  return marks === true || ((marks instanceof Map || Array.isArray(marks)) && [...marks.values()].some(marksAny));
}

/** The values that a call holds, by addresses without keys. Most plans need few, so indexes are made when asked for. */
export class PlanValues {
  private prior?: Map<string, Lazy[]>;
  private changed?: Map<string, Lazy[]>;
  private variables?: Map<string, Lazy>;
  private readonly planned = new Map<string, Json>();
  private readonly marks = new Map<string, (Json | undefined)[]>();

  constructor(
    private readonly plan: Lazy,
    private readonly spec: Json | undefined,
  ) {}

  get workspace(): string {
    return textField(this.spec, "workspace") || "default";
  }

  /** Whether the spec gives the runner variables that a provider could take its settings from. */
  get setsEnvironment(): boolean {
    const isForProviders = (one: Json): boolean => !/^TF_|_proxy$/i.test(textField(one, "name") ?? "");
    return this.ofPod("envFrom").length > 0 || this.ofPod("env").some(isForProviders);
  }

  /** Whether the variable may be set by something whose value isn't in the spec. */
  maySetUnseen(name: string): boolean {
    const sources = ["varsFrom", "readInputsFromSecrets"].flatMap((key) => items(field(this.spec, key)));
    const isSetBy = (one: Json): boolean => textField(one, "name") === `TF_VAR_${name}`;
    return sources.length + this.ofPod("envFrom").length > 0 || this.ofPod("env").some(isSetBy);
  }

  private ofPod(key: string): Json[] {
    return items(["runnerPodTemplate", "spec", key].reduce<Json | undefined>(field, this.spec));
  }

  variable(name: string, declaration: Json | undefined): Variable {
    const fallback = field(declaration, "default") ?? null;
    const entry = (this.variables ??= new Map(entries(field(this.plan, "variables")))).get(name);
    if (entry !== undefined && !this.planned.has(name)) this.planned.set(name, built(field(entry, "value")) ?? null);
    const planned = this.planned.get(name);
    // Of an ephemeral variable the plan has the default, if anything, and the controller drops the mark.
    const inSpec = field(
      items(field(this.spec, "vars")).findLast((one) => textField(one, "name") === name),
      "value",
    );
    const value = planned === undefined || isDeepStrictEqual(planned, fallback) ? (inSpec ?? planned) : planned;
    return {
      value,
      isDefault: isDeepStrictEqual(value, fallback),
      isEphemeral: planned === undefined || field(declaration, "ephemeral") === true,
      isSensitive: field(declaration, "sensitive") === true,
    };
  }

  /** As they were refreshed or read. */
  instances(address: string): Lazy[] {
    this.prior ??= byAddress(instancesIn(field(field(field(this.plan, "prior_state"), "values"), "root_module")));
    return this.prior.get(address) ?? [];
  }

  /** The `after_unknown` of each instance. */
  unknowns(address: string): (Json | undefined)[] {
    this.changed ??= byAddress(items(field(this.plan, "resource_changes")));
    const marksOf = (resource: Lazy): Json | undefined => built(field(field(resource, "change"), "after_unknown"));
    const marks = this.marks.get(address) ?? (this.changed.get(address) ?? []).map(marksOf);
    this.marks.set(address, marks);
    return marks;
  }
}
