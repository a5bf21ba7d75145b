import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";

const running = new Set<ChildProcess>();

function end(child: ChildProcess): void {
  try {
    // git runs in a group of its own, with its helpers.
    if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
  } catch {
    child.kill("SIGKILL");
  }
}

/** From now on, a program that we or a library start ends when we exit, however that comes about. */
export function endChildrenAtExit(): void {
  subscribe("child_process", (message) => {
    const { process: child } = message as { process: ChildProcess };
    const forget = (): boolean => running.delete(child);
    running.add(child.once("exit", forget).once("close", forget));
  });
  process.prependListener("exit", () => running.forEach(end));
}

/** For a program that is meant to outlive us. */
export function letLive(child: ChildProcess): void {
  running.delete(child);
  child.unref();
}
