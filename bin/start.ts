import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { type Logger, pino } from "pino";
import { loadConfig } from "@/lib/config/load";
import { messageOf, type Outcome } from "@/lib/outcome";
import { requestListener } from "@/lib/server/http/handler";
import { type LocalOptions, localSettings } from "@/lib/server/local-settings";
import { packInWorker, readCallsInWorker } from "@/lib/server/plan-worker-client";
import { startServices } from "@/lib/server/services";
import { configuredSettings, type Settings } from "@/lib/server/settings";
import { packageRoot } from "./package-root";
import { refuse } from "./refusal";

export interface RunningServer {
  url: string;
  /** Resolves once every cluster has been listed, or has failed, and the plans found are archived. */
  ready: Promise<void>;
  stop(): Promise<void>;
}

interface Place {
  port?: number | undefined;
  dataDir?: string | undefined;
}

const DEFAULT_PORT = 3000;
/** A session cookie with a few hundred groups outgrows the default of 16 KiB. */
const MAX_HEADER_BYTES = 64 * 1024;
/** Longer than a load balancer keeps an idle connection, so that it is the one to close. */
const KEEP_ALIVE_MS = 65_000;
const DRAIN_MS = 3000;
/** Left alone on a large machine, V8 lets the heap grow to four times what is live before it collects. */
const HEAP_GROWTH_PERCENT = 40;

const starting: RequestListener = (_, response) =>
  void response.writeHead(503, { "retry-after": "1" }).end("starting\n");

function accept<T>(outcome: Outcome<T>): T {
  return outcome.ok ? outcome.value : refuse(outcome.problem.detail);
}

function defaultDataDir(): string {
  return join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "countersign");
}

async function listen(host: string, port: number): Promise<Server> {
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: KEEP_ALIVE_MS }, starting);
  try {
    await once(server.listen(port, host), "listening");
    return server;
  } catch (error) {
    return refuse(`Can't listen on ${host}:${port} (${messageOf(error)}). Choose another port with --port.`);
  }
}

async function run(http: Server, settings: Settings, dataDir: string | undefined, log: Logger): Promise<RunningServer> {
  if (spawnSync("git", ["--version"]).error)
    refuse("Countersign needs the git program. Install it, and put it on PATH.");
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
  const worker = join(packageRoot, "dist", "plan-worker.js");
  const pack = packInWorker(worker, settings.plans.maskAttributes);
  const readCall = readCallsInWorker(worker, settings.plans.maskAttributes);
  const services = accept(
    await startServices(settings, { dataDir: resolve(dataDir ?? defaultDataDir()), log, pack, readCall }),
  );
  globalThis.countersign = services;

  Object.assign(process.env, { NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" });
  const { default: next } = await import("next");
  const app = next({ dev: false, dir: packageRoot, hostname: "localhost", port: (http.address() as AddressInfo).port });
  await app.prepare();
  http.off("request", starting).on("request", requestListener(services, app.getRequestHandler()));

  let isStopped = false;
  const untilReady = async (): Promise<void> => {
    while (!isStopped && !services.isReady()) await sleep(50);
  };
  return {
    url: settings.url,
    ready: untilReady(),
    stop: async () => {
      isStopped = true;
      services.events.close();
      await Promise.race([once(http.close(), "close"), sleep(DRAIN_MS)]);
      http.closeAllConnections();
      await services.stop();
    },
  };
}

/** `config` is the configuration file's path. */
export async function startServer({ config: file, port, dataDir }: Place & { config: string }): Promise<RunningServer> {
  const config = accept(loadConfig(file));
  const log = pino({ level: config.logLevel });
  const settings = accept(configuredSettings(config));
  return run(await listen(config.listen.host, port ?? config.listen.port), settings, dataDir ?? config.dataDir, log);
}

/** `link` signs in one browser. */
export async function startLocalServer(
  options: Place & Omit<LocalOptions, "url">,
): Promise<RunningServer & { link: string }> {
  const http = await listen("127.0.0.1", options.port ?? DEFAULT_PORT);
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const settings = accept(localSettings({ ...options, url }));
  // Contexts of different clusters often share a name, and one cluster's approvals must not be judged by another's stacks.
  const clusters = settings.clusters.map(({ config, credentials }) => `${config.name} ${credentials.server}`).sort();
  const folder = `local-${createHash("sha256").update(clusters.join()).digest("hex").slice(0, 12)}`;
  const dataDir = options.dataDir ?? join(defaultDataDir(), folder);
  return { ...(await run(http, settings, dataDir, pino({ level: "warn" }))), link: settings.signIn.link };
}
