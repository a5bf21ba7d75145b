import { parentPort, workerData } from "node:worker_threads";
import { type RawCall, readCall } from "@/lib/guard/call";
import { packPlan } from "@/lib/store/packed-plan";

const maskAttributes = workerData as string[];

parentPort?.on("message", (job: Uint8Array | RawCall) =>
  parentPort?.postMessage("body" in job ? readCall(job, maskAttributes) : packPlan(job, maskAttributes)),
);
