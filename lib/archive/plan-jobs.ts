import { type Caller, type Needs, openCall, type RawCall, readCall, type ReadCall } from "@/lib/guard/call";
import { done } from "@/lib/outcome";
import { toUtf8 } from "@/lib/plan/decode";
import { type PackOptions, type PackPlan, packPlan } from "@/lib/plan/packed";
import { wholeJson } from "@/lib/policy/whole-json";
import { JsonRange, openJson } from "@/lib/syntax/json";
import { type PackText, packText, type TextToCheck } from "./text-store";

/** The slow work on plans. */
export interface PlanJobs {
  pack: PackPlan;
  packText: PackText;
  readCall: ReadCall;
}

export type Job = { plan: Uint8Array; options: PackOptions | undefined } | TextToCheck | RawCall;

/** What a worker says: one result for each job, and before that of a call, whose it is. */
export type WorkerMessage = { result: unknown } | { caller: Caller };

function wholeOf(bytes: Uint8Array): Uint8Array | undefined {
  const decoded = toUtf8(bytes);
  const json = decoded.ok ? openJson(decoded.value.utf8) : undefined;
  return json?.value instanceof JsonRange && !json.fault ? wholeJson(json.value) : undefined;
}

/** Does them in the thread that asks. */
export function planJobs(maskAttributes: string[]): Omit<PlanJobs, "readCall"> & {
  readCall(raw: RawCall, needsOf: (caller: Caller) => Needs | Promise<Needs>): ReturnType<ReadCall>;
} {
  return {
    async pack(bytes, { maxBytes, forPolicy } = {}) {
      const packed = packPlan(bytes, maskAttributes, maxBytes);
      const isWanted = packed.ok && forPolicy && packed.value.facts.format === "json";
      return isWanted ? done({ ...packed.value, whole: wholeOf(bytes) }) : packed;
    },
    packText: async (job) => packText(job, maskAttributes),
    async readCall(raw, needsOf) {
      const opened = openCall(raw);
      if (!opened.ok) return opened;
      const { stack, planOnly } = opened.value.head;
      return readCall(opened.value, await needsOf({ stack, planOnly }), maskAttributes);
    },
  };
}
