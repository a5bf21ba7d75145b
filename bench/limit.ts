import { spawnSync } from "node:child_process";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { makeFolder, removeFolder } from "@/e2e/harness/processes";
import { PROJECT_ROOT } from "@/e2e/harness/programs";
import { type Claim, type Figure, medians, ms, timed } from "./measure";
import { recordedPlan } from "./plan-server";

const REPORT_MEMORY = `data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))`;
const COPIES = 200;

/** Runs the built command, and gives its peak memory in MB. */
function planCommand(file: string, expectedStatus: number, expectedMessage: RegExp): number {
  const args = ["--import", REPORT_MEMORY, join(PROJECT_ROOT, "dist", "countersign.js"), "plan", file];
  const { status, stderr } = spawnSync(process.execPath, args, {
    stdio: ["ignore", "ignore", "pipe"],
    encoding: "utf8",
  });
  if (status !== expectedStatus || !expectedMessage.test(stderr)) throw new Error(`Status ${status}: ${stderr}`);
  return Number(/peak (\d+)/.exec(stderr)?.[1]) / 1000;
}

export async function limitHolds(): Promise<Claim[]> {
  const folder = await makeFolder("limit");
  try {
    const text = recordedPlan("size-10mb/tofu.txt.gz");
    const files = { allowed: join(folder, "allowed"), packed: join(folder, "packed"), plain: join(folder, "plain") };
    writeFileSync(files.allowed, text);
    writeFileSync(files.packed, Buffer.concat(Array<Buffer>(COPIES).fill(gzipSync(text))));
    // The rest of the file is a hole, which takes no room on disk.
    writeFileSync(files.plain, text);
    truncateSync(files.plain, COPIES * Buffer.byteLength(text));

    const runs = {
      allowed: () => planCommand(files.allowed, 0, /^peak/),
      packed: () => planCommand(files.packed, 2, /past the limit/),
      plain: () => planCommand(files.plain, 2, /past the limit/),
    };
    const time = await medians(3, {
      allowed: () => timed(runs.allowed),
      packed: () => timed(runs.packed),
      plain: () => timed(runs.plain),
    });
    const memory = (what: string, value: number): Figure => ({ what, value, unit: "MB" });
    const allowedMemory = memory("read 10 MB", runs.allowed());
    return (["packed", "plain"] as const).flatMap((form): Claim[] => {
      const what = `refuse 2 GB${form === "packed" ? " in gzip" : ""}`;
      return [
        {
          claim: "Past the limit: refused at once",
          over: ms(what, time[form]),
          under: ms("read 10 MB", time.allowed),
          bound: { atMost: 1 },
        },
        {
          claim: "Past the limit: peak memory",
          over: memory(what, runs[form]()),
          under: allowedMemory,
          bound: { atMost: 2 },
        },
      ];
    });
  } finally {
    await removeFolder(folder);
  }
}
