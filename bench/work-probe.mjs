// Loaded into the server before its own code. At a signal it prints its CPU time and peak memory so far, and the most
// CPU that its main thread has used in one go since the last signal. Other work on the machine changes none of them.
import { readFileSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

const TICK_MS = 10;
const threadMs = () => parseInt(readFileSync("/proc/thread-self/schedstat", "latin1")) / 1e6;

if (isMainThread) {
  let [last, stall] = [threadMs(), 0];
  setInterval(() => {
    const now = threadMs();
    [last, stall] = [now, Math.max(stall, now - last)];
  }, TICK_MS).unref();
  process.stdout.write(`probe ${process.pid}\n`);
  process.on("SIGUSR2", () => {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    const work = { cpu: (userCPUTime + systemCPUTime) / 1000, stall, peak: (maxRSS * 1024) / 1e6 };
    process.stdout.write(`work ${JSON.stringify(work)}\n`);
    stall = 0;
  });
}
