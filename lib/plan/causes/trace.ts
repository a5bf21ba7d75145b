import { stepsOf } from "@/lib/syntax/address";
import type { Change, Diff } from "../model";
import { REPETITION, TRIGGERED } from "../reasons";
import { forces, someDiff } from "@/lib/plan/review/values";
import { blockOf, type Configuration, follow, type Followed, scopeOf, type Target } from "./configuration";

/** Where a chain of changes starts: an attribute of a change, or with none the change itself. */
export interface Root {
  change: Change;
  attribute: string | null;
  variables: string[];
}

/** Null among them stands for a cause that can't be followed. */
export type Roots = (Root | null)[];

const MAX_DEPTH = 200;
const MAX_ROOTS = 50;

const isChanged = (diff: Diff): boolean => "op" in diff && diff.op !== "same";
const keyOf = (diff: Diff): string => ("key" in diff && diff.key) || "";
const named = ({ attributes }: Change, name: string): Diff[] => attributes.filter((diff) => keyOf(diff) === name);
const lastKey = ({ address }: Change): string | undefined => /\[.*$/s.exec(stepsOf(address).steps.at(-1) ?? "")?.[0];

const isUnknown = (diff: Diff): boolean =>
  someDiff(diff, (one) => "op" in one && (one.kind === "value" ? one.after : one.becomes)?.type === "unknown");

/** The strings that change, as they were or as they will be. */
function changedTexts(diff: Diff, side: "before" | "after"): string[] {
  if ("children" in diff) return diff.children.flatMap((child) => changedTexts(child, side));
  const value = diff.kind === "value" && diff.op !== "same" ? diff[side] : undefined;
  return value && "text" in value && value.text && value.text !== "null" ? [value.text] : [];
}

/** The top-level attributes that make a change what it is: those that force it, or else all that differ. */
export function drivingAttributes({ action, attributes }: Change): string[] {
  if (action !== "replace" && action !== "update") return [];
  return [...new Set(attributes.filter(action === "replace" ? forces : isChanged).map(keyOf))].filter(Boolean);
}

/** Instances of one block that change for the same attribute have one cause. */
export const rootKey = ({ change, attribute }: Root): string =>
  `${blockOf(change.address)} ${attribute ?? `${change.action} ${change.reasons.join()}`}`;

function distinct(roots: Roots): Roots {
  const all = [...new Map(roots.map((root) => [root && rootKey(root), root])).values()];
  return all.length > MAX_ROOTS ? [...all.slice(0, MAX_ROOTS), null] : all;
}

function sharedBy(each: Roots[]): Roots {
  const has = (roots: Roots, key: string): boolean => roots.some((one) => one && rootKey(one) === key);
  const isShared = (key: string): boolean => each.every((roots) => has(roots, key));
  return distinct(each.flat()).map((root) => (root && isShared(rootKey(root)) ? root : null));
}

function isInstanceOf(address: string, target: string): boolean {
  const wanted = stepsOf(target).steps;
  return stepsOf(address).steps.every((step, at) => step === wanted[at] || step.startsWith(`${wanted[at]}[`));
}

/** Its block, and then that with its first key, to find instances without a search through them all. */
function keysOf(address: string): string[] {
  const block = blockOf(address);
  const keyed = stepsOf(address).steps.flatMap((step, at) => (step.endsWith("]") ? `${block} ${at} ${step}` : []));
  return [block, ...keyed.slice(0, 1)];
}

function once<K, V>(known: Map<K, V>, key: K, make: () => V): V {
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as V;
}

/** The changes that a reference may read, with the attribute that it reads changing in each. */
interface Sources {
  unknown: Change[];
  edited: Change[];
  byOldValue: Map<string, Change[]>;
  byNewValue: Map<string, Change[]>;
}

/**
 * One change follows from another only if it refers to it, and the plan shows that what it reads there changes
 * in the same way: both become unknown, or both take a new value.
 */
export class Tracer {
  private readonly byKeys = new Map<string, Change[]>();
  private readonly followed = new Map<string, Followed<unknown>>();
  private readonly sources = new Map<string, Sources>();
  private readonly roots = new Map<Change, Map<string | null, Roots>>();
  private readonly triggered = new Map<string, Roots>();
  private readonly deleted: Map<string, Change>;
  private readonly shared = new Map<Change[], Roots>();
  private depth = 0;

  constructor(
    changes: Change[],
    private readonly configuration: Configuration,
  ) {
    const current = changes.filter(({ deposed }) => deposed === undefined);
    this.deleted = new Map(current.flatMap((one) => (one.action === "delete" ? [[one.address, one]] : [])));
    for (const change of current) {
      for (const key of keysOf(change.address)) once(this.byKeys, key, () => []).push(change);
    }
  }

  /** Of a change, or of one of its attributes. */
  rootsOf(change: Change, attribute: string | null = null): Roots {
    const known = once(this.roots, change, () => new Map<string | null, Roots>());
    if (known.has(attribute) || this.depth > MAX_DEPTH) return known.get(attribute) ?? [null];
    // What a circle of references finds.
    known.set(attribute, [null]);
    this.depth++;
    const roots = distinct(attribute === null ? this.ofChange(change) : this.ofAttribute(change, attribute));
    this.depth--;
    known.set(attribute, roots);
    return roots;
  }

  private follow({ module, address }: Change, name: string): Followed<unknown> {
    return once(this.followed, `${module} ${blockOf(address)} ${name}`, () => {
      const [scope, rest] = scopeOf(this.configuration, address);
      return follow(scope, scope.module.resources.get(rest) ?? new Map(), [name]);
    });
  }

  private own(change: Change, attribute: string | null): Root {
    return { change, attribute, variables: attribute ? [...this.follow(change, attribute).variables] : [] };
  }

  private isSet(change: Change, name: string): boolean {
    return this.follow(change, name).definitions.size > 0;
  }

  private ofChange(change: Change): Roots {
    const { action, reasons } = change;
    if (reasons.includes(TRIGGERED)) return this.ofTriggers(change);
    if (action === "delete" && reasons.some((reason) => REPETITION.includes(reason))) return this.ofRepetition(change);
    const names = action === "read" ? change.attributes.filter(isUnknown).map(keyOf) : drivingAttributes(change);
    // What the provider works out anew is an effect, unless it forces the replacement.
    const driving = names.filter(
      (name) => action === "replace" || this.isSet(change, name) || !named(change, name).some(isUnknown),
    );
    const roots = driving.flatMap((name) => this.rootsOf(change, name));
    if (action === "replace" && reasons.length > 0 && !change.keepsOld) roots.push(this.own(change, null));
    return roots.length > 0 ? roots : [action === "update" || action === "replace" ? null : this.own(change, null)];
  }

  private ofAttribute(change: Change, name: string): Roots {
    const diffs = named(change, name);
    const { targets, variables } = this.follow(change, name);
    const texts = (side: "before" | "after"): string[] => diffs.flatMap((diff) => changedTexts(diff, side));
    const through = (pick: (sources: Sources) => Change[] | undefined): Roots[] =>
      targets.flatMap((target) => {
        const from = pick(this.sourcesOf(target));
        return from?.length ? [this.through(from, target)] : [];
      });

    const roots: Roots = [];
    if (diffs.some(isUnknown)) {
      // The old value tells which was read. Without it, a branch that is not taken would count as well.
      const read = this.holding(texts("before"), targets, "byOldValue").flat();
      const found = read.length > 0 ? read : sharedBy(through(({ unknown }) => unknown));
      roots.push(...(found.length > 0 ? found : [null]));
    }
    const passed = this.holding(texts("after"), targets, "byNewValue");
    roots.push(...passed.flat());
    if (roots.length > 0 && passed.every((some) => some.length > 0)) return roots;

    // A value can also be computed from one that changes, but a variable beside it may be what changed it.
    const computed = passed.some((some) => some.length > 0) ? [] : through(({ edited }) => edited);
    if (computed.length === 0) return [...roots, this.own(change, name)];
    return [...roots, ...(variables.size > 0 ? [null] : sharedBy(computed))];
  }

  /** For each text, the roots of the sources that have it. One list may gather thousands of values from as many targets. */
  private holding(texts: string[], targets: Target[], index: "byOldValue" | "byNewValue"): Roots[] {
    if (texts.length === 0) return [];
    const holders = new Map(texts.map((text): [string, [Change[], Target][]] => [text, []]));
    for (const target of targets) {
      const byValue = this.sourcesOf(target)[index];
      for (const text of (byValue.size < holders.size ? byValue : holders).keys()) {
        const from = byValue.get(text);
        if (from) holders.get(text)?.push([from, target]);
      }
    }
    return texts.map((text) => (holders.get(text) ?? []).flatMap(([from, target]) => this.through(from, target)));
  }

  /** We can't tell which of the sources are read, so only a cause that all of them have is certain. */
  private through(sources: Change[], target: Target): Roots {
    return once(this.shared, sources, () => this.common(sources, target));
  }

  private common(sources: Change[], { attribute }: Target): Roots {
    const each = sources.map((source) => {
      const passes = source.action === "update" || source.action === "replace";
      const isOwn = attribute && passes && (this.isSet(source, attribute) || !named(source, attribute).some(isUnknown));
      return this.rootsOf(source, isOwn ? attribute : null);
    });
    return sharedBy(each);
  }

  private changesAt(address: string): Change[] {
    const near = this.byKeys.get(keysOf(address).at(-1) ?? "") ?? [];
    return near.filter((change) => isInstanceOf(change.address, address));
  }

  private sourcesOf({ address, attribute }: Target): Sources {
    return once(this.sources, `${address} ${attribute}`, () => {
      const sources: Sources = { unknown: [], edited: [], byOldValue: new Map(), byNewValue: new Map() };
      for (const change of this.changesAt(address)) {
        if (change.action === "delete" || change.action === "forget") continue;
        const diffs = attribute ? named(change, attribute) : change.attributes;
        const note = (index: Map<string, Change[]>, some: Diff[], side: "before" | "after"): void => {
          const texts = new Set(some.flatMap((diff) => changedTexts(diff, side)));
          for (const text of texts) once(index, text, () => []).push(change);
        };
        const unknown = diffs.filter(isUnknown);
        if (unknown.length > 0) sources.unknown.push(change);
        else if (attribute && change.action !== "create" && diffs.some(isChanged)) sources.edited.push(change);
        note(sources.byOldValue, unknown, "before");
        if (attribute) note(sources.byNewValue, diffs, "after");
      }
      return sources;
    });
  }

  private ofTriggers(change: Change): Roots {
    const { targets } = this.follow(change, "replace_triggered_by");
    const roots = targets.flatMap((target) => {
      const { attribute, address } = target;
      const triggers = ({ action, attributes }: Change): boolean =>
        ["create", "update", "replace"].includes(action) &&
        (!attribute || attributes.some((diff) => keyOf(diff) === attribute && isChanged(diff)));
      return once(this.triggered, `${address} ${attribute}`, () =>
        this.through(this.changesAt(address).filter(triggers), target),
      );
    });
    const forced = drivingAttributes(change).flatMap((name) => this.rootsOf(change, name));
    return roots.length > 0 ? [...roots, ...forced] : [null, ...forced];
  }

  /** An instance that goes with the same instance of what it is repeated over. */
  private ofRepetition(change: Change): Roots {
    const name = this.isSet(change, "count") ? "count" : "for_each";
    const roots = this.follow(change, name).targets.flatMap(({ address }) => {
      const source = this.deleted.get(`${address}${lastKey(change)}`);
      return source ? this.rootsOf(source) : [];
    });
    return roots.length > 0 ? roots : [this.own(change, this.isSet(change, name) ? name : null)];
  }
}
