import { done, type Outcome } from "@/lib/outcome";
import { groupBy } from "@/lib/group-by";
import { get, listAt, pick, same, textAt, type Mapping } from "@/lib/syntax/data";
import { findApplier } from "../applier";
import { generatorsOf } from "../artifact-generator";
import { identityOf, kindOf } from "../build/resource";
import { additions } from "../candidates";
import { findLive, findLiveSource } from "../fleet";
import { idOf, type LiveSource, type ObjectRef } from "../live";
import { appended, newFiles, withoutObjects } from "../objects";
import { tryRewrites } from "../proof";
import { refused } from "../refusal";
import type { Site } from "../site";
import { postBuildOf } from "../substitution";
import { appliedAs, candidatesIn, hasObjectIn, isExactly, manifestFile, mentions } from "../unit";
import type { Built, Unit } from "../unit";
import { filtersOf, unitKey } from "../units";
import { unitsIn, type World } from "../world";
import { writeByOneOf } from "../write";
import { blockYaml } from "../yaml/text";
import { removeFromApplier } from "./applier";
import { bringers, isReference, type Home } from "./lines";
import { APPROVALS_NAME } from "./names";

// The objects that bring a namespace's approvals to the cluster. All its appliers share them.

export const homeOf = ({ home, applier }: Unit): Home => ({ cluster: home, namespace: applier.namespace });

const refOf = (object: Mapping): ObjectRef => ({ kind: textAt(object, "kind"), ...identityOf({ value: object }) });

function inGit(world: World, cluster: string, ref: ObjectRef): Built[] {
  return unitsIn(world, cluster)
    .filter((unit) => mentions(world.view, unit, APPROVALS_NAME))
    .flatMap((unit) => candidatesIn(world.view, unit, { kinds: [ref.kind], name: ref.name }))
    .filter((built) => isExactly(built, ref));
}

/** In this tree, or in the cluster from somewhere else. What this tree no longer has is on its way out. */
function areThere(world: World, { cluster, namespace }: Home): boolean {
  const ref = { kind: "Kustomization", namespace, name: APPROVALS_NAME };
  if (inGit(world, cluster, ref).length > 0) return true;
  const live = findLive(world.scope.fleet, cluster, ref);
  const applied = live && findApplier(live, cluster, world.scope.fleet);
  if (!applied?.ok) return live !== undefined;
  return world.units.get(unitKey(applied.value.home, applied.value.applier))?.readsCopy !== false;
}

/** The applier's own, or behind a generated artifact the one that reads this tree. */
function sourceOf({ scope }: World, { home, applier }: Unit): LiveSource | undefined {
  const [ref] = applier.uses;
  const copied = ref ? generatorsOf(scope.fleet, home, ref).flatMap(({ uses }) => uses) : [];
  return findLiveSource(scope.fleet, home, copied.find((source) => filtersOf(scope, home, source)) ?? ref);
}

/** Those that the stack's applier lacks. */
export function missingBringers(world: World, { unit }: Site): Mapping[] {
  const source = sourceOf(world, unit);
  return !source || areThere(world, homeOf(unit)) ? [] : bringers(homeOf(unit), source);
}

/** Why a unit is a poor one to apply them. */
function drawbackOf({ applier, label, declaration }: Unit): string | null {
  if (applier.kind !== "Kustomization") return null;
  if (get(declaration?.resource.value, "spec", "wait") === true) {
    return `${label} has \`wait: true\`, so it is not ready while the approvals branch holds a file that is refused.`;
  }
  const account = textAt(declaration?.resource.value, "spec", "serviceAccountName");
  return ["", "kustomize-controller"].includes(account)
    ? null
    : `${label} runs as ${account}, which must be allowed to make a ServiceAccount, a Role, a RoleBinding and Flux's objects.`;
}

/**
 * An object in each build that could take more. The applier's parents come first, so that the objects outlast the
 * applier. A build that has nothing in the namespace yet may run before the namespace is made.
 */
function hostsFor({ view }: World, { unit, manifest }: Site, namespace: string): Record<"parents" | "own", Built[]> {
  const parents = unit.declaration ? [unit.declaration] : [];
  for (const { unit: parent } of parents) if (parent.declaration) parents.push(parent.declaration);
  const rank = (host: Built): number => Number(drawbackOf(host.unit) !== null);
  const fits = (host: Built): boolean =>
    host.unit.isLive &&
    host.unit.cluster === unit.home &&
    (namespace === "flux-system" || hasObjectIn(view, host, namespace));
  return {
    parents: parents.filter(fits).sort((a, b) => rank(a) - rank(b)),
    own: manifest && fits(manifest) ? [manifest] : [],
  };
}

const substance = (object: unknown): unknown => pick(object, ["spec", "rules", "roleRef", "subjects"]);

/**
 * A parent often patches all its Kustomizations, with variables from a Secret among other things. Whoever can push to the
 * branch could then read those, so a last patch puts the spec back.
 */
const restoring = (object: Mapping): Mapping => ({
  target: refOf(object),
  patch: blockYaml([{ op: "replace", path: "/spec", value: object.spec }]),
});

function restore(world: World, cluster: string, object: Mapping): World {
  const [built] = inGit(world, cluster, refOf(object));
  const declaration = built?.unit.declaration;
  if (!declaration || !object.spec) return world;
  const rewrites = additions(world.view, declaration, ["spec", "patches"], restoring(object));
  const restored = writeByOneOf(world, built, ["spec"], object.spec, rewrites);
  return restored.ok ? restored.value : world;
}

