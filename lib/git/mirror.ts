import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { hideCredentials } from "@/lib/mask/credentials";
import { messageOf } from "@/lib/outcome";
import { gitEnvironment, type Settings, type Environment } from "./environment";
import { gitError } from "./error";
import { OBJECT_ID } from "./names";
import { runGit, type Finished } from "./process";

export interface RunOptions {
  input?: string;
  /** Whether the user's own Git config and credentials apply. */
  ambient?: boolean;
  settings?: Settings;
  env?: Environment;
  cwd?: string;
  secrets?: string[];
  timeoutMs?: number;
}

const LOCAL_TIMEOUT_MS = 120_000;
const MAX_OUTPUT_BYTES = 512 * 2 ** 20;
const PROCESSES_AT_ONCE = 6;
const COMMITS_KEPT_MS = 600_000;
const PATHS_KEPT = 100_000;
const LEFT_BY_A_KILL = /\.lock$|^tmp_|^\.tmp-|^gc\.(pid|log)$|^packed-refs\.new$|\.keep$/;
const DAMAGE =
  /not a git repository|corrupt|is empty|bad object refs|bad config|broken|does not point to a valid|packed-refs/;
/** What `fsck --connectivity-only` misses, as it opens no file's content. The remote's own complaints don't count. */
const UNREADABLE_OBJECT =
  /^(error|fatal): (inflate:|\w+ object \w+ .*is corrupt|unable to unpack|unknown object type|.* at offset \d+ )/m;

/** The bare repository on our disk. It is only a cache, so one that is damaged is thrown away. */
export class Mirror {
  /** Commits that it has been seen to hold. A clean-up drops only those that no branch has led to for long. */
  readonly commits = new LRUCache<string, Promise<boolean>>({ max: 10_000, ttl: COMMITS_KEPT_MS });
  /** What differs between two full ids. Each stack that a commit reaches asks the same. */
  readonly differences = new LRUCache<string, readonly string[]>({
    maxSize: PATHS_KEPT,
    sizeCalculation: ({ length }) => length + 100,
  });
  private readonly gitDir: string;
  private readonly scratch: string;
  private readonly processes = pLimit(PROCESSES_AT_ONCE);
  private checked: Promise<void> | null = null;
  private swept = false;
  private isDamaged = false;

  constructor(directory: string) {
    this.gitDir = resolve(directory, "mirror.git");
    this.scratch = resolve(directory, "scratch");
  }

  /** Runs git, whatever its exit status. */
  async attempt(args: string[], options: RunOptions = {}): Promise<Finished> {
    await this.ready();
    const finished = await this.spawn(args, options);
    const isUnreadable = UNREADABLE_OBJECT.test(finished.stderr);
    this.isDamaged ||= isUnreadable;
    if (isUnreadable || (finished.status !== 0 && DAMAGE.test(finished.stderr))) this.checked = null;
    return finished;
  }

  async bytes(args: string[], options: RunOptions = {}): Promise<Buffer> {
    const finished = await this.attempt(args, options);
    if (finished.status !== 0) throw failure(args, finished);
    return finished.stdout;
  }

  async text(args: string[], options: RunOptions = {}): Promise<string> {
    return (await this.bytes(args, options)).toString("utf8").replace(/\n$/, "");
  }

