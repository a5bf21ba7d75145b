import { LRUCache } from "lru-cache";
import { get, groupOf, mappingAt, textAt, type Mapping } from "@/lib/syntax/data";
import type { Query } from "./query";
import { identityOf, kindOf, type Resource } from "./resource";

const LITERAL = /^[\w-]*$/;

const patterns = new LRUCache<string, RegExp>({
  max: 1000,
  memoMethod: (pattern) => {
    try {
      return new RegExp(`^(?:${pattern})$`);
    } catch {
      return /(?!)/;
    }
  },
});

function matches(pattern: string, actual: string): boolean {
  if (pattern === "" || pattern === actual) return true;
  return !LITERAL.test(pattern) && patterns.memo(pattern).test(actual);
}

/** Go runs any pattern in linear time. JavaScript doesn't, and lacks some of Go's syntax. */
export function isFollowable(target: Mapping): boolean {
  return ["group", "version", "kind", "name", "namespace"].every((key) => {
    const pattern = textAt(target, key);
    return !/\)[*+{]|\(\?[^:]|\[\[:/.test(pattern) && pattern.split(/[*+{]/).length <= 5;
  });
}

/** The kinds that a target selects, or null if its pattern is more than a list of them. */
export function kindsIn(target: Mapping): string[] | null {
  const [, bare, grouped] = /^(\w+(?:\|\w+)*)$|^\((\w+(?:\|\w+)*)\)$/.exec(textAt(target, "kind")) ?? [];
  return (bare ?? grouped)?.split("|") ?? null;
}

/** What every object that the target selects has in it, now or under an earlier name. */
export function queryFor(target: Mapping): Query {
  const name = textAt(target, "name");
  return { kinds: kindsIn(target), ...(name !== "" && LITERAL.test(name) && { words: [name] }) };
}

/** Whether the target names one object, as opposed to whatever fits. */
export function isNarrow(target: Mapping): boolean {
  return /^(?:[\w.-]|\\[.${}])+$/.test(textAt(target, "name"));
}

/** A kustomize `target`, as a test. Names are patterns, tried on the first name and on the present one. */
export function selector(target: Mapping): (resource: Resource) => boolean {
  const [group = "", version = "", kind = "", name = "", namespace = "", labels = "", annotations = ""] = [
    ...["group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"],
  ].map((key) => textAt(target, key));

  return (resource) => {
    const now = identityOf(resource);
    const first = resource.formerly[0] ?? now;
    const { value } = resource;
    return (
      (matches(name, now.name) || matches(name, first.name)) &&
      (matches(namespace, now.namespace || "default") || matches(namespace, first.namespace || "default")) &&
      matches(kind, kindOf(resource)) &&
      matches(group, groupOf(value)) &&
      matches(version, textAt(value, "apiVersion").replace(/^.*\//, "")) &&
      meetsSelector(labels, mappingAt(value, "metadata", "labels")) &&
      meetsSelector(annotations, mappingAt(value, "metadata", "annotations"))
    );
  };
}

/** A patch without a target names its object in full, by any name that the object has had. */
export function isNamedBy(patch: unknown, resource: Resource): boolean {
  const wanted = identityOf({ value: patch });
  return (
    textAt(patch, "kind") === kindOf(resource) &&
    textAt(patch, "apiVersion") === textAt(resource.value, "apiVersion") &&
    [...resource.formerly, identityOf(resource)].some(
      ({ name, namespace }) => name === wanted.name && (namespace || "default") === (wanted.namespace || "default"),
    )
  );
}

/** Kubernetes' label selectors: `a=b,c!=d,e in (f,g),!h`. */
function meetsSelector(expression: string, labels: Mapping): boolean {
  if (expression.trim() === "") return true;
  return expression.split(/,(?![^(]*\))/).every((requirement) => {
    const [, absent, key = "", operator, operand = ""] =
      /^(!?)\s*([^\s=!(]+)\s*(==|=|!=|in\b|notin\b)?\s*\(?([^)]*)\)?$/.exec(requirement.trim()) ?? [];
    const actual = get(labels, key);
    if (operator === undefined) return (actual === undefined) === (absent === "!");
    const isAmong = actual !== undefined && operand.split(",").some((value) => value.trim() === String(actual));
    return isAmong === (operator !== "!=" && operator !== "notin");
  });
}
