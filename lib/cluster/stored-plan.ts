import { readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import { LARGE_PLAN_BYTES, MAX_PLAN_BYTES, tooLarge } from "@/lib/syntax/limits";
import { release } from "@/lib/release";
import { unpack } from "@/lib/plan/decode";
import { assemblePlan, type StoredObject, type StoredQuery, storedNames } from "@/lib/plan/stored";
import type { Stack } from "@/lib/stack/stack";
import { type KubeClient, type Query, statusOf } from "./client";
import type { Cluster } from "./cluster";
import { decodeConfigMaps } from "./config-map-protobuf";

export interface StoredPlan {
  planName: string;
  bytes: Uint8Array;
}

const PROTOBUF = "application/vnd.kubernetes.protobuf";
const CHUNK_BYTES = 1024 * 1024;
/** For the whole process, whose memory it bounds. */
const largeTurn = pLimit(1);

const strings = z.record(z.string(), z.string()).catch({});
const object = z.object({
  metadata: z.object({
    name: z.string(),
    labels: strings,
    annotations: strings,
    ownerReferences: z.array(z.object({ uid: z.string() })).catch([]),
  }),
  data: strings,
});
const answer = z.union([
  z.object({ items: z.array(object) }).transform(({ items }) => items),
  object.transform((one) => [one]),
]);

async function fetchObjects(
  client: KubeClient,
  kind: StoredObject["kind"],
  path: string,
  query: Query,
): Promise<StoredObject[]> {
  const accept = kind === "ConfigMap" ? `${PROTOBUF}, application/json` : "application/json";
  const { bytes, type } = await client.getBytes(path, query, accept);
  if (type.startsWith(PROTOBUF)) return decodeConfigMaps(bytes);
  const encoding = kind === "Secret" ? "base64" : "utf8";
  return answer.parse(JSON.parse(bytes.toString())).map(({ metadata, data }) => ({
    kind,
    name: metadata.name,
    labels: metadata.labels,
    annotations: metadata.annotations,
    ownerUids: metadata.ownerReferences.map(({ uid }) => uid),
    data: Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, encoding)])),
  }));
}

async function findObjects(client: KubeClient, query: Required<StoredQuery>): Promise<Outcome<StoredObject[]>> {
  const kind = query.form === "json" ? "Secret" : "ConfigMap";
  const plural = `${kind.toLowerCase()}s`;
  const path = `/api/v1/namespaces/${query.namespace}/${plural}`;
  const { labelSelector, legacyName } = storedNames(query);
  // One more than a plan within the limit can have, so that a larger one is noticed and not read to its end.
  const limit = query.maxBytes / CHUNK_BYTES + 1;
  try {
    const labelled = await fetchObjects(client, kind, path, { labelSelector, limit });
    if (labelled.length === limit && query.maxBytes < MAX_PLAN_BYTES) return tooLarge();
    if (labelled.length > 0) return done(labelled);
    return done(await fetchObjects(client, kind, `${path}/${encodeURIComponent(legacyName)}`, {}));
  } catch (error) {
    if (statusOf(error) === 404) return done([]);
    const cause =
      statusOf(error) === 403
        ? `Countersign's own account needs get and list on ${plural} in ${query.namespace}`
        : messageOf(error);
    return fail("unavailable", `The plan can't be fetched: ${cause}.`);
  }
}

async function readFromVolume(
  volume: string | undefined,
  path: string,
  maxBytes: number,
): Promise<Outcome<Uint8Array>> {
  if (volume === undefined) {
    const detail = `The plan is on the controller's volume, at ${path}. Mount that volume into Countersign, and name the mount as the cluster's \`planVolume\`.`;
    return fail("refused", detail, { reason: "volume-not-mounted" });
  }
  try {
    const file = join(await realpath(volume), path);
    if ((await realpath(file)) !== file)
      return fail("refused", `${path} on the plan volume is a link, and is not read.`);
    const stats = await stat(file);
    if (!stats.isFile()) return fail("refused", `${path} on the plan volume is not a file.`);
    if (stats.size > maxBytes) return fail("too-large", `The plan is over ${MAX_PLAN_BYTES / CHUNK_BYTES} MiB.`);
    return unpack(await readFile(file), maxBytes);
  } catch (error) {
    return fail("unavailable", `The plan can't be read from its volume: ${messageOf(error)}`);
  }
}

/** Chunks lie in the answer that brought them, which must not stay while their plan is read. */
function releaseAnswer([first]: StoredObject[], plan: Uint8Array): void {
  const answer = first?.data.tfplan?.buffer;
  if (answer && answer !== plan.buffer && answer.byteLength > LARGE_PLAN_BYTES) release(new Uint8Array(answer));
}

async function fetchUpTo(maxBytes: number, cluster: Cluster, stack: Stack): Promise<Outcome<StoredPlan>> {
  const { namespace, name, workspace, uid } = stack;
  const query: Required<StoredQuery> = {
    maxBytes,
    namespace,
    name,
    workspace,
    uid,
    form: stack.readablePlan === "json" ? "json" : "human",
  };
  const objects = await findObjects(cluster.client, query);
  if (!objects.ok) return objects;
  const assembled = assemblePlan(objects.value, query);
  if (!assembled.ok) return assembled;
  if ("bytes" in assembled.value) {
    releaseAnswer(objects.value, assembled.value.bytes);
    return done(assembled.value);
  }
  const bytes = await readFromVolume(cluster.config.planVolume, assembled.value.volumePath, maxBytes);
  return bytes.ok ? done({ planName: assembled.value.planName, bytes: bytes.value }) : bytes;
}

/**
 * Gives `use` the readable plan that the cluster holds for the stack, whichever plan that is. No size is known
 * beforehand, so a plan that turns out large is dropped, and fetched in its turn, which lasts until `use` ends.
 */
export async function withStoredPlan<T>(
  cluster: Cluster,
  stack: Stack,
  use: (stored: Outcome<StoredPlan>) => T | Promise<T>,
): Promise<T> {
  const small = await fetchUpTo(LARGE_PLAN_BYTES, cluster, stack);
  if (small.ok || small.problem.code !== "too-large") return use(small);
  return largeTurn(async () => use(await fetchUpTo(MAX_PLAN_BYTES, cluster, stack)));
}