  /** A private folder for one task's keys and index. */
  async withScratch<T>(task: (folder: string) => Promise<T>): Promise<T> {
    await this.ready();
    const folder = await mkdtemp(join(this.scratch, "task-"));
    try {
      return await task(folder);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** A ref that has moved since the last clean-up has a file of its own, which is read far sooner than git starts. */
  async looseRef(ref: string): Promise<string | null> {
    await this.ready();
    const id = (await readFile(join(this.gitDir, ref), "latin1").catch(() => "")).trimEnd();
    return OBJECT_ID.test(id) ? id : null;
  }

  async isFilled(): Promise<boolean> {
    await this.ready();
    return existsSync(join(this.gitDir, "filled"));
  }

  async markFilled(): Promise<void> {
    await writeFile(join(this.gitDir, "filled"), "");
  }

  /** Only while nothing of ours is updating refs. */
  async removeLocks(): Promise<void> {
    await this.removeFiles(/\.lock$/);
  }

  /** git leaves these for weeks when a transfer breaks off. Only while nothing of ours is fetching or cleaning up. */
  async removePartialPacks(): Promise<void> {
    const packs = join(this.gitDir, "objects", "pack");
    const partial = (await readdir(packs).catch(() => [])).filter((name) => LEFT_BY_A_KILL.test(name));
    await Promise.all(partial.map((name) => rm(join(packs, name), { force: true })));
  }

  get suspect(): boolean {
    return this.checked === null;
  }

  private ready(): Promise<void> {
    if (this.swept && !existsSync(this.scratch)) {
      this.swept = false;
      this.checked = null;
    }
    this.checked ??= this.heal().catch((error: unknown) => {
      this.checked = null;
      throw gitError(`Could not set up the mirror in ${this.gitDir}: ${messageOf(error)}`);
    });
    return this.checked;
  }

  private async heal(): Promise<void> {
    this.commits.clear();
    this.differences.clear();
    if (!this.swept) {
      await rm(this.scratch, { recursive: true, force: true });
      await mkdir(this.scratch, { recursive: true, mode: 0o700 });
      await this.removeFiles(LEFT_BY_A_KILL);
      this.swept = true;
    }
    if (!this.isDamaged && existsSync(join(this.gitDir, "filled"))) {
      const check = await this.spawn(["fsck", "--connectivity-only", "--no-dangling"], { timeoutMs: 600_000 });
      if (check.status === 0) return;
    }
    // The mark goes first, so that a kill in the middle of the removal can't leave a mirror that looks whole.
    await rm(join(this.gitDir, "filled"), { force: true });
    this.isDamaged = false;
    await rm(this.gitDir, { recursive: true, force: true });
    const args = ["init", "--bare", "--quiet", "--template=", "--initial-branch=main"];
    const made = await this.spawn(args, {});
    if (made.status !== 0) throw failure(args, made);
  }

  private async removeFiles(name: RegExp): Promise<void> {
    const paths = existsSync(this.gitDir) ? await readdir(this.gitDir, { recursive: true }) : [];
    // A branch may be called `tmp_x` or `x.keep`, but never `x.lock`.
    const doomed = paths.filter((path) => (path.startsWith("refs") ? /\.lock$/ : name).test(basename(path)));
    await Promise.all(doomed.map((path) => rm(join(this.gitDir, path), { recursive: true, force: true })));
  }

  private async spawn(args: string[], options: RunOptions): Promise<Finished> {
    const { ambient = false, settings = {}, secrets = [], input } = options;
    const env = { ...gitEnvironment({ ambient, home: this.scratch, settings }), ...options.env, GIT_DIR: this.gitDir };
    const limits = { timeoutMs: options.timeoutMs ?? LOCAL_TIMEOUT_MS, maxBytes: MAX_OUTPUT_BYTES };
    const finished = await this.processes(() =>
      runGit({ args, cwd: options.cwd ?? this.scratch, env, input, ...limits }),
    );
    return { ...finished, stderr: hideCredentials(finished.stderr, secrets) };
  }
}

export function failure(args: string[], finished: Finished): Error {
  const cause = finished.overflowed ? "its output is too large" : finished.stderr.trim().slice(0, 2000);
  return gitError(`git ${args[0]} failed: ${cause || `exit status ${finished.status}`}`);
}

/** OpenSSH refuses a key that others can read, that has Windows line ends, or that lacks its last newline. */
export async function writeKey(path: string, key: string): Promise<void> {
  await writeFile(path, `${key.replaceAll("\r\n", "\n").trim()}\n`, { mode: 0o600 });
}
