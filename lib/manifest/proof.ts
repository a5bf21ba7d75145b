import { HELM_VALUES } from "./build/generators";
import { differingObjects } from "./build/query";
import { keyOf } from "./build/recipe";
import { identityOf, kindOf, type Resource } from "./build/resource";
import { differences, same, type Path } from "@/lib/syntax/data";
import { idOf } from "./live";
import { possibleReaders } from "./readers/possible";
import type { Reader } from "./readers/reader";
import { untracedTwins } from "./readers/twins";
import { appliedAs, buildUnit, builtBy, type Built, type Unit } from "./unit";
import { mayDeclareUnits, unitsReading, worldOf, type World } from "./world";

export interface Rewrite {
  file: string;
  /** Null removes the file. */
  text: string | null;
}

/** An object that is built differently after an edit. */
export interface Change {
  unit: Unit;
  before: Resource | null;
  after: Resource | null;
  paths: Path[];
}

export interface Trial {
  world: World;
  changes: Change[];
  /** The edit makes a unit appear or vanish, or a build fail. */
  breaks: boolean;
  /** What we don't evaluate, and that may read a rewritten file. */
  unproved: Reader[];
}

const MAY_BE_TWINS: [string, ...string[]] = ["Terraform", "HelmRelease", "ResourceSet"];

/**
 * Builds again, for every cluster, whatever reads the rewritten files, and says what comes out differently.
 * Objects that differ only in the annotation `aside` may be left out of the changes.
 */
export function tryRewrites(before: World, rewrites: readonly Rewrite[], aside?: Path): Trial {
  const view = rewrites.reduce((current, { file, text }) => current.with(file, text), before.view);
  const files = new Set(rewrites.map(({ file }) => file));
  const removes = rewrites.some(({ text }) => text === null);
  const readers = [
    ...new Set([...unitsReading(view, before, files), ...(removes ? unitsReading(before.view, before, files) : [])]),
  ];
  const world = readers.some((unit) => mayDeclareUnits(view, unit))
    ? worldOf(view, before.scope, before.roots)
    : { ...before, view };
  const changes: Change[] = [];
  const annotated: Built[] = [];
  let breaks = world.units.size !== before.units.size;

  for (const unit of world.units === before.units ? readers : world.units.values()) {
    const earlier = before.units.get(unit.key);
    if (!earlier) {
      breaks = true;
      continue;
    }
    const isSame = earlier === unit || same(earlier.recipes.map(keyOf), unit.recipes.map(keyOf));
    if (isSame && !readers.includes(earlier)) continue;
    const { old, fresh, isAsideSet } = differingObjects(
      [before.view, buildUnit(before.view, earlier)],
      [view, buildUnit(view, unit)],
      files,
      aside,
    );
    if (isAsideSet) annotated.push(...builtBy(before.view, earlier, ...MAY_BE_TWINS));
    breaks ||= fresh.gaps.length > old.gaps.length;
    changes.push(...compare(unit, old.resources, fresh.resources));
  }
  const edited = changes.flatMap(({ unit, before: resource }) =>
    resource && MAY_BE_TWINS.includes(kindOf(resource)) ? [{ unit, resource }] : [],
  );
  return {
    world,
    changes,
    breaks,
    unproved: [
      ...possibleReaders(before, view, [...files], readers),
      ...[...edited, ...annotated].flatMap((object) => untracedTwins(before, object)),
    ],
  };
}

function compare(unit: Unit, old: readonly Resource[], fresh: readonly Resource[]): Change[] {
  const isAligned = old.length === fresh.length;
  const differs = (resource: Resource, index: number, others: readonly Resource[]): boolean =>
    !isAligned || resource.value !== others[index]?.value;
  const before = byName(old.filter((resource, index) => differs(resource, index, fresh)));
  const after = byName(fresh.filter((resource, index) => differs(resource, index, old)));
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key) => {
    const paths = differences(before.get(key)?.value, after.get(key)?.value);
    return paths.length === 0 ? [] : [{ unit, before: before.get(key) ?? null, after: after.get(key) ?? null, paths }];
  });
}

function byName(resources: readonly Resource[]): Map<string, Resource> {
  const named = new Map<string, Resource>();
  for (const resource of resources) {
    let key = idOf({ kind: kindOf(resource), ...identityOf(resource) });
    while (named.has(key)) key += "'";
    named.set(key, resource);
  }
  return named;
}

export function isChangeTo({ unit, before }: Change, built: Built): boolean {
  return unit.key === built.unit.key && before !== null && same(before.value, built.resource.value);
}

/** An edit to an applier's inline patches or values changes that applier too: that is how it travels. */
export function isOnTheWay(change: Change, unit: Unit): boolean {
  const { declaration } = unit;
  if (declaration === null) return false;
  if (!isChangeTo(change, declaration)) return isOnTheWay(change, declaration.unit);
  return change.paths.every((path) => path.some((key) => key === "patches" || key === "kustomize" || key === "helm"));
}

export function describe({ unit, before, after }: Change): string {
  const resource = before ?? after;
  if (resource === null || kindOf(resource) === HELM_VALUES) return `the Helm values of ${unit.label}`;
  const { namespace, name } = appliedAs({ unit, resource });
  return `${kindOf(resource)} ${namespace === "" ? "" : `${namespace}/`}${name} of ${unit.label}`;
}