/** The world with the objects in the host's build, and nothing else changed. */
function addedTo(world: World, host: Built, objects: Mapping[]): World | null {
  const { view } = world;
  const names = [APPROVALS_NAME, `${APPROVALS_NAME}-${textAt(objects[0], "metadata", "namespace")}`];
  const ways = [
    ...names.flatMap((name) => [...newFiles(view, host, objects, `${name}.yaml`)]),
    ...appended(view, host, objects),
  ];
  for (const rewrites of ways) {
    const { changes, breaks, unproved, world: after } = tryRewrites(world, rewrites);
    const isOnlyAdded =
      changes.length === objects.length &&
      changes.every(({ unit, before }) => before === null && unit.key === host.unit.key);
    const keepsNames = (): boolean =>
      objects.every((object) => inGit(after, host.unit.cluster, refOf(object)).length === 1);
    if (isOnlyAdded && !breaks && unproved.length === 0 && keepsNames()) return after;
  }
  return null;
}

/** Into the first build that leaves them as they are, or else the first in which a patch can put them back. */
function place(world: World, hosts: Built[], objects: Mapping[]): { world: World; unit: Unit } | null {
  for (const mayRestore of [false, true]) {
    for (const host of hosts) {
      const { unit } = host;
      const changedIn = (at: World): Mapping[] =>
        objects.filter(
          (object) => !same(substance(inGit(at, unit.cluster, refOf(object))[0]?.resource.value), substance(object)),
        );
      const added = addedTo(world, host, objects);
      const after =
        added && mayRestore ? changedIn(added).reduce((at, object) => restore(at, unit.cluster, object), added) : added;
      if (after && changedIn(after).length === 0) return { world: after, unit };
    }
  }
  return null;
}

export function addBringers(world: World, site: Site): Outcome<World> {
  const { unit } = site;
  const objects = missingBringers(world, site);
  const source = sourceOf(world, unit);
  if (source && objects.length > 0 && source.urlHadCredentials) {
    return refused(
      "cannot-copy-source",
      `The address in ${idOf(source)} holds credentials, which we won't copy into Git.`,
    );
  }
  if (source && objects.length > 0 && source.spec.verify) {
    world.scope.warnings.add(
      `${idOf(source)} verifies signatures, and so does the approvals branch's source. An approval arrives only if a trusted key signs its merge.`,
    );
  }

  let current = world;
  for (const [namespace, group] of groupBy(objects, (object) => refOf(object).namespace)) {
    const { parents, own } = hostsFor(current, site, namespace);
    const placed = place(current, parents, group) ?? place(current, own, group);
    if (!placed) {
      return refused(
        "cannot-prove",
        `We find no place in this repository that puts the objects of the approvals branch into the namespace ${namespace}, unchanged and in this cluster alone.`,
      );
    }
    const drawback = drawbackOf(placed.unit);
    if (drawback) world.scope.warnings.add(drawback);
    current = placed.world;
  }
  return done(current);
}

/** Takes them out once no applier of the namespace reads the ConfigMap. Where they can't be, they do no harm. */
export function removeBringers(world: World, { unit }: Site): Outcome<World> {
  const { cluster, namespace } = homeOf(unit);
  const readers = (world.scope.fleet.get(cluster) ?? []).flatMap((live) =>
    live.kind === "Kustomization" && !world.units.has(unitKey(cluster, live))
      ? { applier: live, postBuild: live.postBuild }
      : [],
  );
  const written = [...world.units.values()]
    .filter(({ home }) => home === cluster)
    .map((one) => ({ applier: one.applier, postBuild: postBuildOf(one) }));
  if (
    [...readers, ...written].some(
      ({ applier, postBuild }) => applier.namespace === namespace && postBuild?.substituteFrom.some(isReference),
    )
  ) {
    return done(world);
  }

  const named = (kind: string): ObjectRef => ({ kind, namespace, name: APPROVALS_NAME });
  const [bringer] = inGit(world, cluster, named("Kustomization"));
  if (!bringer) return done(world);
  const sourceRef = get(bringer.resource.value, "spec", "sourceRef");
  const source = {
    kind: "GitRepository",
    name: textAt(sourceRef, "name"),
    namespace: textAt(sourceRef, "namespace") || namespace,
  };
  // A source that was written by hand may serve other namespaces too.
  const isOurs = [
    `${APPROVALS_NAME}-${namespace}`,
    ...(source.namespace === namespace ? [APPROVALS_NAME] : []),
  ].includes(source.name);
  const refs = [...["Kustomization", "ServiceAccount", "Role", "RoleBinding"].map(named), ...(isOurs ? [source] : [])];
  const found = (at: World): Built[] => refs.flatMap((ref) => inGit(at, cluster, ref));

  let current = world;
  for (const file of new Set(found(world).map(manifestFile))) {
    const after = withoutObjects(
      current,
      found(current).filter((built) => manifestFile(built) === file),
    );
    if (!after)
      world.scope.warnings.add(`The objects named ${APPROVALS_NAME} in ${file} are no longer needed. Remove them.`);
    current = after ?? current;
  }
  for (const built of found(world)) {
    const ref = { kind: kindOf(built.resource), ...appliedAs(built) };
    const isRestoring = (patch: unknown): boolean => same(get(patch, "target"), ref);
    if (
      inGit(current, cluster, ref).length > 0 ||
      !listAt(built.unit.declaration?.resource.value, "spec", "patches").some(isRestoring)
    )
      continue;
    const removed = removeFromApplier(current, built.unit, ["spec", "patches"], isRestoring);
    if (removed.ok) current = removed.value;
  }
  return done(current);
}
