import { parentPort, workerData } from "node:worker_threads";
import { packPlan } from "@/lib/store/packed-plan";

parentPort?.on("message", (bytes: Uint8Array) => parentPort?.postMessage(packPlan(bytes, workerData as string[])));
