import { LRUCache } from "lru-cache";
import { parseAllDocuments } from "yaml";
import type { Diff, Scalar } from "@/lib/plan/model";
import { isShownAsText, type KeyedDiff, type Side as SideName } from "@/lib/plan/review/values";
import { isMapping } from "@/lib/syntax/data";
import { MAX_DEPTH } from "@/lib/syntax/limits";

/** Known only after the apply. */
export const UNKNOWN = Symbol("unknown");
/** A masked value that is new or changes. */
export const MASKED = Symbol("masked");
/** Left out by the text, or masked, and no news either way. */
export const HIDDEN = Symbol("hidden");
/** A document that could not be parsed. */
export const UNREAD = Symbol("unread");

export type Value = string | Group | typeof UNKNOWN | typeof MASKED | typeof HIDDEN | typeof UNREAD;

/** A block or an object. Each key has a list, so that a text's blocks and a JSON's lists read the same. */
export interface Group {
  place: Place;
  parent: Group | undefined;
  fields: Map<string, Value[]>;
  /** The text leaves some of its fields out. */
  isPartial: boolean;
}

/** Free text, and copies of other attributes. Their keys can be any words. */
const SKIPPED = new RegExp(
  [
    String.raw`\.(?:tags(?:_all)?|tag|(?:effective|terraform|user|resource|match)_labels|effective_annotations|description|timeouts|triggers|keepers)$`,
    String.raw`\.(?:env|env_vars|variables|container_definitions\.environment|environment_variables?|app_settings|statement|selector|node_selector)$`,
    String.raw`\.(?:config_json|dashboard_(?:body|json|properties)|model(?:_json)?|open_api_v3_schema|event_pattern|schema)$`,
    String.raw`\.labels\.(?!pod_security)`,
    String.raw`^(?:kubernetes|kubectl)_.*\.(?:(?:binary|string)_data|status|data\.(?!map_(?:roles|users)$).*)$`,
    String.raw`^(?:helm_release\.(?:metadata|manifest|resources|status)|kubernetes_manifest\.object|vault_\w+\.policy\.path)$`,
  ].join("|"),
);
const HOLDS_YAML =
  /^(?:helm_release|kubectl_manifest|rancher2_app_v2|argocd_\w+|kubernetes_manifest|aws_eks_addon)\.(?:.*\.)?(?:values|yaml_body(?:_parsed)?|configuration_values)$/;
const HOLDS_POLICY = /\.(?:\w*polic(?:y|ies)(?:_document|_text|_json)?)$|^aws_organizations_\w*policy\.content$/;
/** Here a setting that is left out has a default that we can't see, and that is mostly the safe one. */
const OVERRIDES = /^(?:values|set|set_list|parameters?|database_flags|annotations|configuration_values)$/;
const NOT_SET = /^(?:null|\[\]|\{\})$/;
const LONGEST_KEY = 100;
/** The YAML parser reads about a megabyte a second. */
const LONGEST_YAML = 500_000;

/** Where a value stands: the resource's type and the keys down to it, in snake case, through any list. */
export class Place {
  readonly path: string;
  readonly isSkipped: boolean;
  readonly holdsYaml: boolean;
  readonly holdsPolicy: boolean;
  readonly overrides: boolean;
  private readonly children = new Map<string, Place>();

  /** `label` is the path as the plan spells it, without the type. */
  constructor(
    readonly key: string,
    readonly label = "",
    readonly parent?: Place,
  ) {
    this.path = parent ? `${parent.path}.${key}` : key;
    this.isSkipped = SKIPPED.test(this.path);
    this.holdsYaml = HOLDS_YAML.test(this.path);
    this.holdsPolicy = HOLDS_POLICY.test(this.path);
    this.overrides = parent
      ? parent.overrides || OVERRIDES.test(key)
      : /_(?:configuration|setting)$/.test(key) && !key.includes("s3");
  }

