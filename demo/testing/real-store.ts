import { resources, type Kind, type KubeObject, type ObjectStore } from "@/demo/kube/objects";
import type { KubeClient, KubeRef } from "@/e2e/harness/kube-client";

/** Lets the stand-in controllers act on a real API server. It makes a namespace when an object first needs it. */
export function realStore(client: KubeClient): ObjectStore {
  const namespaces = new Set<string>();
  const ref = (kind: Kind, namespace: string, name: string): KubeRef => ({
    apiVersion: resources[kind].apiVersion,
    kind,
    metadata: { namespace, name },
  });

  return {
    list: async (kind, namespace) => (await client.list(resources[kind].apiVersion, kind, namespace)) as KubeObject[],
    get: async (kind, namespace, name) =>
      ((await client.get(ref(kind, namespace, name))) as KubeObject | null) ?? undefined,
    async put({ status: _status, ...object }) {
      if (!namespaces.has(object.metadata.namespace)) await client.createNamespace(object.metadata.namespace);
      namespaces.add(object.metadata.namespace);
      await client.apply(object);
    },
    async putStatus(object) {
      await client.setStatus(object, object.status).catch(async (error: unknown) => {
        if (await client.get(object)) throw error;
      });
    },
    delete: (kind, namespace, name) => client.delete(ref(kind, namespace, name)),
  };
}
