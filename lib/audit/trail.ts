import { streamOf } from "@/lib/streams";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Access } from "@/lib/auth/access";
import type { User } from "@/lib/user";
import { done, fail, type Outcome } from "@/lib/outcome";
import { refOfKey } from "@/lib/stack/ref";
import type { Database } from "@/lib/db/tables";
import { readHead } from "./append";
import { searchable } from "./chain";
import type { Entry, ShownEntry } from "./entry";
import { FORMATS } from "./formats";
import type { AuditFilter, AuditQuery } from "./query";
import { withResources } from "./resources";
import { type Search, searchFor } from "./search";

export interface AuditPage {
  /** Newest first. */
  items: ShownEntry[];
  next: string | null;
}

interface Sight {
  stacks: string[] | "all";
  isWhole: boolean;
  /** Later entries may be of stacks that we have not asked about. */
  before: number;
}

const ENTRIES_AT_ONCE = 1000;
const RECHECK_MS = 10_000;
const MAX_NOTABLE = 5;

function withoutPlace({ trail, seq, prev, ...rest }: Entry): ShownEntry {
  return rest;
}

/** The trail, for those who may see each entry's stack. */
export class AuditTrail {
  constructor(
    private readonly db: Database,
    private readonly access: Pick<Access, "visible">,
  ) {}

  async search(user: User, { cursor, limit, ...filter }: AuditQuery): Promise<Outcome<AuditPage>> {
    const { stacks, isWhole, before: end } = await this.sightOf(user, filter);
    const before = cursor === undefined ? end : await this.placeOf(cursor);
    if (before === undefined)
      return fail("invalid", "cursor: It is not one that a search gave. Start again without it.");
    const span = { after: 0, before: Math.min(before, end), order: "desc" as const, limit: limit + 1 };
    const found = await (await searchFor(this.db, filter, stacks))(span);
    const items = await withResources(this.db, found.slice(0, limit), filter.address);
    const next = found.length > limit ? (items.at(-1)?.hash ?? null) : null;
    return done({ items: isWhole ? items : items.map(withoutPlace), next });
  }

  /** What a plan's page must say: its flagged entries, and approvals that went past us. The caller has checked access. */
  async notableOf({ id: plan, unapproved }: { id: string; unapproved?: unknown }): Promise<ShownEntry[]> {
    const span = { after: 0, before: (await readHead(this.db)).seq + 1, order: "desc" as const, limit: MAX_NOTABLE };
    const find = async (filter: AuditFilter): Promise<Entry[]> => (await searchFor(this.db, filter, "all"))(span);
    const flagged = await find({ plan, flagged: "1" });
    const outside = await find({ plan, kind: "approved-by-hand,approval-untraced" });
    // A plan that the guard stopped, and one that was applied with no approval, have notices of their own.
    const toldElsewhere = ["guard-refused", ...(unapproved ? ["applied", "apply-failed", "deleted"] : [])];
    return [...flagged, ...outside]
      .filter(({ kind }) => !toldElsewhere.includes(kind))
      .sort((a, b) => a.seq - b.seq)
      .map(withoutPlace);
  }

  /** Oldest first, up to the entry that was the last when it began. It reads only as fast as the caller does. */
  export(user: User, filter: AuditFilter, format: keyof typeof FORMATS): ReadableStream<Uint8Array> {
    return streamOf(this.chunks(user, filter, format));
  }

  private async *chunks(user: User, filter: AuditFilter, format: keyof typeof FORMATS): AsyncGenerator<string> {
    const { start, print } = FORMATS[format];
    const ask = async (): Promise<Sight & { search: Search; at: number }> => {
      const sight = await this.sightOf(user, filter);
      return { ...sight, search: await searchFor(this.db, filter, sight.stacks), at: Date.now() };
    };
    let sight = await ask();
    const { before } = sight;
    if (start) yield start;
    for (let after = 0; ; await nextTurn()) {
      if (Date.now() - sight.at > RECHECK_MS) sight = await ask();
      const span = { after, before, order: "asc" as const, limit: ENTRIES_AT_ONCE };
      const entries = await withResources(this.db, await sight.search(span), filter.address);
      const last = entries.at(-1);
      if (!last) return;
      yield print(sight.isWhole ? entries : entries.map(withoutPlace));
      after = last.seq;
    }
  }

  private async sightOf(user: User, { stack }: AuditFilter): Promise<Sight> {
    const before = (await readHead(this.db)).seq + 1;
    const known = await this.db.selectFrom("audit_stacks").select("stack").execute();
    const visible = (await this.access.visible(user, known, (row) => refOfKey(row.stack))).map((row) => row.stack);
    const isWhole = visible.length === known.length;
    if (!stack) return { stacks: isWhole ? "all" : visible, isWhole, before };
    // A link from one stack must not bring its namesakes along: `prod/apps/web` is also part of `prod/apps/web-2`.
    const stacks = visible.includes(stack)
      ? [stack]
      : visible.filter((key) => searchable(key).includes(searchable(stack)));
    return { stacks, isWhole, before };
  }

  private async placeOf(hash: string): Promise<number | undefined> {
    const found = this.db.selectFrom("audit_entries").select("seq").where("hash", "=", searchable(hash));
    return (await found.executeTakeFirst())?.seq;
  }
}
