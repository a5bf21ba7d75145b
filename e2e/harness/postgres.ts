import { execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { chown, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { freePort, makeFolder, removeFolder, until } from "./processes";
import { findProgram } from "./programs";

export interface Postgres {
  /** The superuser's URL. */
  url: string;
  /** Gives the URL of a new, empty database. */
  createDatabase(): Promise<string>;
  /** Ends the server and keeps its data. A crash leaves recovery to the next start. */
  shutDown(how?: "cleanly" | "crash"): Promise<void>;
  /** On the same data and port. */
  startAgain(): Promise<void>;
  /** Ends the server and removes its data. */
  stop(): Promise<void>;
}

export interface PostgresOptions {
  /** In PEM. With it, the server offers TLS. */
  tls?: { cert: string; key: string };
}

const DEBIAN = "/usr/lib/postgresql";

function programFolder(): string | null {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const candidates = [...versions.map((version) => join(DEBIAN, version, "bin", "initdb")), findProgram("initdb")];
  const initdb = candidates.find((path) => path !== null && existsSync(path));
  return initdb ? dirname(realpathSync(initdb)) : null;
}

/** Why a test that needs PostgreSQL must be skipped, or null. */
export function missingPostgres(): string | null {
  return programFolder() === null ? "PostgreSQL's server not found; see docs/testing.md" : null;
}

/** PostgreSQL refuses to run as root. */
function unprivileged(): { uid: number; gid: number } | null {
  if (process.getuid?.() !== 0) return null;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/** Runs one statement on a connection of its own. */
export async function queryPostgres(url: string, statement: string): Promise<Record<string, unknown>[]> {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  try {
    return (await client.query(statement)).rows;
  } finally {
    await client.end();
  }
}

/** It sorts text as English does, not by bytes, as most servers in use do: our queries must not depend on it. */
export async function createDatabaseAt(serverUrl: string): Promise<string> {
  const name = `countersign_${randomBytes(6).toString("hex")}`;
  await queryPostgres(serverUrl, `create database ${name} template template0 locale_provider icu icu_locale 'en'`);
  return new URL(`/${name}`, serverUrl).href;
}

export async function startPostgres({ tls }: PostgresOptions = {}): Promise<Postgres> {
  const programs = programFolder();
  if (programs === null) throw new Error(missingPostgres() ?? "");
  const user = unprivileged();
  const folder = await makeFolder("postgres");
  const password = randomBytes(12).toString("hex");
  if (user) await chown(folder, user.uid, user.gid);
  for (const [name, content] of Object.entries({ password, ...tls })) {
    await writeFile(join(folder, name), content, { mode: 0o600 });
    if (user) await chown(join(folder, name), user.uid, user.gid);
  }
  const how = { ...user, cwd: folder };
  const layout = ["-D", "data", "-U", "countersign", "--pwfile=password", "--auth=password"];
  await promisify(execFile)(join(programs, "initdb"), [...layout, "-E", "UTF8", "--locale=C", "--no-sync"], how);

  const port = await freePort();
  const url = `postgres://countersign:${password}@127.0.0.1:${port}/postgres`;
  const settings = {
    ...{ port, listen_addresses: "127.0.0.1", unix_socket_directories: "" },
    ...{ fsync: "off", shared_buffers: "32MB", max_connections: 200, jit: "off" },
    ...(tls && { ssl: "on", ssl_cert_file: join(folder, "cert"), ssl_key_file: join(folder, "key") }),
  };
  const args = ["-D", "data", ...Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`])];
  let end: (signal: NodeJS.Signals) => Promise<void> = async () => {};

  const startAgain = async (): Promise<void> => {
    const server = spawn(join(programs, "postgres"), args, { ...how, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    server.stderr.setEncoding("utf8").on("data", (text: string) => (log = (log + text).slice(-4000)));
    // SIGKILL would leave its children and its shared memory behind.
    const quit = (): void => void server.kill("SIGQUIT");
    process.once("exit", quit);
    const ended = once(server, "exit").then(() => process.off("exit", quit));
    end = async (signal) => {
      server.kill(signal);
      await ended;
    };
    await until("PostgreSQL to start", () => {
      if (server.exitCode !== null) throw new Error(`PostgreSQL did not start. Its log ends:\n${log}`);
      return queryPostgres(url, "select 1").catch(() => null);
    });
  };

  await startAgain();
  return {
    url,
    createDatabase: () => createDatabaseAt(url),
    shutDown: (way = "cleanly") => end(way === "crash" ? "SIGQUIT" : "SIGINT"),
    startAgain,
    stop: () => end("SIGQUIT").then(() => removeFolder(folder)),
  };
}
