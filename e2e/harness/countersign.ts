import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { answers, launch, makeFolder, removeFolder, type Server } from "./processes";
import { PROJECT_ROOT } from "./programs";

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
  stop(): Promise<void>;
}

/** Runs the built product as an operator would. */
export async function startCountersign({ port, config, env }: CountersignOptions): Promise<Countersign> {
  const folder = await makeFolder("server");
  const url = `http://127.0.0.1:${port}`;
  const dataDir = join(folder, "data");
  const file = join(folder, "countersign.yaml");
  await writeFile(file, JSON.stringify({ url, listen: { host: "127.0.0.1", port }, dataDir, ...config }, null, 2));

  const start = (): Promise<Server> =>
    launch({
      command: process.execPath,
      args: [join(PROJECT_ROOT, "dist", "countersign.js"), "serve", "--config", file],
      cwd: folder,
      env: { NODE_ENV: undefined, ...env },
      ready: () => answers(`${url}/readyz`),
    });

  let earlierLog = "";
  let server = await start().catch(async (error: unknown) => {
    await removeFolder(folder);
    throw error;
  });
  return {
    url,
    dataDir,
    log: () => earlierLog + server.log(),
    async restart(signal = "SIGKILL") {
      await server.stop(signal);
      earlierLog += server.log();
      server = await start();
    },
    async stop() {
      await server.stop("SIGTERM");
      await removeFolder(folder);
    },
  };
}
