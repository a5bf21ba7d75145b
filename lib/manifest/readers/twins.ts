import { HELM_VALUES } from "../build/generators";
import { kindOf } from "../build/resource";
import { clusterIndex, findLiveSource } from "../fleet";
import { idOf, type LiveApplier } from "../live";
import { mayBeThisRepository, type Scope } from "../scope";
import { appliedAs, builtBy, findInUnit, type Built, type Unit } from "../unit";
import { statedReads, unitKey } from "../units";
import type { World } from "../world";
import { targetsOtherCluster } from "./appliers";
import type { Reader } from "./reader";
import { readerOf } from "./stated";

interface Twin {
  applier: LiveApplier;
  namespace: string;
  home: string;
  unit: Unit | undefined;
}

/** An artifact or a bucket may be made from any folder of this repository, unless it says that it is from another. */
function readsArtifact(scope: Scope, applier: LiveApplier, home: string): boolean {
  if (applier.kind === "Application") return applier.sources.some(({ url }) => url.startsWith("oci://"));
  const builtFrom = findLiveSource(scope.fleet, home, applier.uses[0])?.builtFrom;
  return applier.uses[0]?.kind !== "GitRepository" && (!builtFrom || mayBeThisRepository(scope, builtFrom));
}

/**
 * The live appliers that list an object of this one's kind and name, and in whose builds we find no manifest of it. However they
 * come by theirs, it may be from the same file.
 */
export function untracedTwins({ view, scope, units }: World, object: Built): Reader[] {
  const { name, namespace: ownNamespace } = appliedAs(object);
  const kind = kindOf(object.resource);
  const lacks = (unit: Unit, namespace: string): boolean =>
    builtBy(view, unit, HELM_VALUES).length === 0 && findInUnit(view, unit, { kind, namespace, name }).length === 0;
  const twinsIn = (home: string): Twin[] =>
    (clusterIndex(scope.fleet, home).namesakes.get(`${kind} ${name}`) ?? []).map((twin) => ({
      ...{ ...twin, home },
      unit: units.get(unitKey(home, twin.applier)),
    }));
  const isUntraced = ({ applier, namespace, home, unit }: Twin): boolean => {
    if (statedReads(view, scope, { applier, home, declaration: null }) !== null) return false;
    if (!unit) return readsArtifact(scope, applier, home);
    return view.remember(`lacks ${kind} ${namespace}/${name}`, () => lacks(unit, namespace), unit);
  };
  const isSameObject = ({ applier, namespace, home, unit }: Twin): boolean =>
    (unit?.cluster ?? home) === object.unit.cluster &&
    namespace === ownNamespace &&
    (unit !== undefined || !targetsOtherCluster(applier));
  const twins = view.remember(`twins ${kind} ${name}`, () => [...scope.fleet.keys()].flatMap(twinsIn), units);
  if (twins.every(isSameObject)) return [];
  return view
    .remember(`untraced ${kind} ${name}`, () => twins.filter(isUntraced), units)
    .filter((twin) => !isSameObject(twin))
    .map(({ applier, home }) => readerOf(idOf(applier) + (home && ` in ${home}`), null, []));
}
