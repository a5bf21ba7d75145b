import type { Coverage } from "@/lib/plan/coverage";
import { built, entries, field, identityOf, items, type Json, type Lazy, textField } from "@/lib/syntax/json";
import {
  argumentsOf,
  type ConfigModule,
  type ConfigResource,
  Configuration,
  referencesOf,
  withoutKeys,
} from "./configuration";
import { CoverageNotes } from "./coverage";
import { LateInputs } from "./late-inputs";
import { marksAny, PlanValues, type Reads } from "./plan-values";
import { providerSettings } from "./provider-settings";
import { reaches, type Source, Tracer } from "./sources";

/** What an apply goes by, and no change shows. */
export interface Unshown {
  /** By the `identityOf` the change's entry. */
  byChange: Map<Json | number, Reads[]>;
  /** By the provider's address. */
  byProvider: Map<string, Reads>;
  coverage: Coverage | undefined;
}

/** The JSON doesn't mark such an attribute, but providers name it so. */
const WRITE_ONLY = /_wo$/;
/** Attributes of data sources that are new at each read, as `type.attribute`. Sealed, they would let no plan through. */
const SHORT_LIVED =
  /_(auth|token|access_credentials|sas|session_context)\.|\.(access_token|lease_\w+|response_headers)$|^aws_caller_identity\.(arn|user_id)$/;

const PINNED_SOURCE =
  /^\.\.?([/\\]|$)|[?&](digest=|checksum=|(ref|tag)=([\da-f]{7,64}|[^&]*\d\.\d+\.\d+([-+][\w.]+)?)(&|$))/;
const EXACT_VERSION = /(^|,)\s*=?\s*v?\d[\w.+-]*\s*(,|$)/;

const isForDestroying = (provisioner: Json): boolean =>
  argumentsOf(field(provisioner, "expressions"))
    .flatMap(([, expression]) => referencesOf(expression))
    .every(
      ([first = "", name]) => /^(self|count|path|terraform|tofu)$/.test(first) || (first === "each" && name === "key"),
    );

/** A local module is as pinned as its caller. The lock file holds no modules. */
function isPinned(call: Json): boolean {
  return (
    PINNED_SOURCE.test(textField(call, "source") ?? "") ||
    EXACT_VERSION.test(textField(call, "version_constraint") ?? "")
  );
}

function hasWriteOnlyKey(value: Json): boolean {
  if (Array.isArray(value)) return value.some(hasWriteOnlyKey);
  return entries(value).some(([name, item]) => WRITE_ONLY.test(name) || hasWriteOnlyKey(item));
}

class Finder {
  private readonly configuration: Configuration;
  private readonly values: PlanValues;
  private readonly late: LateInputs;
  private readonly notes = new CoverageNotes();
  private readonly withinReachOf: (module: ConfigModule) => Reads;
  private readonly attributes: Reads = new Map();

  constructor(
    private readonly plan: Lazy,
    spec: Json | undefined,
  ) {
    this.configuration = new Configuration(plan);
    this.values = new PlanValues(plan, spec);
    this.late = new LateInputs(this.configuration, this.values, this.take.bind(this));
    this.withinReachOf = reaches(this.configuration, this.take.bind(this));
  }

  find(): Unshown {
    const byChange: Unshown["byChange"] = new Map();
    const byBlock = new Map<string, Reads[]>();
    const seal = (change: Lazy, reads: Reads[]): void => {
      const key = identityOf(change);
      if (reads.length > 0) byChange.set(key, [...(byChange.get(key) ?? []), ...reads]);
    };
    const providers = new Set<string>();
    for (const entry of items(field(this.plan, "resource_changes"))) {
      const actions = items(field(field(entry, "change"), "actions"));
      const action = ["create", "update", "delete"].find((one) => actions.includes(one));
      if (!action && !actions.includes("read")) continue;

      const resource = this.configuration.resources.get(withoutKeys(textField(entry, "address") ?? ""));
      if (resource && action !== "delete") seal(entry, this.late.ofResource(resource));
      if (!action || textField(entry, "mode") !== "managed") continue;
      // A resource that has left the code may belong to any configuration of its provider.
      providers.add(textField(resource?.body, "provider_config_key") ?? textField(entry, "provider_name") ?? "");
      if (!resource) continue;
      const after = built(field(field(entry, "change"), "after"));
      const hasDynamic = this.hasDynamicWriteOnly(resource, after);
      const key = `${action} ${hasDynamic} ${resource.address}`;
      if (!byBlock.has(key)) byBlock.set(key, this.readsOf(resource, action, after, hasDynamic));
      seal(entry, byBlock.get(key) ?? []);
    }
    for (const [name, change] of entries(field(this.plan, "output_changes"))) {
      if (marksAny(built(field(change, "after_unknown")))) seal(change, this.late.ofOutput(name));
    }
    const { configuration, values, notes } = this;
    // The seal has a module's changes and commands, but not its files, which provisioners and providers read later.
    for (const { prefix, caller } of configuration.modules.values()) {
      if (caller && !isPinned(caller.call)) notes.add("unpinned-module", prefix.slice(0, -1));
    }
    const byProvider = providerSettings(providers, configuration, values, notes);
    return { byChange, byProvider, coverage: notes.coverage() };
  }

  /** The plan's configuration leaves out dynamic blocks, so they show only in the change. */
  private hasDynamicWriteOnly({ body }: ConfigResource, after: Json | undefined): boolean {
    return entries(after).some(
      ([name, value]) =>
        items(value).length > 0 &&
        !field(field(body, "expressions"), name) &&
        (WRITE_ONLY.test(name) || hasWriteOnlyKey(value)),
    );
  }

