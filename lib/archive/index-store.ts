import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Database, Tables } from "@/lib/db/tables";
import { databaseProblem } from "@/lib/outage";
import { ENTRY_END, INDEX_VERSION, Indexer, type PlanFront, type PlanIndex } from "@/lib/plan/indexer";
import type { Plan } from "@/lib/plan/model";
import type { Entry } from "@/lib/plan/review/entry";
import { type EntryList, unpackEntries } from "@/lib/plan/review/entry-list";
import { sha256 } from "@/lib/sha256";
import { eachChange } from "./each-change";

type Part = "front" | "entries" | "lines";
type Columns = Pick<Tables["plan_contents"], `index_${keyof PlanIndex}`>;

/** Each trip to zlib's thread costs more than a larger buffer does. */
const CHUNK_SIZES: Record<Part, number> = { front: 1 << 16, entries: 1 << 18, lines: 1 << 20 };

/** Without an index, the columns are emptied, and the next reader makes one. */
export function indexColumns(index: PlanIndex | undefined): Columns {
  return {
    index_version: index?.version ?? null,
    index_front: index?.front ?? null,
    index_entries: index?.entries ?? null,
    index_lines: index?.lines ?? null,
  };
}

/**
 * A plan's index is in the row of its content, so whatever replaces or prunes the one takes the other along. A plan
 * whose index is missing, or is another release's, gets one when it is first read.
 */
export class PlanIndexes {
  /** Readers share one making. It also serves them while the database takes no writes. */
  private readonly made = new LRUCache<string, PlanIndex, () => Promise<PlanIndex>>({
    max: 4,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => context(),
  });
  /** One at a time, so that their memory never adds up. */
  private readonly makingTurn = pLimit(1);

  constructor(
    private readonly db: Database,
    private readonly plan: (id: string) => Promise<Plan>,
  ) {}

  async front(id: string): Promise<PlanFront> {
    return JSON.parse(await this.read(id, "front")) as PlanFront;
  }

  async entries(id: string): Promise<Entry[]> {
    return unpackEntries(JSON.parse(await this.read(id, "entries")) as EntryList);
  }

  /** Each entry's `searchableText`, in their order. */
  async texts(id: string): Promise<string[]> {
    return (await this.read(id, "lines")).split(ENTRY_END).slice(0, -1);
  }

  private async read(id: string, part: Part): Promise<string> {
    const row = await this.db
      .selectFrom("plan_contents")
      .select(`index_${part} as packed`)
      .where((where) => where.and({ plan_id: id, index_version: INDEX_VERSION }))
      .executeTakeFirst();
    const packed = row?.packed ?? (await this.make(id))[part];
    return (await promisify(gunzip)(packed, { chunkSize: CHUNK_SIZES[part] })).toString();
  }

  private async make(id: string): Promise<PlanIndex> {
    const source = await this.db
      .selectFrom("plan_contents")
      .select(["head", "text"])
      .where("plan_id", "=", id)
      .executeTakeFirstOrThrow();
    const context = (): Promise<PlanIndex> =>
      this.makingTurn(async () => {
        const [plan, indexer] = [await this.plan(id), new Indexer()];
        await eachChange(plan, (change, section) => indexer.add(change, section));
        return indexer.done(plan);
      });
    const index = await this.made.forceFetch(`${id} ${sha256(source.head)} ${sha256(source.text)}`, { context });
    // If the plan was masked again meanwhile, this index holds what is now secret.
    await this.db
      .updateTable("plan_contents")
      .set(indexColumns(index))
      .where((where) => where.and({ plan_id: id, ...source }))
      .execute()
      .catch((error: unknown) => {
        if (!databaseProblem(error)) throw error;
      });
    return index;
  }
}
