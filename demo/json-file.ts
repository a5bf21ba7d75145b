import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";

/** A reader sees the old file or the new one, never a part. */
export function writeJson(path: string, value: unknown, indent = 2): void {
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, `${JSON.stringify(value, null, indent)}\n`, { mode: 0o600 });
  renameSync(draft, path);
}

export function readJson<T>(path: string): T | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return JSON.parse(readFileSync(path, "utf8")) as T;
  } catch {
    throw refusal(`${path} is not the JSON that the demo writes. Move it away, or choose another --data-dir.`);
  }
}

/** The command prints the message of an error with this code, and ends with status 2. */
export function refusal(message: string): Error {
  return Object.assign(new Error(message), { code: "refused" });
}
