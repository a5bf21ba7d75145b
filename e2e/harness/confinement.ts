import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { findProgram, PROJECT_ROOT } from "./programs";

export interface Confinement {
  /** The folder that becomes the read-only root. */
  root: string;
  /** Folders within it. */
  writable: string[];
  user: number;
  group: number;
}

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** This machine's programs and the built product stand in for the image. */
function lentFolders(): string[] {
  const prefixes = [process.execPath, findProgram("git") ?? ""].map((path) => dirname(dirname(realpathSync(path))));
  const product = [PROJECT_ROOT, realpathSync(join(PROJECT_ROOT, "node_modules"))];
  return [...new Set(["/usr", "/bin", "/lib", "/lib64", "/etc", ...prefixes, ...product])].filter(existsSync);
}

/**
 * The words to put before a command, so that it runs as in a container: not as root, and with nothing writable but the
 * given folders. The command keeps the process id, so signals reach it. Null where there are no user namespaces.
 */
export async function confine({ root, writable, user, group }: Confinement): Promise<string[] | null> {
  const unshare = findProgram("unshare");
  if (unshare === null) return null;
  const lent = lentFolders();
  for (const folder of [...lent, "/dev", "/proc"]) await mkdir(join(root, folder), { recursive: true });

  const bind = (from: string, to: string): string => `mount --rbind ${quoted(from)} ${quoted(join(root, to))}`;
  const script = [
    bind(root, "/"),
    ...writable.map((folder) => bind(join(root, folder), folder)),
    ...[...lent, "/dev", "/proc"].map((folder) => bind(folder, folder)),
    ...[...lent, "/"].map((folder) => `mount -o remount,bind,ro ${quoted(join(root, folder))}`),
    `exec unshare --map-user=${user} --map-group=${group} --root=${quoted(root)} "$@"`,
  ].join("\n");
  const args = ["--map-root-user", "--mount", "sh", "-ec", script, "confine"];
  return promisify(execFile)(unshare, [...args, process.execPath, "--version"]).then(
    () => [unshare, ...args],
    () => null,
  );
}
