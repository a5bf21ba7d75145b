import { cached } from "@/lib/cached";
import { idOf, type Fleet, type LiveApplier, type LiveObject, type LiveSource, type ObjectRef } from "./live";

interface ClusterIndex {
  byId: Map<string, LiveObject>;
  /** By a source's id, the ids of what reads it. */
  users: Map<string, string[]>;
  /** By an object's id, the appliers that list it as theirs. */
  listers: Map<string, LiveApplier[]>;
  /** By `kind name`, the same in whichever namespace. */
  namesakes: Map<string, { applier: LiveApplier; namespace: string }[]>;
  appliers: LiveApplier[];
}

const NO_OBJECTS: readonly LiveObject[] = [];
const indexes = new WeakMap<readonly LiveObject[], ClusterIndex>();

export function clusterIndex(fleet: Fleet, cluster: string): ClusterIndex {
  const objects = fleet.get(cluster) ?? NO_OBJECTS;
  return cached(indexes, objects, () => indexOf(objects));
}

function indexOf(objects: readonly LiveObject[]): ClusterIndex {
  const index: ClusterIndex = {
    byId: new Map(),
    users: new Map(),
    listers: new Map(),
    namesakes: new Map(),
    appliers: [],
  };
  for (const object of objects) {
    const id = idOf(object);
    index.byId.set(id, object);
    for (const source of object.uses) cached(index.users, idOf(source), () => []).push(id);
    if (object.kind !== "Kustomization" && object.kind !== "Application") continue;
    index.appliers.push(object);
    for (const listed of object.inventory) {
      const [, kind, namespace = "", name] = /^(\S*) ([^/]*)\/(.*)$/s.exec(listed) ?? [];
      cached(index.listers, listed, () => []).push(object);
      cached(index.namesakes, `${kind} ${name}`, () => []).push({ applier: object, namespace });
    }
  }
  return index;
}

export function findLive(fleet: Fleet, cluster: string, ref: ObjectRef): LiveObject | undefined {
  return clusterIndex(fleet, cluster).byId.get(idOf(ref));
}

export function findLiveSource(fleet: Fleet, cluster: string, ref: ObjectRef | undefined): LiveSource | undefined {
  const found = ref && findLive(fleet, cluster, ref);
  return found && "builtFrom" in found ? found : undefined;
}