  inside(spelt: string): Place {
    let child = this.children.get(spelt);
    if (child) return child;
    const short = spelt.slice(0, LONGEST_KEY);
    const key = short.replace(/(?<=[a-z\d])(?=[A-Z])|[^A-Za-z\d]+/g, "_").toLowerCase();
    child = this.children.get(key) ?? new Place(key, this.label ? `${this.label}.${short}` : short, this);
    this.children.set(key, child).set(spelt, child);
    return child;
  }
}

/** Works something out once for each place, however many resources have it. */
export function byPlace<T>(work: (place: Place) => T): (place: Place) => T {
  const known = new WeakMap<Place, T>();
  return (place) => {
    let found = known.get(place);
    if (found === undefined) known.set(place, (found = work(place)));
    return found;
  };
}

export function isGroup(value: Value | undefined): value is Group {
  return typeof value === "object";
}

export function isText(value: Value | undefined): value is string {
  return typeof value === "string";
}

/** The values of the group's fields whose keys match. */
export function valuesOf(group: Group | undefined, keys: RegExp): Value[] {
  const found: Value[] = [];
  group?.fields.forEach((values, key) => {
    if (keys.test(key)) for (const value of values) found.push(value);
  });
  return found;
}

export function textsOf(group: Group | undefined, keys: RegExp): string[] {
  return valuesOf(group, keys).filter(isText);
}

/** Every text in some values, at any depth. */
export function textsIn(values: Value[]): string[] {
  return values.flatMap((value) =>
    isGroup(value) ? textsIn([...value.fields.values()].flat()) : isText(value) ? value : [],
  );
}

/** A resource before or after its change, with what its documents hold. Null and "" are not set. */
export class Side {
  readonly values = new Map<Place, Value[]>();
  readonly groups: Group[] = [];
  readonly policies: { place: Place; diff: KeyedDiff }[] = [];
  readonly root: Group;

  /** With no `attributes`, the resource doesn't exist on this side. */
  constructor(
    private readonly name: SideName,
    type: Place,
    attributes: Diff[] | null,
  ) {
    this.root = { place: type, parent: undefined, fields: new Map(), isPartial: false };
    if (!attributes) return;
    this.values.set(type, [this.root]);
    this.groups.push(this.root);
    for (const diff of attributes) this.read(diff, type, this.root);
    for (const group of this.groups) this.readPair(group);
  }

  at(place: Place): Value[] {
    return this.values.get(place) ?? [];
  }

  /** Whether some text at a matching path matches too. */
  has(path: RegExp, text: RegExp): boolean {
    for (const [place, all] of this.values) {
      if (all.some((one) => isText(one) && text.test(one)) && path.test(place.path)) return true;
    }
    return false;
  }

  private put(place: Place, holder: Group | undefined, value: Value): void {
    const [all, own] = [this.values.get(place), holder?.fields.get(place.key)];
    if (all) all.push(value);
    else this.values.set(place, [value]);
    if (own) own.push(value);
    else holder?.fields.set(place.key, [value]);
  }

  private open(place: Place, parent: Group): Group {
    const group: Group = { place, parent, fields: new Map(), isPartial: false };
    this.put(place, parent, group);
    this.groups.push(group);
    return group;
  }