  /** What a resource's provisioners and write-only attributes are, and all that they read. */
  private readsOf(resource: ConfigResource, action: string, after: Json | undefined, hasDynamic: boolean): Reads[] {
    const { address, module, body } = resource;
    const place = { module, block: body };
    const reads: Reads = new Map();
    const shared: Reads[] = [];
    const found = (source: Source): void => {
      if (source.kind !== "hidden") return this.take(source, tracer, reads);
      this.notes.add("through-locals", address);
      shared.push(this.withinReachOf(source.module));
    };
    const tracer = new Tracer(this.configuration, found, false);
    const result = (): Reads[] => [reads, ...shared].filter(({ size }) => size > 0);

    const all = action === "update" ? [] : items(field(body, "provisioners"));
    const provisioners = action === "delete" ? all.filter(isForDestroying) : all;
    if (provisioners.length > 0) {
      const types = [...new Set(provisioners.map((one) => textField(one, "type")))];
      this.notes.add(action === "delete" ? "maybe-provisioned" : "provisioned", `${address} (${types.join(", ")})`);
      reads.set(`provisioners to ${action} ${address}`, provisioners);
      for (const [, expression] of provisioners.flatMap((one) => argumentsOf(field(one, "expressions")))) {
        tracer.expression(expression, place);
      }
      // The plan leaves out `connection` blocks. On destroying they can read only the resource itself.
      if (action === "create" && types.some((type) => type !== "local-exec")) tracer.anything(module);
    }
    if (action === "delete") return result();

    for (const [index, [path, expression]] of argumentsOf(field(body, "expressions")).entries()) {
      if (path.some((step) => WRITE_ONLY.test(step)) || this.isDropped(resource, path, expression, after)) {
        this.notes.add("write-only", `${address}.${path.join(".")}`);
        reads.set(`argument ${address}.${path.join(".")}${path.length > 1 ? ` ${index}` : ""}`, expression);
        tracer.expression(expression, place);
      }
    }
    if (hasDynamic) {
      this.notes.add("write-only", address);
      tracer.anything(module);
    }
    return result();
  }

  /** Whatever its name, an argument that the change drops is write-only if it is given a secret or an ephemeral value. */
  private isDropped(
    resource: ConfigResource,
    [name = "", ...deeper]: string[],
    expression: Json,
    after: Json | undefined,
  ): boolean {
    if (deeper.length > 0 || field(after, name) !== null) return false;
    const sources: Source[] = [];
    const tracer = new Tracer(this.configuration, (source) => sources.push(source), false);
    tracer.expression(expression, { module: resource.module, block: resource.body });
    return sources.some((source) => {
      if (source.kind !== "variable") return source.kind === "ephemeral";
      const { value, isEphemeral, isSensitive } = this.values.variable(source.name, source.declaration);
      const isAlone = sources.length === 1 && referencesOf(expression).length === 1 && source.path.length === 0;
      return isEphemeral || (isAlone && isSensitive && typeof value === "string" && value !== "");
    });
  }

  /** Adds a source's value to `reads`, or notes why that can't be done. */
  private take(source: Source, tracer: Tracer, reads: Reads): void {
    switch (source.kind) {
      case "workspace":
        return void reads.set("workspace", this.values.workspace);
      case "ephemeral":
        return this.notes.add("ephemeral", source.address);
      case "variable": {
        const { value, isDefault, isEphemeral } = this.values.variable(source.name, source.declaration);
        const name = `var.${source.name}`;
        if (isEphemeral) this.notes.add("ephemeral", name);
        else if (isDefault && !source.isGuess && this.values.maySetUnseen(source.name))
          this.notes.add("maybe-ephemeral", name);
        const part = source.path.reduce<Json | undefined>(field, value);
        return void (part === undefined
          ? reads.set(name, value ?? null)
          : reads.set([name, ...source.path].join("."), part));
      }
      case "resource": {
        const { resource, attribute, isGuess } = source;
        const name = attribute ? `${resource.address}.${attribute}` : resource.address;
        if (!this.attributes.has(name)) this.attributes.set(name, this.stateOf(resource, attribute));
        reads.set(name, this.attributes.get(name) ?? null);

        const unknowns = this.values.unknowns(resource.address);
        const isUnknown = (key?: string): boolean =>
          unknowns.some((marks) => marksAny(key ? field(marks, key) : marks));
        if (!isUnknown(attribute)) return;
        this.notes.add("after-apply", name);
        // Its other arguments are in its own change.
        return tracer.resource(resource, isGuess, isUnknown);
      }
    }
  }

  /** One attribute, or all of them, of each instance. */
  private stateOf({ address, body }: ConfigResource, attribute: string | undefined): Json {
    const isKept = ([name]: [string, Json]): boolean => {
      if (attribute && name !== attribute) return false;
      const isShortLived = textField(body, "mode") === "data" && SHORT_LIVED.test(`${textField(body, "type")}.${name}`);
      if (isShortLived) this.notes.add("short-lived", address);
      return !isShortLived;
    };
    const instances = this.values.instances(address).filter((one) => !field(one, "deposed_key"));
    return new Map(
      instances.map((one) => [
        textField(one, "address") ?? "",
        new Map(entries(built(field(one, "values"))).filter(isKept)),
      ]),
    );
  }
}

/** `spec` is that of the stack that made the unmasked JSON plan. */
export function unshownIn(plan: Lazy, spec: Json | undefined): Unshown {
  return new Finder(plan, spec).find();
}
