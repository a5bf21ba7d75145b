import { createHmac } from "node:crypto";
import { done, fail, type Outcome } from "@/lib/outcome";
import { built, field, isLeaf, type Json, JsonRange, openJson, textField } from "@/lib/syntax/json";
import { MAX_DEPTH, MAX_PLAN_PARTS, tooLarge } from "@/lib/syntax/limits";
import { isSeal } from "@/lib/stack/guarding";
import type { StackRef } from "@/lib/stack/ref";
import { SEAL_ANNOTATION } from "@/lib/stack/stack";
import { compress, type PackedPlan, packPlan } from "@/lib/plan/packed";
import { wholeJson } from "@/lib/policy/whole-json";
import { type AsPrimary, changesOf, type Sealed, sealOf } from "./seal";
import { unshownIn } from "./unshown";

/** What the controller sent, with every secret gone. */
export interface Call extends Sealed {
  /** Under another key every part differs, so parts are compared only where this is the same. */
  keyId: string;
  stack: StackRef;
  uid: string;
  generation: number;
  approvePlan: string;
  /** The seal that the stack carries. */
  annotation: string | null;
  force: boolean;
  planOnly: boolean;
  /** The plan destroys a stack that is being deleted, which takes no approval. */
  isFinal: boolean;
  plan: PackedPlan;
  asPrimary?: AsPrimary | undefined;
  /** The one exception: the plan with its secrets, if a policy may need it. It must never be stored. */
  whole?: Uint8Array | undefined;
}

export type SealParts = Pick<Call, "keyId" | "parts">;

export interface RawCall {
  /** A large one is handed over, and empty afterwards. */
  body: Uint8Array;
  /** From the client's certificate. */
  cluster: string;
  sealKey: string;
}

/** Whose call it is, which only the body tells. */
export type Caller = Pick<Call, "stack" | "planOnly">;

/** What else is needed of the caller's plan. */
export interface Needs {
  /** Asks for `asPrimary`, sealed as if the object with this UID had made the plan. */
  primaryUid?: string | undefined;
  /** Asks for `whole`. */
  forPolicy?: boolean;
}

export type ReadCall = (raw: RawCall, needsOf: (caller: Caller) => Needs) => Promise<Outcome<Call>>;

/** The plan lies two levels down, under `status.tfplan`. */
const BODY_DEPTH = MAX_DEPTH + 2;
const NAME = /^[a-z0-9][a-z0-9.-]{0,252}$/;
const WHOLE_OBJECT = "Set the webhook's payloadType to SpecAndPlan.";

/** The controller passes each number through a double on its way to a webhook. */
function mayBeRounded(value: Json): boolean {
  if (isLeaf(value)) return Math.abs(Number(value.text)) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && [...value.values()].some(mayBeRounded);
}

/** A body that has been checked. Its plan is still bytes, of which only the changes will be built. */
export interface OpenCall {
  head: Omit<Call, keyof Sealed | "plan">;
  tfplan: JsonRange;
  spec: Json;
  sealKey: string;
}

/** No message quotes the body. */
export function openCall({ body, cluster, sealKey }: RawCall): Outcome<OpenCall> {
  const utf8 = Buffer.from(body.buffer, body.byteOffset, body.length);
  const { value: object, fault, end } = openJson(utf8, BODY_DEPTH);
  if (fault === "too-many") return tooLarge(`${MAX_PLAN_PARTS.toLocaleString("en")} values`);
  if (fault || utf8.toString("utf8", end).trim()) return fail("invalid", "The body is not one whole JSON document.");

  const [metadata, spec] = [field(object, "metadata"), built(field(object, "spec"))];
  const tfplan = field(field(object, "status"), "tfplan");
  const [namespace = "", name = "", uid = ""] = ["namespace", "name", "uid"].map((key) => textField(metadata, key));
  const generation = field(metadata, "generation");
  if (![namespace, name, uid].every((part) => NAME.test(part)) || !isLeaf(generation) || !(spec instanceof Map)) {
    return fail("invalid", `The body is not a Terraform object. ${WHOLE_OBJECT}`);
  }
  if (!(tfplan instanceof JsonRange) || tfplan.isList) return fail("invalid", `The body has no plan. ${WHOLE_OBJECT}`);

  const annotation = textField(field(metadata, "annotations"), SEAL_ANNOTATION) ?? "";
  const isSet = (key: string): boolean => field(spec, key) === true;
  const head = {
    keyId: createHmac("sha256", sealKey).update("key id").digest("hex"),
    stack: { cluster, namespace, name },
    uid,
    generation: Number(generation.text),
    approvePlan: textField(spec, "approvePlan") ?? "",
    annotation: isSeal(annotation) ? annotation : null,
    force: isSet("force"),
    planOnly: isSet("planOnly"),
    isFinal: textField(metadata, "deletionTimestamp") !== undefined && isSet("destroyResourcesOnDeletion"),
  };
  return done({ head, tfplan, spec, sealKey });
}

/** The slow work on a call, so that a worker thread can do it. */
export function readCall(
  { head, tfplan, spec, sealKey }: OpenCall,
  needs: Needs,
  maskAttributes: string[],
): Outcome<Call> {
  const plan = packPlan(tfplan, maskAttributes);
  if (!plan.ok) return plan;
  const unshown = unshownIn(tfplan, spec);
  const sealFor = (uid: string): Sealed => sealOf(tfplan, unshown, { cluster: head.stack.cluster, uid }, sealKey);
  const { seal, parts } = sealFor(head.uid);
  const hasRoundedNumbers = changesOf(tfplan).some(([, change]) => mayBeRounded(built(change)));
  const facts = { ...plan.value.facts, seal, hasRoundedNumbers, coverage: unshown.coverage };
  const sealParts = compress(JSON.stringify({ keyId: head.keyId, parts } satisfies SealParts));
  const { primaryUid: uid, forPolicy } = needs;
  return done({
    ...{ ...head, seal, parts },
    plan: { ...plan.value, facts, sealParts },
    asPrimary: uid && !plan.value.isEmpty ? { uid, ...sealFor(uid) } : undefined,
    whole: forPolicy ? wholeJson(tfplan) : undefined,
  });
}
