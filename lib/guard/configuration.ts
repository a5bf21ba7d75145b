import { built, builtWithout, entries, field, items, type Json, type Lazy, textField } from "@/lib/syntax/json";

/** A module of a JSON plan's `configuration`, for all of its instances. */
export interface ConfigModule {
  /** `module.a.module.b.`, or nothing for the root. */
  prefix: string;
  /** Without its resources and its calls, which are only in `whole`. */
  body: Json;
  whole: Lazy | undefined;
  caller: { module: ConfigModule; call: Json } | null;
}

/** Most are of no change, so each is built only when it is looked at. */
export class ConfigResource {
  private known: Json | undefined;

  constructor(
    /** Without instance keys. */
    readonly address: string,
    readonly module: ConfigModule,
    private readonly whole: Lazy,
  ) {}

  get body(): Json {
    return (this.known ??= built(this.whole));
  }
}

const KEY = /\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]/g;
const STEP = new RegExp(`${KEY.source}|[^.[]+`, "g");

export const withoutKeys = (address: string): string => (address.includes("[") ? address.replace(KEY, "") : address);

/** The modules by prefix, and their resources by address. */
export class Configuration {
  readonly modules = new Map<string, ConfigModule>();
  readonly resources = new Map<string, ConfigResource>();
  readonly providers: { key: string; module: ConfigModule; body: Json }[];

  constructor(plan: Lazy) {
    this.add("", field(field(plan, "configuration"), "root_module"), null);
    this.providers = entries(field(field(plan, "configuration"), "provider_config")).flatMap(([key, body]) => {
      const home = textField(body, "module_address");
      const module = this.modules.get(home ? `${home}.` : "");
      return module ? [{ key, module, body: built(body) }] : [];
    });
  }

  private add(prefix: string, whole: Lazy | undefined, caller: ConfigModule["caller"]): void {
    const module = { prefix, whole, caller, body: builtWithout(whole, "resources", "module_calls") };
    this.modules.set(prefix, module);
    for (const resource of items(field(whole, "resources"))) {
      const address = prefix + textField(resource, "address");
      this.resources.set(address, new ConfigResource(address, module, resource));
    }
    for (const [name, call] of entries(field(whole, "module_calls"))) {
      this.add(`${prefix}module.${name}.`, field(call, "module"), { module, call: builtWithout(call, "module") });
    }
  }
}

/** Each argument of a block, and of the blocks in it, with the names that lead to it. */
export function argumentsOf(expressions: Json | undefined, path: string[] = []): [path: string[], expression: Json][] {
  return entries(expressions).flatMap(([name, value]) => {
    const here = [...path, name];
    if (Array.isArray(value)) return value.flatMap((block) => argumentsOf(block, here));
    const isBlock = entries(value).some(([key]) => key !== "references" && key !== "constant_value");
    return isBlock ? argumentsOf(value, here) : [[here, value]];
  });
}

/** What an expression refers to, in steps. The plan follows each reference with its shorter forms, which are left out. */
export function referencesOf(expression: Json | undefined): string[][] {
  const all = items(field(expression, "references")).map((text) => [...(String(text).match(STEP) ?? [])]);
  return all.filter((steps, index) => {
    const previous = all[index - 1] ?? [];
    const isShorter = steps.length < previous.length && steps.every((step, at) => step === previous[at]);
    // A module's instance isn't followed by its call.
    return !isShorter || (steps[0] === "module" && steps.length === 2 && previous[2]?.startsWith("["));
  });
}
