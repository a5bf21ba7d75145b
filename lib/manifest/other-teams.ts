import { cached } from "@/lib/cached";
import type { StackRef } from "@/lib/stack/ref";
import type { Fleet } from "./live";
import { findCode, findOrigin } from "./origin";

/** As refusals and warnings name an object: `Kind namespace/name`. */
const OBJECT = /\b([A-Z][A-Za-z]+) ([a-z0-9-]+)\/[a-z0-9]+(?:[.-]+[a-z0-9]+)*/g;

const stackNamespaces = new WeakMap<Fleet, Set<string>>();

function namespacesWithStacks(fleet: Fleet): Set<string> {
  return new Set([...fleet.values()].flat().flatMap(({ kind, namespace }) => (kind === "Terraform" ? namespace : [])));
}

/** Teams share kustomizations and sources, and whoever may change one's stack may not see the other's objects. */
export function withoutOtherTeams(fleet: Fleet, stacks: StackRef[], texts: string[]): string[] {
  if (texts.length === 0) return texts;
  // Another team's namespace is one with stacks, unless one of these stacks, its source or its applier is in it.
  const others = new Set(cached(stackNamespaces, fleet, () => namespacesWithStacks(fleet)));
  for (const stack of stacks) {
    const origin = findOrigin(stack, fleet);
    for (const own of [stack, findCode(stack, fleet), origin.ok && origin.value.applier])
      if (own) others.delete(own.namespace);
  }
  const unnamed = (whole: string, kind: string, namespace: string, at: number): string =>
    others.has(namespace) ? `${at === 0 ? "Another" : "another"} namespace's ${kind}` : whole;
  return [...new Set(texts.map((text) => text.replace(OBJECT, unnamed)))];
}
