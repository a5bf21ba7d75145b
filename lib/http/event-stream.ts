import type { ServerResponse } from "node:http";
import type { Logger } from "pino";
import type { Access } from "@/lib/auth/access";
import type { AccessRecord } from "@/lib/auth/access-record";
import { FRESH_MS } from "@/lib/auth/reviewer";
import type { News } from "@/lib/live";
import type { User } from "@/lib/user";
import type { Outcome } from "@/lib/outcome";
import { WorkQueue } from "@/lib/queue/work-queue";
import { refOfKey, type StackRef, stackKey } from "@/lib/stack/ref";
import { SharedRenders } from "./shared-renders";
import { type Following, Views } from "./views";
import { WatchedStream } from "./watched-stream";

interface Reader {
  user: User;
  stream: WatchedStream;
  tell(news: News): void;
  /** The list that its tab shows. */
  page: string | null;
  following?: Following;
  /** The stack that its tab is about. */
  stack: StackRef | null;
  /** What the reader could see and do, while no list is followed. */
  rights?: AccessRecord;
  /** When no replica can still believe in a right that the reader has lost. */
  lossKnownAt?: number;
}

const BATCH_MS = 10;

/** Tells open pages which stacks changed, of those that the reader may see. A list is told its version instead. */
export class EventStream {
  readonly views: Views;
  readonly renders: SharedRenders;
  private readonly readers = new Set<Reader>();
  /** By cluster, so that one that is slow to answer holds up no other's news. */
  private readonly changed = new Map<string, Map<string, StackRef>>();
  private readonly report = (err: unknown): void => this.log.error({ err }, "an event was not sent");
  private readonly batches = new WorkQueue<string>({
    run: (cluster) => this.flush(cluster),
    onError: this.report,
  }).start();

  constructor(
    private readonly access: Pick<Access, "visible" | "recordAll" | "recorded">,
    private readonly log: Logger,
  ) {
    this.views = new Views(access, log);
    this.renders = new SharedRenders(this.views);
  }

  get size(): number {
    return this.readers.size;
  }

  /** `admitAgain` is asked every few seconds, so that the stream ends with the session and follows its groups. */
  open(
    user: User,
    response: ServerResponse,
    admitAgain: () => Promise<Outcome<User>>,
    query = new URLSearchParams(),
  ): void {
    if (response.destroyed) return;
    const stack = query.get("stack");
    const reader: Reader = {
      ...{ user, page: query.get("page"), stack: stack ? refOfKey(stack) : null },
      tell: (news) => reader.stream.send(news),
      stream: new WatchedStream(response, async () => this.renew(reader, await admitAgain())),
    };
    this.readers.add(reader);
    response.on("close", () => {
      this.readers.delete(reader);
      reader.following?.stop();
    });
    if (reader.page !== null) this.announce(reader, null);
    this.noteRights(reader).catch(this.report);
  }

  /** `null` is any stack. */
  stackChanged(ref: StackRef | null): void {
    if (ref === null) return this.anythingChanged();
    this.views.noteChange();
    if (this.readers.size === 0) return;
    this.changed.set(ref.cluster, (this.changed.get(ref.cluster) ?? new Map()).set(stackKey(ref), ref));
    this.batches.addAfter(BATCH_MS, ref.cluster);
  }

  anythingChanged(): void {
    this.views.noteChange();
    for (const reader of this.readers) this.announce(reader, null);
  }

  close(): void {
    void this.batches.stop();
    void this.views.stop();
    for (const { stream } of this.readers) stream.end();
  }

  private renew(reader: Reader, admitted: Outcome<User>): boolean {
    if (!admitted.ok) return false;
    const hasOtherGroups = admitted.value.groups.join("\n") !== reader.user.groups.join("\n");
    reader.user = admitted.value;
    this.checkRights(reader, hasOtherGroups).catch(this.report);
    return true;
  }

  /** Losing a right makes no event, and must not wait for its turn among the lists. */
  private async checkRights(reader: Reader, hasOtherGroups: boolean): Promise<void> {
    const record = reader.following?.record() ?? reader.rights;
    if (hasOtherGroups || (record && !(await record.grantsHoldFor(reader.user)))) {
      // A list is reminded of its version until it shows that.
      if (!reader.following) reader.lossKnownAt = Date.now() + FRESH_MS;
      reader.tell({ stacks: null });
      reader.following?.changed();
      return this.noteRights(reader);
    }
    reader.following?.remind();
    if (Date.now() < (reader.lossKnownAt ?? Infinity)) return;
    reader.lossKnownAt = undefined;
    reader.tell({ stacks: null });
  }

  private async noteRights(reader: Reader): Promise<void> {
    reader.rights = reader.following ? undefined : await this.access.recordAll(reader.user, reader.stack);
  }

  private announce(reader: Reader, stacks: string[] | null): void {
    if (!this.readers.has(reader)) return;
    if (reader.page !== null) reader.following ??= this.views.follow(reader.page, reader);
    if (reader.following) reader.following.changed();
    else reader.tell({ stacks });
  }

  private flush(cluster: string): void {
    const refs = [...(this.changed.get(cluster)?.values() ?? [])];
    this.changed.delete(cluster);
    for (const reader of this.readers) {
      const only = reader.stack && stackKey(reader.stack);
      this.access
        .visible(reader.user, only === null ? refs : refs.filter((ref) => stackKey(ref) === only), (ref) => ref)
        .then((visible) => visible.length > 0 && this.announce(reader, visible.map(stackKey)))
        .catch(this.report);
    }
  }
}
