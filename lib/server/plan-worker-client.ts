import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { fail, messageOf, type Outcome } from "@/lib/outcome";
import type { PackedPlan, PackPlan } from "@/lib/store/packed-plan";

/** An idle worker still holds the memory of the largest plan that it has seen. */
const IDLE_MS = 10_000;

/** Parses plans one at a time in a worker thread, so that a large one holds up no page. */
export function packInWorker(script: string, maskAttributes: string[]): PackPlan {
  const oneAtATime = pLimit(1);
  let worker: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;

  function retire(): void {
    void worker?.terminate();
    worker = undefined;
  }

  return (bytes) =>
    oneAtATime(async () => {
      clearTimeout(idle);
      worker ??= new Worker(script, { workerData: maskAttributes });
      try {
        worker.postMessage(bytes);
        const [packed] = await once(worker, "message");
        return packed as Outcome<PackedPlan>;
      } catch (error) {
        retire();
        return fail("internal", `Countersign failed to read this plan: ${messageOf(error)}`);
      } finally {
        idle = setTimeout(retire, IDLE_MS).unref();
      }
    });
}
