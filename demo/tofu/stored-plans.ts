import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import type { KubeObject, ObjectStore } from "@/demo/kube/objects";
import type { Terraform } from "./terraform";

const prefix = "infra.contrib.fluxcd.io/plan";
const chunkBytes = 1024 * 1024;

export type PlanForm = "human" | "json";

/** The ConfigMaps or Secrets in which the controller keeps a readable plan. */
export function planObjects(stack: Terraform, savedPlan: string, form: PlanForm, plan: string): KubeObject[] {
  const { name, namespace, uid = "" } = stack.metadata;
  const workspace = stack.spec.workspace ?? "default";
  const isJson = form === "json";
  const fullName = isJson ? `${name}.json` : name;
  const bytes = isJson ? gzipSync(plan) : Buffer.from(plan);
  const count = Math.max(Math.ceil(bytes.length / chunkBytes), 1);

  return Array.from({ length: count }, (_, index) => {
    const chunk = bytes.subarray(index * chunkBytes, (index + 1) * chunkBytes);
    const metadata = {
      name: `tfplan-${workspace}-${fullName}${count > 1 ? `-${index}` : ""}`,
      namespace,
      labels: { [`${prefix}-name`]: labelValue(fullName), [`${prefix}-workspace`]: labelValue(workspace) },
      annotations: {
        savedPlan,
        [`${prefix}-full-name`]: fullName,
        [`${prefix}-full-workspace`]: workspace,
        [`${prefix}-hash`]: sha256(count > 1 ? chunk : plan),
        ...(count > 1 && { [`${prefix}-chunk`]: String(index) }),
        ...(isJson && { encoding: "gzip" }),
      },
      ownerReferences: [{ apiVersion: stack.apiVersion, kind: stack.kind, name, uid }],
    };
    return isJson
      ? { apiVersion: "v1", kind: "Secret", metadata, type: "Opaque", data: { tfplan: chunk.toString("base64") } }
      : { apiVersion: "v1", kind: "ConfigMap", metadata, data: { tfplan: asServed(chunk) } };
  });
}

/** Deletes the old objects, then creates the new ones one by one. Those of the other form stay behind. */
export async function storePlan(
  store: ObjectStore,
  stack: Terraform,
  savedPlan: string,
  form: PlanForm,
  plan: string,
): Promise<void> {
  const kind = form === "json" ? "Secret" : "ConfigMap";
  for (const { metadata } of await store.list(kind, stack.metadata.namespace)) {
    const isOld = metadata.ownerReferences?.some(({ uid }) => uid === stack.metadata.uid);
    if (isOld) await store.delete(kind, metadata.namespace, metadata.name);
  }
  for (const object of planObjects(stack, savedPlan, form, plan)) await store.put(object);
}

/** In JSON, the API server gives one U+FFFD for each byte of a character that the cut went through. */
function asServed(chunk: Buffer): string {
  const whole = new TextDecoder("utf-8", { ignoreBOM: true }).decode(chunk, { stream: true });
  let leading = 0;
  while (((chunk[leading] ?? 0) & 0xc0) === 0x80) leading++;
  const trailing = chunk.length - leading - Buffer.byteLength(whole.slice(leading));
  return whole + "\uFFFD".repeat(trailing);
}

function labelValue(value: string): string {
  return value.length <= 63 ? value : `${value.slice(0, 46)}-${sha256(value).slice(0, 16)}`;
}

function sha256(content: Buffer | string): string {
  return createHash("sha256").update(content).digest("hex");
}
