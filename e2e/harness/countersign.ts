import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { productFlags } from "./environment";
import { answers, launch, type Launch, makeFolder, removeFolder } from "./processes";
import { PROJECT_ROOT } from "./programs";

export const BUILT_COMMAND = join(PROJECT_ROOT, "dist", "countersign.js");

export interface CountersignOptions {
  /** From `freePort`. The caller picks it, as the OIDC provider must know the address first. */
  port: number;
  /** The config file's content. `url`, `listen` and `dataDir` are filled in. */
  config: Record<string, unknown>;
  /** The secrets that the config names. */
  env?: Record<string, string>;
}

export interface Countersign {
  url: string;
  dataDir: string;
  /** All that it has printed, across restarts. */
  log(): string;
  /** Ends the process and starts another on the same data. */
  restart(signal?: NodeJS.Signals): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Runs the built product as an operator would. */
export async function startCountersign({ port, config, env }: CountersignOptions): Promise<Countersign> {
  const folder = await makeFolder("server");
  const url = `http://127.0.0.1:${port}`;
  const dataDir = join(folder, "data");
  const file = join(folder, "countersign.yaml");
  await writeFile(file, JSON.stringify({ url, listen: { host: "127.0.0.1", port }, dataDir, ...config }, null, 2));

  const server = await supervise(folder, {
    command: process.execPath,
    args: [...productFlags(), BUILT_COMMAND, "serve", "--config", file],
    cwd: folder,
    env: { NODE_ENV: undefined, ...env },
    ready: () => answers(`${url}/readyz`),
  });
  return { ...server, url, dataDir };
}

/** Starts a server that can be restarted. Stopping it removes `folder`. */
export async function supervise(folder: string, how: Launch): Promise<Omit<Countersign, "url" | "dataDir">> {
  let earlierLog = "";
  let server = await launch(how).catch(async (error: unknown) => {
    await removeFolder(folder);
    throw error;
  });
  return {
    log: () => earlierLog + server.log(),
    async restart(signal = "SIGKILL") {
      await server.stop(signal);
      earlierLog += server.log();
      server = await launch(how);
    },
    async stop(signal = "SIGTERM") {
      await server.stop(signal);
      await removeFolder(folder);
    },
  };
}
