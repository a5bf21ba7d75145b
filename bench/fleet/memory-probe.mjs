// Loaded into the server before its own code. At a signal it prints the process's memory, in MB, or its CPU time.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { isMainThread } from "node:worker_threads";

// The server sends the console to its log.
const print = (line) => process.stdout.write(`${line}\n`);

if (isMainThread) {
  print(`probe ${process.pid}`);
  process.on("SIGURG", () => {
    const { user, system } = process.cpuUsage();
    print(`cpu ${(user + system) / 1000}`);
  });
  process.on("SIGUSR2", () => {
    const peak = (process.resourceUsage().maxRSS * 1024) / 1e6;
    setFlagsFromString("--expose-gc");
    runInNewContext("gc")();
    const { used_heap_size: heap, external_memory: buffers } = getHeapStatistics();
    print(`memory ${JSON.stringify({ peak, live: (heap + buffers) / 1e6 })}`);
  });
}
