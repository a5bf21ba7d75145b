import type { Services } from "@/lib/server/services";

/** The running services. `bin` owns them, because Next.js would load a module of ours once for each bundle. */
export function server(): Services {
  if (!globalThis.countersign) throw new Error("Start Countersign with `countersign serve`, not with `next`.");
  return globalThis.countersign;
}
