import { cached } from "@/lib/cached";
import type { Outcome } from "@/lib/outcome";
import type { StackRef } from "@/lib/stack/ref";
import type { Fleet } from "./live";
import { findCode, findOrigin } from "./origin";

/** As refusals name an object: `Kind namespace/name`. */
const OBJECT = /\b([A-Z][A-Za-z]+) ([a-z0-9-]+)\/[a-z0-9]+(?:[.-]+[a-z0-9]+)*/g;

const stackNamespaces = new WeakMap<Fleet, Set<string>>();

function namespacesWithStacks(fleet: Fleet): Set<string> {
  return new Set([...fleet.values()].flat().flatMap(({ kind, namespace }) => (kind === "Terraform" ? namespace : [])));
}

/** Teams share kustomizations and sources, and whoever may change one's stack may not see the other's objects. */
export function withoutOtherTeams<T>(fleet: Fleet, stack: StackRef, result: Outcome<T>): Outcome<T> {
  if (result.ok) return result;
  // Another team's namespace is one with stacks, unless this stack, its source or its applier is in it.
  const others = new Set(cached(stackNamespaces, fleet, () => namespacesWithStacks(fleet)));
  const origin = findOrigin(stack, fleet);
  for (const own of [stack, findCode(stack, fleet), origin.ok && origin.value.applier])
    if (own) others.delete(own.namespace);
  const detail = result.problem.detail.replace(OBJECT, (whole, kind: string, namespace: string) =>
    others.has(namespace) ? `another namespace's ${kind}` : whole,
  );
  return { ok: false, problem: { ...result.problem, detail } };
}
