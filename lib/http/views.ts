import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import type { Access } from "@/lib/auth/access";
import type { AccessRecord } from "@/lib/auth/access-record";
import type { News, View } from "@/lib/live";
import { WorkQueue } from "@/lib/queue/work-queue";
import { sha256 } from "@/lib/sha256";
import type { User } from "@/lib/user";
import { WorkBudget } from "./work-budget";

/** Gives all that a page shows, as plain data. Its `user` is good only for asking `Access`. */
export type Load<Data = object> = (user: User) => Promise<Data>;

export interface ViewResult<Data = object> extends View {
  data: Data;
  /** Its version and those that it has replaced. A tab that was told of one of them can have this. */
  covers: string[];
  record: AccessRecord;
  /** How many changes there had been when it was begun. It has all of those in it. */
  changes: number;
  /** Higher for one that was begun later. */
  order: number;
}

export interface ViewReader {
  readonly user: User;
  tell(news: News): void;
}

export interface Following {
  /** Something that the reader may see has changed. */
  changed(): void;
  /** Says again where the page stands, which also mends a tab that has missed something. */
  remind(): void;
  /** What the page's last version rests on. */
  record(): AccessRecord | undefined;
  stop(): void;
}

interface Follower {
  reader: ViewReader;
  load: Load;
  /** Set until the reader has been told of a result with this many changes in it. */
  due?: { changes: number; since: number };
  lastChange: number;
  told?: Pick<ViewResult, "version" | "record">;
}

/** Long enough for the tabs that were told of a result to fetch it, even after the rest that they give a slow server. */
const KEEP_MS = 45_000;
const COVERED = 20;
const BEHIND_MS = 15_000;

/**
 * Keeps open lists current. After a change, a page's data is worked out once for all its readers who have the same
 * rights, and their tabs are told its version. Only a tab that shows another version refreshes.
 */
export class Views {
  readonly budget = new WorkBudget();
  private changes = 0;
  private begun = 0;
  /** A replica learns how to load a page by rendering it. By reader too, or a stream would tell what others have opened. */
  private readonly loads = new LRUCache<string, Load>({ max: 1000 });
  private readonly results = new LRUCache<string, ViewResult>({ max: 100, ttl: KEEP_MS });
  private readonly followers = new Map<string, Set<Follower>>();
  private readonly pages = new WorkQueue<string>({
    // One that waits for a cluster's RBAC leaves a place for the others.
    concurrency: 2,
    run: (page, { signal }) => this.catchUp(page, signal),
    onError: (err) => this.log.error({ err }, "open pages were not brought up to date"),
  }).start();

  constructor(
    private readonly access: Pick<Access, "recorded">,
    private readonly log: Logger,
  ) {}

  /** No result from before this will do for a reader who hears of it. */
  noteChange(): void {
    this.changes++;
  }

  /** Always works it out anew, since whoever opens a page may just have changed something. */
  async read<Data extends object>(user: User, page: string, load: Load<Data>): Promise<ViewResult<Data>> {
    const [changes, order] = [this.changes, ++this.begun];
    const { value: data, record } = await this.access.recorded(user, load);
    const version = sha256(JSON.stringify([page, data])).slice(0, 32);
    const key = `${record.audience} ${page}`;
    const last = this.results.get(key);
    const covers = [...new Set([version, ...(last?.covers ?? [])])].slice(0, COVERED);
    // A result that is the same again keeps its data, and so its render.
    const result = {
      page,
      version,
      covers,
      data: last?.version === version ? (last.data as Data) : data,
      record,
      changes,
      order,
    };
    this.loads.set(`${user.username} ${page}`, load);
    this.results.purgeStale();
    if (order > (last?.order ?? 0)) this.results.set(key, result);
    return result;
  }

  /** The newest result that is right for this user, of those with at least so many changes in them. */
  async newest(user: User, page: string, changes = 0): Promise<ViewResult | undefined> {
    const results = [...this.results.values()].filter((one) => one.page === page && one.changes >= changes);
    for (const result of results.sort((a, b) => b.order - a.order)) {
      if (await result.record.holdsFor(user)) return result;
    }
    return undefined;
  }

  /** What a tab gets that was told of this version. */
  async toShow(user: User, page: string, version: string): Promise<ViewResult | undefined> {
    const result = await this.newest(user, page);
    if (result?.version === version) return result;
    // Data can return to an earlier version. If another replica named it, the result that replaced it here may be old.
    const isOurs = [...(this.followers.get(page) ?? [])].some(({ reader }) => reader.user.username === user.username);
    return isOurs && result?.covers.includes(version) ? result : undefined;
  }

  /** Undefined for a page that this replica has not rendered for the reader. The current version is told first. */
  follow(page: string, reader: ViewReader): Following | undefined {
    const load = this.loads.get(`${reader.user.username} ${page}`);
    if (!load) return undefined;
    const follower: Follower = { reader, load, lastChange: 0 };
    const followers = this.followers.get(page) ?? new Set();
    this.followers.set(page, followers.add(follower));
    const changed = (): void => {
      follower.lastChange = this.changes;
      follower.due ??= { changes: this.changes, since: performance.now() };
      this.pages.add(page);
    };
    changed();
    return {
      changed,
      remind(): void {
        const { due, told } = follower;
        if (!due) reader.tell({ stacks: [], version: told?.version });
        else if (performance.now() - due.since > BEHIND_MS) reader.tell({ stacks: [], isBehind: true });
      },
      record: () => follower.told?.record,
      stop: (): void => {
        if (followers.delete(follower) && followers.size === 0) this.followers.delete(page);
      },
    };
  }

  stop(): Promise<void> {
    return this.pages.stop();
  }

  private async catchUp(page: string, signal: AbortSignal): Promise<void> {
    const followers = this.followers.get(page) ?? new Set();
    for (const follower of [...followers]) {
      const { reader, load, due } = follower;
      if (!due || !followers.has(follower)) continue;
      try {
        let result = await this.newest(reader.user, page, due.changes);
        if (!result) {
          while (this.budget.restMs > 0) await sleep(this.budget.restMs, undefined, { signal, ref: false });
          result = await this.budget.spend(() => this.read(reader.user, page, load));
        }
        const { version, record, changes } = result;
        follower.told = { version, record };
        follower.due = changes < follower.lastChange ? { changes: changes + 1, since: performance.now() } : undefined;
        if (follower.due) this.pages.add(page);
        reader.tell({ stacks: [], version });
      } catch (err) {
        if (signal.aborted) return;
        this.log.warn({ err }, "an open page's data was not read");
        // The page then asks for itself, says so if that fails, and keeps trying.
        follower.due = follower.told = undefined;
        reader.tell({ stacks: null });
      }
    }
  }
}
