import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type { Caller, Needs } from "@/lib/guard/call";
import { fail, messageOf, type Outcome } from "@/lib/outcome";
import { isGzip } from "@/lib/plan/decode";
import { LARGE_PLAN_BYTES } from "@/lib/syntax/limits";
import type { Job, PlanJobs, WorkerMessage } from "./plan-jobs";

/** An idle worker still holds the memory of the largest plan that it has seen. */
const IDLE_MS = 10_000;
/** How much smaller gzip makes a plan, as a rule. */
const PACKING = 20;
/** Left to itself, V8 gives new objects several times this much. */
const resourceLimits = { maxYoungGenerationSizeMb: 24 };

interface Task {
  job: Job;
  /** What the job reads. */
  inputs: Uint8Array[];
  needsOf?: (caller: Caller) => Needs;
}

function isLarge({ inputs }: Task): boolean {
  return inputs.reduce((sum, bytes) => sum + bytes.length * (isGzip(bytes) ? PACKING : 1), 0) > LARGE_PLAN_BYTES;
}

async function perform(worker: Worker, { job, inputs, needsOf }: Task): Promise<unknown> {
  // What is packed is small enough to copy, and may be a row that its caller still needs.
  const handedOver = inputs.filter((bytes) => bytes.buffer.byteLength > LARGE_PLAN_BYTES && !isGzip(bytes));
  worker.postMessage(
    job,
    handedOver.map(({ buffer }) => buffer as ArrayBuffer),
  );
  for (;;) {
    const [message] = (await once(worker, "message")) as [WorkerMessage];
    if ("result" in message) return message.result;
    worker.postMessage(needsOf?.(message.caller));
  }
}

/** Does jobs one at a time in a worker thread. Ending the thread is the only way to get its memory back at once. */
function inWorker(start: () => Worker, idleMs: number): (task: Task) => Promise<unknown> {
  const oneAtATime = pLimit(1);
  let worker: Worker | undefined;
  let idle: NodeJS.Timeout | undefined;

  async function retire(): Promise<void> {
    const old = worker;
    worker = undefined;
    await old?.terminate();
  }

  return (task) =>
    oneAtATime(async () => {
      clearTimeout(idle);
      try {
        return await perform((worker ??= start()), task);
      } catch (error) {
        await retire();
        return (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY"
          ? fail(
              "too-large",
              "Countersign has too little memory to read this plan. Give it more, or split the stack.",
              { reason: "plan-too-large" },
            )
          : fail("internal", `Countersign failed to read this plan: ${messageOf(error)}`);
      } finally {
        if (idleMs > 0) idle = setTimeout(retire, idleMs).unref();
        else await retire();
      }
    });
}

/**
 * Each kind of job has a thread of its own: no controller must wait for the archive, and no review for a guarded plan's
 * text. Large plans of every kind share one more, so that their memory never adds up and they hold up no small one.
 */
export function planWorkers(script: string, maskAttributes: string[]): PlanJobs {
  const start = (): Worker => new Worker(script, { workerData: maskAttributes, resourceLimits });
  const large = inWorker(start, 0);
  function lane(): <Result>(task: Task) => Promise<Outcome<Result>> {
    const small = inWorker(start, IDLE_MS);
    return <Result>(task: Task) => (isLarge(task) ? large : small)(task) as Promise<Outcome<Result>>;
  }
  const [plans, texts, calls] = [lane(), lane(), lane()];
  return {
    pack: (plan, options) => plans({ job: { plan, options }, inputs: [plan] }),
    packText: (job) => texts({ job, inputs: [job.stored, job.reviewed.head, job.reviewed.text] }),
    readCall: (job, needsOf) => calls({ job, inputs: [job.body], needsOf }),
  };
}
