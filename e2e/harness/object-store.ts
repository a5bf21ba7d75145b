import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { resources, type Kind, type KubeObject, type ObjectStore } from "@/demo/kube/objects";
import { collectionPath, type KubeClient, type KubeRef } from "./kube-client";

const CHUNK_BYTES = 2 ** 20;
const PLAN = "infra.contrib.fluxcd.io/plan";

/**
 * Lets the demo's controllers act on a real API server. It makes a namespace when an object first needs it.
 * `planOf` gives a stack's plan text: a chunk is stored from its bytes, as the real controller does.
 */
export function realObjectStore(admin: KubeClient, planOf: (stack: string) => string): ObjectStore {
  const namespaces = new Set<string>();
  const ref = (kind: Kind, namespace: string, name: string): KubeRef => ({
    apiVersion: resources[kind].apiVersion,
    kind,
    metadata: { namespace, name },
  });

  return {
    list: async (kind, namespace) => (await admin.list(resources[kind].apiVersion, kind, namespace)) as KubeObject[],
    get: async (kind, namespace, name) => ((await admin.get(ref(kind, namespace, name))) as KubeObject) ?? undefined,
    async put({ status, ...object }) {
      const { namespace, annotations = {} } = object.metadata;
      if (!namespaces.has(namespace)) await admin.createNamespace(namespace);
      namespaces.add(namespace);
      const { [`${PLAN}-chunk`]: chunk, [`${PLAN}-full-name`]: stack = "" } = annotations;
      if (chunk === undefined) return void (await admin.apply(object));
      const bytes = Buffer.from(planOf(stack)).subarray(Number(chunk) * CHUNK_BYTES, (Number(chunk) + 1) * CHUNK_BYTES);
      const path = collectionPath("v1", "ConfigMap", namespace);
      await admin.call("POST", path, configMapProtobuf(object, bytes), "application/vnd.kubernetes.protobuf");
    },
    async putStatus(object) {
      await admin.setStatus(object, object.status).catch(async (error: unknown) => {
        if (await admin.get(object)) throw error;
      });
    },
    delete: (kind, namespace, name) => admin.delete(ref(kind, namespace, name)),
  };
}

type Field = [number: number, value: string | Uint8Array];

function message(...fields: Field[]): Uint8Array {
  const writer = new BinaryWriter();
  for (const [number, value] of fields) writer.tag(number, WireType.LengthDelimited).bytes(Buffer.from(value));
  return writer.finish();
}

/** JSON can't carry half a character. The field numbers are those of Kubernetes' generated.proto files. */
function configMapProtobuf({ metadata }: KubeObject, plan: Uint8Array): Uint8Array {
  const map = (number: number, entries: Record<string, string | Uint8Array> = {}): Field[] =>
    Object.entries(entries).map(([key, value]) => [number, message([1, key], [2, value])]);
  const owners = (metadata.ownerReferences ?? []).map(({ kind, name, uid, apiVersion }): Field => [
    13,
    message([1, kind], [3, name], [4, uid], [5, apiVersion]),
  ]);
  const meta = message([1, metadata.name], ...map(11, metadata.labels), ...map(12, metadata.annotations), ...owners);
  const configMap = message([1, meta], ...map(2, { tfplan: plan }));
  return Buffer.concat([Buffer.from("k8s\0"), message([1, message([1, "v1"], [2, "ConfigMap"])], [2, configMap])]);
}
