import { execFile } from "node:child_process";
import { constants, existsSync } from "node:fs";
import { access, stat, statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import type { RepositoryConfig } from "@/lib/config/schema";
import { parseAddress } from "@/lib/git/address";
import { type Check, fault, ok, type Result, warning } from "./findings";

const MIB = 2 ** 20;
const SPACE_FAULT_MIB = 50;
const SPACE_WARNING_MIB = 500;
const OLDEST_GIT = { major: 2, minor: 39 };
const INSTALL_GIT = `Install git ${OLDEST_GIT.major}.${OLDEST_GIT.minor} or later, and put it on PATH.`;

const execute = promisify(execFile);

export function gitVersion(printed: string): Result {
  const [version, major, minor] = /(\d+)\.(\d+)(?:\.\d+)?/.exec(printed) ?? [];
  if (version === undefined) return fault("git doesn't say which version it is.", INSTALL_GIT);
  const isRecent = (Number(major) - OLDEST_GIT.major || Number(minor) - OLDEST_GIT.minor) >= 0;
  return isRecent
    ? ok(`git ${version}, and Node.js ${process.versions.node}.`)
    : fault(`git ${version} is too old.`, INSTALL_GIT);
}

function openSsh(program: string, purpose: string, timeout: number): Check {
  return {
    id: `programs.${program}`,
    failure: [`${program}, which ${purpose}, can't be run.`, "Install OpenSSH's client, and put it on PATH."],
    async run() {
      // ssh-keygen has no call that does nothing and succeeds, so any exit status will do.
      await execute(program, ["-V"], { timeout }).catch((error: { code?: unknown }) => {
        if (typeof error.code !== "number") throw error;
      });
      return ok(`${program} is installed.`);
    },
  };
}

export function programChecks(repositories: RepositoryConfig[], timeout: number): Check[] {
  const usesSsh = repositories.some(({ url }) => parseAddress(url).kind === "ssh");
  const signs = repositories.some(({ signingKey }) => signingKey !== undefined);
  return [
    {
      id: "programs.git",
      failure: ["git can't be run.", INSTALL_GIT],
      run: async () => gitVersion((await execute("git", ["--version"], { timeout })).stdout),
    },
    ...(usesSsh ? [openSsh("ssh", "reaches SSH addresses", timeout)] : []),
    ...(signs ? [openSsh("ssh-keygen", "signs commits", timeout)] : []),
  ];
}

export function freeSpace(bytes: number): Result {
  const mib = Math.floor(bytes / MIB);
  const title = `${mib >= 1024 ? `${(mib / 1024).toFixed(1)} GiB` : `${mib} MiB`} are free there.`;
  if (mib >= SPACE_WARNING_MIB) return ok(title);
  const fix = "Give the volume more room, or keep plans for fewer days (`retention`).";
  return (mib < SPACE_FAULT_MIB ? fault : warning)(`Only ${title}`, fix);
}

export function dataFolderCheck(dataDir: string): Check {
  const fix =
    "Mount a volume there that Countersign's user may write to, or choose another folder with `dataDir` or --data-dir.";
  return {
    id: "data.folder",
    failure: [`The data folder ${dataDir} can't be written to.`, fix],
    async run() {
      let nearest = dataDir;
      while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
      if (!(await stat(nearest)).isDirectory()) return fault(`${nearest} is a file, where a folder must be.`, fix);
      await access(nearest, constants.W_OK | constants.X_OK);
      const { bavail, bsize } = await statfs(nearest);
      const state = nearest === dataDir ? "can be written to" : "will be made at the first start";
      return [ok(`The data folder ${dataDir} ${state}.`), freeSpace(bavail * bsize)];
    },
  };
}
