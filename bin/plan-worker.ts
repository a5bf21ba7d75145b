import { once } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type Job, planJobs, type WorkerMessage } from "@/lib/archive/plan-jobs";
import type { Needs } from "@/lib/guard/call";

const port = parentPort as MessagePort;
const jobs = planJobs(workerData as string[]);

async function exchange<Reply>(message?: WorkerMessage): Promise<Reply> {
  if (message) port.postMessage(message);
  const [reply] = await once(port, "message");
  return reply as Reply;
}

function run(job: Job): Promise<unknown> {
  if ("body" in job) return jobs.readCall(job, (caller) => exchange<Needs>({ caller }));
  return "stored" in job ? jobs.packText(job) : jobs.pack(job.plan, job.options);
}

for (;;) port.postMessage({ result: await exchange<Job>().then(run) } satisfies WorkerMessage);
