import { until } from "@/e2e/harness/processes";

/** Loads the probe into a server. */
export function probeEnv(flags = ""): Record<string, string> {
  const probe = new URL("fleet/memory-probe.mjs", import.meta.url);
  return { NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} ${flags} --import ${probe}` };
}

export interface Memory {
  /** The most that has been resident since the start. */
  peak: number;
  /** Objects and buffers that outlive a full collection. */
  live: number;
}

export interface Probe {
  /** It collects garbage, after reading the peak. */
  memory(): Promise<Memory>;
  /** The CPU time that the server has used, in milliseconds. */
  cpu(): Promise<number>;
}

/** Asks the server that prints `log`. */
export function probeOf(log: () => string): Probe {
  const printed = (word: string): string[] => log().match(new RegExp(`(?<=^${word} ).*(?=\n)`, "gm")) ?? [];
  async function ask<T>(signal: NodeJS.Signals, word: string): Promise<T> {
    const before = printed(word).length;
    process.kill(Number(printed("probe")[0]), signal);
    return JSON.parse(await until(`the server's ${word}`, async () => printed(word)[before])) as T;
  }
  return { memory: () => ask("SIGUSR2", "memory"), cpu: () => ask("SIGURG", "cpu") };
}
