import { randomUUID } from "node:crypto";
import type { Terraform } from "@/demo/tofu/terraform";

const base64 = (text: string): string => Buffer.from(text).toString("base64");

/**
 * Copies stacks, as the API server gave them, to another team's namespace. It writes straight into etcd, since the
 * API takes minutes over thousands of objects with so large a schema. The API server serves them like any other.
 */
export async function copyStacks(etcdUrl: string, originals: Terraform[], team: string): Promise<Terraform[]> {
  const copies = originals.map((original): Terraform => {
    const copy = JSON.parse(JSON.stringify(original).replaceAll(original.metadata.namespace, team)) as Terraform;
    return { ...copy, metadata: { ...copy.metadata, uid: randomUUID(), resourceVersion: undefined } };
  });
  for (const copy of copies) {
    // One at a time, so that each has a version of its own.
    const key = `/registry/infra.contrib.fluxcd.io/terraforms/${team}/${copy.metadata.name}`;
    const body = JSON.stringify({ key: base64(key), value: base64(JSON.stringify(copy)) });
    const response = await fetch(`${etcdUrl}/v3/kv/put`, { method: "POST", body });
    if (!response.ok) throw new Error(`etcd answered ${response.status}: ${await response.text()}`);
    copy.metadata.resourceVersion = ((await response.json()) as { header: { revision: string } }).header.revision;
  }
  return copies;
}
