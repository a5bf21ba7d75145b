import pLimit from "p-limit";
import { hideCredentials } from "@/lib/mask/credentials";
import { Pause } from "@/lib/net/retry-after";
import { credentials, remoteUrl, type Access } from "./access";
import { gitError, HOST_FAULT } from "./error";
import { failure, type Mirror } from "./mirror";
import { branchRef } from "./names";
import type { Finished } from "./process";
import { isRefusal } from "./rejection";
import type { PushResult } from "./types";

const TIMEOUT_MS = 120_000;
const LONG_TIMEOUT_MS = 900_000;
const FETCHES_PER_CLEAN_UP = 50;
const FETCH = ["fetch", "--quiet", "--no-tags", "--no-prune-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
const PUSH = ["push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
const LIST = ["ls-remote", "--symref"];
const LOCKED = /\.lock': File exists/;
const UNKNOWN_COMMIT = /not our ref|unadvertised object|couldn't find remote ref|no such remote ref/i;

const REMEDIES: [RegExp, string][] = [
  [/from proxy after CONNECT|CONNECT tunnel failed|resolve proxy/, "Check HTTPS_PROXY, or list the host in NO_PROXY."],
  [/(returned error:|HTTP) 5\d\d/, HOST_FAULT],
  [/returned error: 30\d/, "The host redirects, and credentials follow no redirect: set `url` to the new address."],
  [/could not read Username|Authentication failed|error: 40[13]/, "Check that the token is valid and may write there."],
  [/Host key verification failed/, "Check the host's key, and put it into the known hosts file."],
  [/Permission denied \(|Load key/, "Check that the SSH key has no passphrase and may write there."],
  [/certificate/i, "If the host has a private CA, name its certificate in `network.caFile`."],
];

/** All that talks to the remote. Transfers take turns, so that a slow fetch can't undo what a push has recorded. */
export class Remote {
  private readonly turns = pLimit(1);
  private waitingFetch: Promise<void> | null = null;
  private fetches = 0;
  private readonly pause = new Pause();

  constructor(
    private readonly mirror: Mirror,
    private readonly access: Access,
  ) {}

  /** A fetch that is already running may have missed the caller's push, so callers share only one yet to start. */
  fetch(): Promise<void> {
    this.waitingFetch ??= this.turns(() => {
      this.waitingFetch = null;
      return this.fetchBranches();
    });
    return this.waitingFetch;
  }

  async fetchCommit(commit: string): Promise<void> {
    const fetched = await this.turns(() => this.tidily(this.attempt(FETCH, [commit])));
    if (fetched.status !== 0 && !UNKNOWN_COMMIT.test(fetched.stderr)) throw this.failure(FETCH, fetched);
  }

  async defaultBranch(): Promise<string | null> {
    return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(await this.text(LIST, "HEAD"))?.[1] ?? null;
  }

  push(commit: string, branch: string, expected: string | null): Promise<PushResult> {
    const ref = branchRef(branch);
    return this.turns(async () => {
      const pushed = await this.attempt([...PUSH, `--force-with-lease=${ref}:${expected ?? ""}`], [`${commit}:${ref}`]);
      if (pushed.status === 0) {
        await this.record([ref, commit]);
        return { ok: true };
      }
      const rejection = /^!\t.*\t(\[(?:remote )?rejected\].*)$/m.exec(pushed.stdout.toString())?.[1];
      if (rejection === undefined) throw this.failure(PUSH, pushed);

      // Each host has its own words for a lost race, so look at the branch instead.
      if (rejection.includes("stale info") || (await this.tip(ref)) !== expected) {
        return { ok: false, cause: "moved", message: `The branch ${branch} has moved.` };
      }
      if (LOCKED.test(pushed.stderr + rejection)) {
        return { ok: false, cause: "moved", message: `Someone else is pushing to ${branch}.` };
      }
      const said = [...pushed.stderr.matchAll(/^remote: *(\S.*?) *$/gm)].map((line) => line[1]);
      const message = [...said, rejection].join("\n");
      if (isRefusal(rejection, said.join(" "))) return { ok: false, cause: "declined", message };
      throw gitError(`${remoteUrl(this.access.config)} rejected the push to ${branch}: ${message}\n${HOST_FAULT}`);
    });
  }

  async rehearsePush(): Promise<void> {
    await this.text([...PUSH, "--dry-run"], ":refs/heads/countersign/doctor");
  }

  deleteBranch(branch: string): Promise<void> {
    const ref = branchRef(branch);
    return this.turns(async () => {
      if ((await this.tip(ref)) !== null) {
        const pushed = await this.attempt(PUSH, [`:${ref}`]);
        if (pushed.status !== 0 && (await this.tip(ref)) !== null) throw this.failure(PUSH, pushed);
      }
      await this.record(["-d", ref]);
    });
  }

  private async fetchBranches(): Promise<void> {
    const fetchOnce = async (): Promise<Finished> => {
      const timeoutMs = (await this.mirror.isFilled()) ? TIMEOUT_MS : LONG_TIMEOUT_MS;
      return this.tidily(this.attempt([...FETCH, "--prune"], ["+refs/heads/*:refs/heads/*"], timeoutMs));
    };
    let fetched = await fetchOnce();
    if (fetched.status !== 0 && (this.mirror.suspect || LOCKED.test(fetched.stderr))) {
      await this.mirror.removeLocks();
      fetched = await fetchOnce();
    }
    if (fetched.status !== 0) throw this.failure(FETCH, fetched);
    await this.mirror.markFilled();
    // Apart from the fetch, so that a slow or failed clean-up can't fail it.
    if (++this.fetches % FETCHES_PER_CLEAN_UP === 0) {
      const cleanUp = this.mirror.attempt(["gc", "--auto", "--quiet"], { timeoutMs: LONG_TIMEOUT_MS });
      await this.tidily(cleanUp).catch(() => undefined);
    }
  }

  /** For what writes packs. A fetch that fails at every poll would otherwise fill the disk. */
  private tidily(run: Promise<Finished>): Promise<Finished> {
    return run.finally(() => this.mirror.removePartialPacks());
  }

  /** The remote has already changed, so a stale lock or an old branch in the way must not fail the call. */
  private async record(update: string[]): Promise<void> {
    const updated = await this.mirror.attempt(["update-ref", ...update]);
    if (updated.status !== 0) await this.fetchBranches();
  }

  private async tip(ref: string): Promise<string | null> {
    const rows = (await this.text(LIST, ref)).split("\n").map((row) => row.split("\t"));
    return rows.find(([, name]) => name === ref)?.[0] ?? null;
  }

  private async text(command: string[], ref: string): Promise<string> {
    const finished = await this.attempt(command, [ref]);
    if (finished.status !== 0) throw this.failure(command, finished);
    return finished.stdout.toString();
  }

  private attempt(command: string[], refs: string[], timeoutMs: number = TIMEOUT_MS): Promise<Finished> {
    return this.mirror.withScratch(async (folder) => {
      this.throwIfPaused();
      const options = { ...(await credentials(this.access, folder)), timeoutMs };
      const finished = await this.mirror.attempt([...command, "--", remoteUrl(this.access.config), ...refs], options);
      if (finished.status !== 0 && finished.pauseMs) this.pause.begin(finished.pauseMs);
      if (finished.status !== 0) this.throwIfPaused();
      return { ...finished, stdout: Buffer.from(hideCredentials(finished.stdout.toString(), options.secrets ?? [])) };
    });
  }

  private throwIfPaused(): void {
    const { current } = this.pause;
    if (!current) return;
    throw gitError(`${remoteUrl(this.access.config)} ${current.words}`, { retryAfterMs: current.retryAfterMs });
  }

  private failure(command: string[], finished: Finished): Error {
    const remedy = REMEDIES.find(([sign]) => sign.test(finished.stderr))?.[1];
    const message = `${remoteUrl(this.access.config)}: ${failure(command, finished).message}`;
    return gitError(remedy === undefined ? message : `${message}\n${remedy}`);
  }
}
