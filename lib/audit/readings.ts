import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Database } from "@/lib/db/tables";
import { jsonIn } from "@/lib/syntax/data";
import { decodeStream, linesOf } from "@/lib/text";
import { canonical, rowOf } from "./chain";
import type { Entry } from "./entry";
import type { Reading } from "./verify";

const ROWS_AT_ONCE = 2000;
/** Named, since a newer release may have added others. */
const COLUMNS = ["seq", "hash", "at", "kind", "stack", "plan_id", "person", "address", "flagged", "data"] as const;

/** What the checks themselves rely on. The hash covers the rest. */
const checked = z.looseObject({
  trail: z.string().regex(/^[0-9a-f]{16}$/),
  seq: z.number().int().positive(),
  prev: z.string(),
  hash: z.string(),
  address: z.string().nullable(),
  facts: z.looseObject({}),
});

function parsed(text: string): Record<string, unknown> | null {
  const value = jsonIn(text);
  return typeof value === "object" ? (value as Record<string, unknown> | null) : null;
}

function isEntry(value: unknown): value is Entry {
  return checked.safeParse(value).success;
}

/** The lines of a JSON Lines export. */
export async function* readExport(input: AsyncIterable<Uint8Array>): AsyncGenerator<Reading> {
  let number = 0;
  for await (const text of linesOf(decodeStream(input))) {
    const line = text.replace(/\r$/, "");
    number++;
    if (line.trim() === "") continue;
    const value = parsed(line);
    if (!isEntry(value)) {
      const why =
        value && "hash" in value && !("seq" in value)
          ? "has no place in the chain. Export the trail as someone who may see every stack. If it has entries of a cluster that is no longer configured, nobody may: use --data-dir or --config."
          : "is not an audit entry. Export the trail as JSON Lines.";
      yield { fault: `Line ${number} ${why}` };
      if (number === 1) return;
      continue;
    }
    if ("resources" in value) {
      yield { fault: `Line ${number} is from a search by resource. Export the trail with no filter.` };
      return;
    }
    // A key that comes twice could show a reader one thing, and the hash another.
    if (canonical(value) !== line) yield { fault: `Line ${number} is not as Countersign wrote it.` };
    yield { entry: value };
  }
}

/** The rows of the database. A row that searches would miss, or find under another name, counts as changed. */
export async function* readDatabase(db: Database): AsyncGenerator<Reading> {
  const head = await db.selectFrom("audit_head").select("seq").executeTakeFirst();
  let after = -Number.MAX_SAFE_INTEGER;
  for (;;) {
    const next = db.selectFrom("audit_entries").select(COLUMNS).where("seq", ">", after);
    const rows = await next.orderBy("seq").limit(ROWS_AT_ONCE).execute();
    if (rows.length === 0) break;
    const listed = db.selectFrom("audit_stacks").select("stack");
    const stacks = await listed.where("stack", "in", [...new Set(rows.map(({ stack }) => stack))]).execute();
    const known = new Set(stacks.map(({ stack }) => stack));
    for (const row of rows) {
      after = row.seq;
      const entry = { ...parsed(row.data), hash: row.hash };
      if (!isEntry(entry)) {
        yield { fault: `Entry ${row.seq} was changed: it can't be read.` };
        continue;
      }
      if (!isDeepStrictEqual(rowOf(entry), row) || !known.has(row.stack)) {
        yield { fault: `Entry ${row.seq} was changed: what searches go by differs from its content.` };
      }
      yield { entry };
    }
  }
  if (head && head.seq > Math.max(after, 0))
    yield { fault: `The last entry that was written, ${head.seq}, is missing.` };
}
