import { spawn, type ChildProcess } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface Server {
  /** All that it has printed. */
  log(): string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

export interface Launch {
  command: string;
  args: string[];
  cwd?: string;
  env?: Record<string, string | undefined>;
  ready(): Promise<boolean>;
}

const START_TIMEOUT_MS = 150_000;
const STOP_TIMEOUT_MS = 15_000;

const running = new Set<ChildProcess>();
const killAll = (): void => running.forEach((child) => child.kill("SIGKILL"));

/** Starts a server and waits until it answers. If it doesn't, the error quotes its log. */
export async function launch({ command, args, cwd, env, ready }: Launch): Promise<Server> {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (log += text));
  if (running.add(child).size === 1) process.once("exit", killAll);
  const ended = new Promise<void>((resolve) => {
    child.once("exit", () => resolve());
    child.once("error", (error) => {
      log += error.message;
      resolve();
    });
  }).then(() => {
    running.delete(child);
    if (running.size === 0) process.off("exit", killAll);
  });

  async function stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    child.kill(signal);
    const impatient = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    await ended;
    clearTimeout(impatient);
  }

  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await ready().catch(() => false))) {
    if (!running.has(child) || Date.now() > deadline) {
      await stop();
      throw new Error(`${command} did not start. Its log ends:\n${log.slice(-4000)}`);
    }
    await sleep(100);
  }
  return { log: () => log, stop };
}

export async function answers(url: string): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
  await response.body?.cancel();
  return response.ok;
}

// The system gives ports from 32768 up to any connection, and could do so before the server that we chose one for has
// started. So ours lie below, in a block for each test worker.
const PORT_BLOCK = 1000;
const firstPort = 20_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 12) * PORT_BLOCK;
let portsTried = randomInt(PORT_BLOCK);

export async function freePort(): Promise<number> {
  for (let tries = 0; tries < PORT_BLOCK; tries++) {
    const port = firstPort + (portsTried++ % PORT_BLOCK);
    const probe = createServer().listen(port, "127.0.0.1");
    if (!(await once(probe, "listening").catch(() => null))) continue;
    await once(probe.close(), "close");
    return port;
  }
  throw new Error(`No port from ${firstPort} up is free.`);
}

export function makeFolder(purpose: string): Promise<string> {
  return mkdtemp(join(tmpdir(), `countersign-${purpose}-`));
}

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 10 });
}

/** Asks until the answer is truthy, and gives it. */
export async function until<T>(
  what: string,
  probe: () => Promise<T>,
  timeoutMs: number = 60_000,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const answer = await probe();
    if (answer) return answer;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}.`);
    await sleep(100);
  }
}
