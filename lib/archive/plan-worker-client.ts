import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit, { type LimitFunction } from "p-limit";
import type { Caller, Needs } from "@/lib/guard/call";
import { fail, type Failure, messageOf, type Outcome } from "@/lib/outcome";
import { isGzip } from "@/lib/plan/decode";
import { LARGE_PLAN_BYTES } from "@/lib/syntax/limits";
import type { Job, PlanJobs, WorkerMessage } from "./plan-jobs";

/** An idle worker still holds the memory of the largest plan that it has seen. */
const IDLE_MS = 10_000;
/** How much smaller gzip makes a plan, as a rule. */
const PACKING = 20;
/** Left to itself, V8 gives new objects several times this much. */
const resourceLimits = { maxYoungGenerationSizeMb: 12 };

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

function failureOf(error: unknown): Failure {
  if ((error as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY")
    return fail("internal", `Countersign failed to read this plan: ${messageOf(error)}`);
  const detail = "Countersign has too little memory to read this plan. Give it more, or split the stack.";
  return fail("too-large", detail, { reason: "plan-too-large" });
}

/**
 * Does the jobs in worker threads, so that no page waits for them. Each kind has a line of its own: no controller must
 * wait for the archive, and no review for a guarded plan's text. Large plans of every kind share one more line, so that
 * their memory never adds up and they hold up no small one.
 */
export function planWorkers(script: string, maskAttributes: string[]): PlanJobs {
  const idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];
  const [plans, texts, calls, large] = [pLimit(1), pLimit(1), pLimit(1), pLimit(1)];

  async function inWorker<Result>(task: Task, isLast: boolean): Promise<Outcome<Result>> {
    const rested = idle.pop();
    clearTimeout(rested?.timer);
    const worker = rested?.worker ?? new Worker(script, { workerData: maskAttributes, resourceLimits });
    try {
      const result = (await perform(worker, task)) as Outcome<Result>;
      // Ending the thread is the only way to get its memory back at once.
      if (isLast) await worker.terminate();
      else idle.push({ worker, timer: setTimeout(() => void idle.shift()?.worker.terminate(), IDLE_MS).unref() });
      return result;
    } catch (error) {
      await worker.terminate();
      return failureOf(error);
    }
  }

  function run<Result>(line: LimitFunction, task: Task): Promise<Outcome<Result>> {
    return isLarge(task) ? large(() => inWorker<Result>(task, true)) : line(() => inWorker<Result>(task, false));
  }

  return {
    pack: (plan, options) => run(plans, { job: { plan, options }, inputs: [plan] }),
    packText: (job) => run(texts, { job, inputs: [job.stored, job.reviewed.head, job.reviewed.text] }),
    readCall: (job, needsOf) => run(calls, { job, inputs: [job.body], needsOf }),
  };
}
