import { done, fail, type Failure, type Outcome } from "@/lib/outcome";
import { sha256 } from "@/lib/sha256";
import { isBinaryPlan, isGzip, unpack } from "./decode";
import { field, parseJson, textField } from "@/lib/syntax/json";
import { MAX_PLAN_BYTES, tooLarge } from "@/lib/syntax/limits";
import { countsOf } from "./text/counts";

export interface StoredObject {
  kind: "ConfigMap" | "Secret";
  name: string;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  ownerUids: string[];
  data: Record<string, Uint8Array>;
}

export interface StoredQuery {
  namespace: string;
  name: string;
  workspace: string;
  uid: string;
  form: "human" | "json";
  /** In place of the limit on a plan. */
  maxBytes?: number;
}

/** `volumePath` is relative to the root of the fork's volume, and names a gzip file. */
export type StoredPlan = { planName: string } & ({ bytes: Uint8Array } | { volumePath: string });

const GROUP = "infra.contrib.fluxcd.io";
export const NAME_LABEL = `${GROUP}/plan-name`;
export const WORKSPACE_LABEL = `${GROUP}/plan-workspace`;
export const FULL_NAME = `${GROUP}/plan-full-name`;
export const FULL_WORKSPACE = `${GROUP}/plan-full-workspace`;
export const CHUNK = `${GROUP}/plan-chunk`;
export const HASH = `${GROUP}/plan-hash`;
export const CHUNK_BYTES = 1024 * 1024;

const TRY_AGAIN = "The controller may be writing it: try again, and plan again if this lasts.";

function labelValue(value: string): string {
  return value.length <= 63 ? value : `${value.slice(0, 46)}-${sha256(value).slice(0, 16)}`;
}

function storedName({ name, form }: StoredQuery): string {
  return form === "json" ? `${name}.json` : name;
}

export function storedNames(query: StoredQuery): { labelSelector: string; legacyName: string } {
  return {
    labelSelector: `${NAME_LABEL}=${labelValue(storedName(query))},${WORKSPACE_LABEL}=${labelValue(query.workspace)}`,
    legacyName: `tfplan-${query.workspace}-${storedName(query)}`,
  };
}

function isLabelledFor({ labels, annotations }: StoredObject, query: StoredQuery): boolean {
  const says = (label: string, annotation: string, value: string): boolean =>
    labels[label] === labelValue(value) && (annotations[annotation] ?? value) === value;
  return says(NAME_LABEL, FULL_NAME, storedName(query)) && says(WORKSPACE_LABEL, FULL_WORKSPACE, query.workspace);
}

function isVolumeReference(object: StoredObject): boolean {
  return object.annotations["storage-type"] === "persistentVolume";
}

function select(objects: StoredObject[], query: StoredQuery): Outcome<StoredObject[]> {
  const kind = query.form === "json" ? "Secret" : "ConfigMap";
  const { legacyName } = storedNames(query);
  const byName = new Map(objects.filter((object) => object.kind === kind).map((object) => [object.name, object]));
  const labelled = [...byName.values()].filter((object) => isLabelledFor(object, query));
  // A labelled object of this name may be a chunk of another stack's plan.
  const legacy = [...byName.values()].filter((object) => object.name === legacyName && !(NAME_LABEL in object.labels));

  // The fork leaves labelled objects behind when it moves to its volume; the controller, a legacy one when it labels.
  for (const candidates of [legacy.filter(isVolumeReference), labelled, legacy]) {
    const owned = candidates.filter((object) => object.ownerUids.includes(query.uid));
    if (owned.length > 0) return done(owned);
  }
  const foreign = labelled[0] ?? legacy[0];
  if (!foreign) return fail("not-found", `No ${kind} holds the plan. ${TRY_AGAIN}`, { reason: "plan-missing" });
  const detail = `The ${kind} ${foreign.name} belongs to another stack, or to an earlier one of this name. Plan again.`;
  return fail("refused", detail, { reason: "other-owner" });
}

