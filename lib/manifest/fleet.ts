import { idOf, type Fleet, type LiveApplier, type LiveObject, type LiveSource, type ObjectRef } from "./live";

interface ClusterIndex {
  byId: Map<string, LiveObject>;
  /** By a source's id, the ids of what reads it. */
  users: Map<string, string[]>;
  /** By an object's id, the appliers that list it as theirs. */
  listers: Map<string, LiveApplier[]>;
  appliers: LiveApplier[];
}

const NO_OBJECTS: readonly LiveObject[] = [];
const indexes = new WeakMap<readonly LiveObject[], ClusterIndex>();

export function clusterIndex(fleet: Fleet, cluster: string): ClusterIndex {
  const objects = fleet.get(cluster) ?? NO_OBJECTS;
  const known = indexes.get(objects);
  if (known) return known;

  const index: ClusterIndex = { byId: new Map(), users: new Map(), listers: new Map(), appliers: [] };
  for (const object of objects) {
    const id = idOf(object);
    index.byId.set(id, object);
    for (const source of object.uses) append(index.users, idOf(source), id);
    if (object.kind !== "Kustomization" && object.kind !== "Application") continue;
    index.appliers.push(object);
    for (const listed of object.inventory) append(index.listers, listed, object);
  }
  indexes.set(objects, index);
  return index;
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

export function findLive(fleet: Fleet, cluster: string, ref: ObjectRef): LiveObject | undefined {
  return clusterIndex(fleet, cluster).byId.get(idOf(ref));
}

export function findLiveSource(fleet: Fleet, cluster: string, ref: ObjectRef | undefined): LiveSource | undefined {
  const found = ref && findLive(fleet, cluster, ref);
  return found && "builtFrom" in found ? found : undefined;
}
