import { spawnSync } from "node:child_process";
import { once } from "node:events";
import type { RequestListener, Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import type { Logger } from "pino";
import type { Limits } from "@/lib/config/limits";
import { loadCheckedConfig } from "@/lib/settings/checked";
import { faultAt } from "@/lib/config/load";
import { DEFAULTS } from "@/lib/config/schema";
import { setUpNetwork } from "@/lib/net/network";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import { drain } from "@/lib/http/drain";
import { ENDPOINTS, requestListener } from "@/lib/http/handler";
import { withPackedFiles } from "@/lib/http/packed-files";
import { createHttpServer } from "@/lib/http/http-server";
import { type LocalOptions, localSettings } from "@/lib/settings/local";
import { builtRoutes, observeRequests } from "@/lib/http/log-requests";
import { planWorkers } from "@/lib/archive/plan-worker-client";
import { startServices } from "@/lib/server/services";
import { configuredSettings, type Settings } from "@/lib/settings/settings";
import { defaultDataDir, localDataDir } from "./data-dir";
import { packageRoot } from "./package-root";
import { refuse } from "./refusal";

export interface RunningServer {
  url: string;
  /** Resolves once every cluster has been listed, or has failed, and the plans found are archived. */
  ready: Promise<void>;
  /** How long `stop` may wait for requests. */
  stopsWithinMs: number;
  stop(): Promise<void>;
}

/** Starts what serves the pages and the API, and names its routes. */
export type LoadWebApp = (port: number) => Promise<{ app: Parameters<typeof requestListener>[1]; routes: string[] }>;

interface Start {
  port?: number | undefined;
  dataDir?: string | undefined;
  log: Logger;
  loadWebApp?: LoadWebApp | undefined;
}

const DEFAULT_PORT = 3000;
/** Left alone on a large machine, V8 lets the heap grow to four times what is live before it collects. */
const HEAP_GROWTH_PERCENT = 25;

/** A migration may take long, and must not be ended by a liveness probe. */
const starting: RequestListener = (request, response) =>
  void (request.url === "/healthz"
    ? response.end("ok\n")
    : response.writeHead(503, { "retry-after": "1" }).end("starting\n"));

const loadBuiltWebApp: LoadWebApp = async (port) => {
  Object.assign(process.env, { NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1" });
  const { default: next } = await import("next");
  const server = next({ dev: false, dir: packageRoot, hostname: "localhost", port });
  await server.prepare();
  return { app: withPackedFiles(packageRoot, server.getRequestHandler()), routes: builtRoutes(packageRoot) };
};

function accept<T>(outcome: Outcome<T>): T {
  return outcome.ok ? outcome.value : refuse(outcome.problem.detail);
}

async function listen(host: string, port: number, limits: Limits): Promise<Outcome<Server>> {
  const server = createHttpServer(limits, starting);
  try {
    await once(server.listen(port, host), "listening");
    return done(server);
  } catch (error) {
    const detail = `Can't listen on ${host}:${port} (${messageOf(error)}). Choose another port with --port.`;
    return fail("invalid", detail, { reason: "port" });
  }
}

async function run(
  http: Server,
  settings: Settings,
  dataDir: string,
  { log, loadWebApp = loadBuiltWebApp }: Start,
): Promise<Outcome<RunningServer>> {
  if (spawnSync("git", ["--version"]).error)
    refuse("Countersign needs the git program. Install it, and put it on PATH.");
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
  const workers = planWorkers(join(packageRoot, "dist", "plan-worker.js"), settings.plans.maskAttributes);
  const started = await startServices(settings, { dataDir: resolve(dataDir), log, ...workers });
  if (!started.ok) return started;
  const services = started.value;
  globalThis.countersign = services;

  const { app, routes } = await loadWebApp((http.address() as AddressInfo).port);
  const listener = observeRequests(services, [...Object.keys(ENDPOINTS), ...routes], requestListener(services, app));
  http.off("request", starting).on("request", listener);

  const untilReady = async (): Promise<void> => {
    while (services.whyNotReady() === "starting") await sleep(50);
  };
  const { shutdown } = settings;
  return done({
    url: settings.url,
    ready: untilReady(),
    stopsWithinMs: (shutdown.delaySeconds + shutdown.graceSeconds) * 1000,
    stop: () => drain(http, services, shutdown),
  });
}

/** `config` is the configuration file's path. */
export async function startServer(start: Start & { config: string }): Promise<RunningServer> {
  const { config: file, port, dataDir, log } = start;
  const config = accept(loadCheckedConfig(file));
  log.level = config.logLevel;
  accept(setUpNetwork(config.network));
  const settings = accept(configuredSettings(config));
  const http = await listen(config.listen.host, port ?? config.listen.port, config.limits);
  const server = http.ok ? await run(http.value, settings, dataDir ?? config.dataDir ?? defaultDataDir(), start) : http;
  if (server.ok) return server.value;

  const { detail, reason = "" } = server.problem;
  const keys: Record<string, string[] | undefined | false> = {
    port: port === undefined && ["listen", "port"],
    "guard-port": ["guard", "listen"],
    "data-folder": dataDir === undefined && ["dataDir"],
  };
  const key = reason.startsWith("database-") ? config.database && ["database", "url"] : keys[reason];
  return refuse(key ? faultAt(file, key, detail) : detail);
}

/** `link` signs in one browser. */
export async function startLocalServer(
  options: Start & Omit<LocalOptions, "url">,
): Promise<RunningServer & { link: string }> {
  accept(setUpNetwork());
  const http = accept(await listen("127.0.0.1", options.port ?? DEFAULT_PORT, DEFAULTS.limits));
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const settings = accept(localSettings({ ...options, url }));
  const server = accept(await run(http, settings, options.dataDir ?? localDataDir(settings), options));
  return { ...server, link: settings.signIn.link };
}