  /** The tools leave the sign off some lines inside what comes or goes `whole`. */
  private read(diff: Diff, outer: Place, holder: Group, whole?: "add" | "remove"): void {
    if (diff.kind === "hidden" && diff.of === "element" && outer !== holder.place)
      return this.put(outer, holder, HIDDEN);
    if (diff.kind === "hidden" || diff.kind === "unparsed") return void (holder.isPartial = true);
    const op = diff.op === "same" ? (whole ?? "same") : diff.op;
    const absent = this.name === "before" ? "add" : "remove";
    const place = diff.key === null ? outer : outer.inside(diff.key);
    if (op === absent || place.isSkipped) return;

    const isNews = this.name === "after" && op !== "same";
    if (diff.kind === "value") {
      if (place.holdsPolicy) this.policies.push({ place, diff });
      return this.readScalar(diff.op === "same" ? diff.after : diff[this.name], place, holder, isNews);
    }
    if (diff.becomes && this.name === "after") return this.readScalar(diff.becomes, place, holder, true);
    if (isShownAsText(diff)) return this.put(place, holder, HIDDEN);
    if (place.holdsPolicy && (diff.kind === "json" || diff.kind === "text")) this.policies.push({ place, diff });
    if (diff.kind === "text") {
      const lines = diff.lines.filter((line) => line.op !== absent);
      return this.readText(lines.map(({ text }) => text).join("\n"), place, holder, isNews);
    }
    const inner = diff.kind === "object" || diff.kind === "block" ? this.open(place, holder) : holder;
    for (const child of diff.children) this.read(child, place, inner, op === "add" || op === "remove" ? op : undefined);
  }

  private readScalar(scalar: Scalar | undefined, place: Place, holder: Group, isNews: boolean): void {
    if (!scalar) return;
    if (scalar.type === "unknown") this.put(place, holder, UNKNOWN);
    else if (scalar.type === "sensitive") this.put(place, holder, isNews ? MASKED : HIDDEN);
    else if (scalar.type === "string" || !NOT_SET.test(scalar.text)) this.readText(scalar.text, place, holder, isNews);
  }

  private readText(text: string, place: Place, holder: Group, isNews: boolean): void {
    if (text === "") return;
    if (place.key === "server_properties") {
      for (const [, key = "", value = ""] of text.matchAll(/^ *([\w.]+) *= *(\S+)/gm))
        this.put(place.inside(key), undefined, value);
    }
    if (!place.holdsYaml || !text.includes(":")) return this.put(place, holder, text);
    const documents = documentsIn(text);
    if (!documents) this.put(place, holder, isNews ? UNREAD : HIDDEN);
    for (const document of documents ?? []) this.readPlain(document, place, holder, 0);
  }

  private readPlain(value: unknown, place: Place, holder: Group, depth: number): void {
    if (value === null || value === "" || place.isSkipped || depth > MAX_DEPTH) return;
    if (Array.isArray(value)) for (const item of value) this.readPlain(item, place, holder, depth + 1);
    else if (!isMapping(value)) this.put(place, holder, String(value));
    else {
      const group = this.open(place, holder);
      for (const [key, item] of Object.entries(value)) this.readPlain(item, place.inside(key), group, depth + 1);
    }
  }

  /** In Helm's `set` and a database's flags, one field names the setting that the other holds. */
  private readPair(group: Group): void {
    const values = group.fields.get("value");
    const name = values && (group.fields.get("name") ?? group.fields.get("key"))?.[0];
    if (!values || !isText(name)) return;
    const steps = name.replace(/\[\d+\]/g, "").split(/(?<!\\)\./, MAX_DEPTH);
    let { place } = group;
    for (const step of steps) if ((place = place.inside(step)).isSkipped) return;
    for (const value of values) this.put(place, undefined, value);
  }
}

/** Both sides, and many alike releases, hold the same text. */
const documentsIn = (text: string): unknown[] | null => parsed.memo(text).documents;
const parsed = new LRUCache<string, { documents: unknown[] | null }>({
  maxSize: 4 * LONGEST_YAML,
  sizeCalculation: (_, text) => text.length,
  memoMethod: (text) => ({ documents: parse(text) }),
});

function parse(text: string): unknown[] | null {
  if (text.length > LONGEST_YAML) return null;
  // Helm takes the last of a repeated key, and merges.
  const documents = [...parseAllDocuments(text, { logLevel: "silent", uniqueKeys: false, merge: true })];
  try {
    return documents.some(({ errors }) => errors.length > 0) ? null : documents.map((one): unknown => one.toJS());
  } catch {
    // An alias that names nothing, or too many of them.
    return null;
  }
}

/** Both sides of one change. */
export interface Sides {
  before: Side;
  after: Side;
  isUpdate: boolean;
}