/** Whoever can write the Secret chooses the path in it, so the path is built here and only compared with that one. */
function volumePathOf(object: StoredObject, planName: string, query: StoredQuery): Outcome<StoredPlan> {
  const reference = parseJson(new TextDecoder().decode(object.data.reference)).value;
  const volumePath = `plans/${query.namespace}/${query.name}/tfplan-${query.workspace}-${planName}.json.gz`;
  const staysInside = !/[\\\0]/.test(volumePath) && volumePath.split("/").every((step) => !/^\.{0,2}$/.test(step));
  const given = `/${textField(reference, "file-path")}`;
  const isOwn = given.endsWith(`/${volumePath}`) && !given.includes("/../") && field(reference, "plan-id") === planName;
  if (query.form === "json" && staysInside && isOwn) return done({ planName, volumePath });
  return fail("refused", `${object.name} refers to a file that is not this stack's plan on the volume. Plan again.`, {
    reason: "bad-volume-reference",
  });
}

function chunkMissing(index: number): Failure {
  return fail("unavailable", `Chunk ${index} of the plan is missing. ${TRY_AGAIN}`, { reason: "chunk-missing" });
}

const MIXED = fail("unavailable", `The stored objects are parts of different plans. ${TRY_AGAIN}`, {
  reason: "mixed-plans",
});

function hashMismatch(object: StoredObject, bytes: Uint8Array): Failure | null {
  const hash = object.annotations[HASH];
  if (hash === undefined || hash === sha256(bytes)) return null;
  const detail = `The content of ${object.name} doesn't match its hash: it was changed after it was stored. Plan again.`;
  return fail("refused", detail, { reason: "hash-mismatch" });
}

function endsWithPlanLine(bytes: Uint8Array): boolean {
  const [last, beforeLast = ""] = new TextDecoder().decode(bytes.subarray(-300)).split("\n").reverse();
  return last === "" && countsOf(beforeLast) !== null;
}

function joinChunks(objects: StoredObject[], maxBytes = MAX_PLAN_BYTES): Outcome<Uint8Array> {
  const byIndex = new Map(objects.map((object) => [object.annotations[CHUNK], object]));
  if (byIndex.size < objects.length || byIndex.has(undefined)) return MIXED;
  const pieces: Uint8Array[] = [];
  // The controller never writes a lone chunk.
  for (let index = 0; index < Math.max(objects.length, 2); index++) {
    const object = byIndex.get(String(index));
    if (!object?.data.tfplan) return chunkMissing(index);
    const mismatch = hashMismatch(object, object.data.tfplan);
    if (mismatch) return mismatch;
    pieces.push(object.data.tfplan);
  }
  if (pieces.reduce((size, piece) => size + piece.length, 0) > maxBytes) return tooLarge();

  // Nothing says how many chunks there are. Gzip knows its own end; a full last chunk of text must show that it is one.
  const joined = Buffer.concat(pieces);
  const mayGoOn = !isGzip(joined) && pieces.at(-1)?.length === CHUNK_BYTES && !endsWithPlanLine(joined);
  const unpacked = unpack(joined, maxBytes);
  return mayGoOn || (!unpacked.ok && unpacked.problem.reason === "bad-gzip") ? chunkMissing(pieces.length) : unpacked;
}

function readWhole(object: StoredObject, maxBytes?: number): Outcome<Uint8Array> {
  if (!object.data.tfplan) {
    return fail("not-found", `${object.name} has no key tfplan. Plan again.`, { reason: "plan-missing" });
  }
  const unpacked = unpack(object.data.tfplan, maxBytes);
  return unpacked.ok ? (hashMismatch(object, unpacked.value) ?? unpacked) : unpacked;
}

/** Picks one stack's plan out of `objects` and puts it together, or says why they don't hold all of it. */
export function assemblePlan(objects: StoredObject[], query: StoredQuery): Outcome<StoredPlan> {
  const selected = select(objects, query);
  if (!selected.ok) return selected;
  const [first, ...others] = selected.value as [StoredObject, ...StoredObject[]];
  const planName = first.annotations.savedPlan ?? "";
  if (others.some((object) => (object.annotations.savedPlan ?? "") !== planName)) return MIXED;
  if (isVolumeReference(first)) return volumePathOf(first, planName, query);

  const bytes =
    others.length > 0 || CHUNK in first.annotations
      ? joinChunks(selected.value, query.maxBytes)
      : readWhole(first, query.maxBytes);
  if (!bytes.ok) return bytes;
  if (!isBinaryPlan(bytes.value)) return done({ planName, bytes: bytes.value });
  return fail("refused", `${first.name} holds a binary plan. Set spec.storeReadablePlan to human or json.`, {
    reason: "binary-plan",
  });
}
