import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { readJson, refusal, writeJson } from "./json-file";
import { freePort } from "./listen";

export interface DataDir {
  /** The folder that holds all of the demo's files but demo.json. */
  own: string;
  demoJson: string;
  /** Tells later starts that this one is serving on the port. */
  claim(port: number): void;
  release(): void;
}

interface Owner {
  pid?: number;
  port?: number;
}

/** Prepares the folder that the user named, which may hold files of their own, or else a temporary one. */
export async function openDataDir(given?: string): Promise<DataDir> {
  const root = given === undefined ? mkdtempSync(join(tmpdir(), "countersign-demo-")) : resolve(given);
  const own = join(root, "countersign-demo");
  const demoJson = join(root, "demo.json");
  const ownerFile = join(own, "owner.json");

  const owner = readJson<Owner>(ownerFile);
  const announced = readJson<{ repo?: unknown } | null>(demoJson);
  const inTheWay =
    (announced !== undefined && !String(announced?.repo).includes("countersign-demo") && demoJson) ||
    (!owner && existsSync(own) && !isEmptyFolder(own) && own);
  if (inTheWay) throw refusal(`${inTheWay} was not made by the demo. Move it away, or choose another --data-dir.`);
  if (owner && (await isRunning(owner))) {
    throw refusal(
      `A demo is already running in ${root} (process ${owner.pid}). Stop it, or choose another --data-dir.`,
    );
  }

  try {
    mkdirSync(own, { recursive: true, mode: 0o700 });
    writeJson(ownerFile, {});
    // Scripts wait for this file, so an old one must not say that we are ready.
    rmSync(demoJson, { force: true });
  } catch (error) {
    throw refusal(`Can't write to ${root} (${(error as NodeJS.ErrnoException).code}). Choose another --data-dir.`);
  }
  return {
    own,
    demoJson,
    claim: (port) => writeJson(ownerFile, { pid: process.pid, port }),
    release: () => (given === undefined ? rmSync(root, { recursive: true, force: true }) : writeJson(ownerFile, {})),
  };
}

function isEmptyFolder(path: string): boolean {
  try {
    return readdirSync(path).length === 0;
  } catch {
    return false;
  }
}

/** A process id alone may have been given to another program since. */
async function isRunning({ pid, port }: Owner): Promise<boolean> {
  if (!pid || !port) return false;
  try {
    process.kill(pid, 0);
  } catch {
    return false;
  }
  return (await freePort(port)) !== port;
}
