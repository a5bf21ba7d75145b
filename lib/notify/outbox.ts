import { batches } from "@/lib/db/batches";
import { recordOf } from "@/lib/db/database";
import type { Database } from "@/lib/db/tables";
import type { Message } from "@/lib/stack/news";

export interface Addressed {
  message: Message;
  channels: string[];
  dueAt: number;
}

export interface Waiting {
  message: Message;
  attempts: number;
  dueAt: number;
}

/** The one key that is no message's. */
export const FIRST_START = "first start";

const iso = (time: number): string => new Date(time).toISOString();
const idsOf = (messages: Message[]): string[] => messages.map(({ id }) => id);

/** Gives the ids that were not there yet. */
async function addKeys(db: Database, keys: { id: string; at: string }[]): Promise<Set<string>> {
  const insert = db.insertInto("news_keys").values(keys);
  const added = await insert
    .onConflict((row) => row.doNothing())
    .returning("id")
    .execute();
  return new Set(added.map(({ id }) => id));
}

/** The messages that channels have not taken yet. */
export class Outbox {
  constructor(private readonly db: Database) {}

  /** When this database first had a channel to tell. */
  async firstStart(): Promise<number> {
    const first = { id: FIRST_START, at: iso(Date.now()) };
    await addKeys(this.db, [first]);
    const { at } = await this.db
      .selectFrom("news_keys")
      .select("at")
      .where("id", "=", first.id)
      .executeTakeFirstOrThrow();
    return Date.parse(at);
  }

  /** A message's key and its copies are written together, so that a crash neither loses it nor lets it in twice. */
  async enter(entries: Addressed[]): Promise<void> {
    if (entries.length === 0) return;
    // In one order, so that two replicas with the same news can't each wait for the other.
    const keys = entries.map(({ message: { id, at } }) => ({ id, at })).sort((a, b) => a.id.localeCompare(b.id));
    await this.db.transaction().execute(async (db) => {
      const fresh = await addKeys(db, keys);
      const copies = entries.flatMap(({ message, channels, dueAt }) => {
        if (!fresh.delete(message.id)) return [];
        const row = { id: message.id, due_at: iso(dueAt), attempts: 0, data: JSON.stringify(message) };
        return channels.map((channel) => ({ ...row, channel }));
      });
      for (const batch of batches(copies)) await db.insertInto("outbox").values(batch).execute();
    });
  }

  /** Those due soonest come first. */
  async waiting(channel: string, limit: number): Promise<Waiting[]> {
    const ofChannel = this.db.selectFrom("outbox").selectAll().where("channel", "=", channel);
    const rows = await ofChannel.orderBy("due_at").limit(limit).execute();
    return rows.map((row) => ({ message: recordOf(row), attempts: row.attempts, dueAt: Date.parse(row.due_at) }));
  }

  async postpone(channel: string, messages: Message[], dueAt: number): Promise<void> {
    await this.db
      .updateTable("outbox")
      .set((row) => ({ due_at: iso(dueAt), attempts: row("attempts", "+", 1) }))
      .where("channel", "=", channel)
      .where("id", "in", idsOf(messages))
      .execute();
  }

  async remove(channel: string, messages: Message[]): Promise<void> {
    await this.db.deleteFrom("outbox").where("channel", "=", channel).where("id", "in", idsOf(messages)).execute();
  }

  /** Removes the messages of other channels that were due before `time`. */
  async dropOthers(channels: string[], time: number): Promise<void> {
    await this.db.deleteFrom("outbox").where("channel", "not in", channels).where("due_at", "<", iso(time)).execute();
  }

  async sizes(): Promise<Map<string, number>> {
    const rows = await this.db
      .selectFrom("outbox")
      .select((row) => ["channel", row.fn.countAll().as("size")])
      .groupBy("channel")
      .execute();
    return new Map(rows.map(({ channel, size }) => [channel, Number(size)]));
  }
}
