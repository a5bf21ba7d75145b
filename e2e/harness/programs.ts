import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT_ROOT = fileURLToPath(new URL("../../", import.meta.url));

/** Looks on PATH, then where `npm test` installs, so that a single test can be run by itself afterwards. */
export function findProgram(name: string): string | null {
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(PROJECT_ROOT, ".tools", "bin")];
  return folders.map((folder) => join(folder, name)).find(isExecutable) ?? null;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Why a test that needs these programs must be skipped, or null if they are all there. */
export function missing(...programs: string[]): string | null {
  const absent = programs.filter((name) => findProgram(name) === null);
  return absent.length === 0 ? null : `${absent.join(", ")} not found; see docs/testing.md`;
}

export function requireProgram(name: string): string {
  const path = findProgram(name);
  if (path === null) throw new Error(missing(name) ?? name);
  return path;
}
