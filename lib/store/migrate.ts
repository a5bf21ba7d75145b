import { type Kysely, sql } from "kysely";
import { done, fail, type Outcome } from "@/lib/outcome";
import { isPostgres, lock } from "./locks";
import type { Migration } from "./migrations";
import type { Database, Tables } from "./tables";

type Applied = Tables["migrations"];

/** Empty if Countersign has never used this database. */
export async function appliedMigrations(db: Database): Promise<Applied[]> {
  const exists = isPostgres(db)
    ? sql`select 1 from pg_tables where schemaname = current_schema() and tablename = 'migrations'`
    : sql`select 1 from sqlite_master where name = 'migrations'`;
  if ((await exists.execute(db)).rows.length === 0) return [];
  return db.selectFrom("migrations").select(["number", "needs", "at"]).orderBy("number").execute();
}

/** A release works with migrations that it doesn't know, unless one of them says otherwise. */
export function checkCompatible(applied: Applied[], known: Migration[]): Outcome<null> {
  const needed = Math.max(0, ...applied.map(({ needs }) => needs));
  if (needed <= known.length) return done(null);
  return fail(
    "unavailable",
    `a newer Countersign has changed it. It needs a release that knows migration ${needed}, and this one knows ${known.length}. Upgrade, or restore a backup from before the change.`,
    { reason: "database-too-new" },
  );
}

/** Applies what is missing, inside the caller's transaction. Replicas that start together take turns. */
export async function migrate(transaction: Database, known: Migration[]): Promise<Outcome<null>> {
  await lock(transaction, "schema");
  const applied = await appliedMigrations(transaction);
  if (applied.length === 0) {
    await transaction.schema
      .createTable("migrations")
      .addColumn("number", "integer", (column) => column.primaryKey())
      .addColumn("needs", "integer", (column) => column.notNull())
      .addColumn("at", "text", (column) => column.notNull())
      .execute();
  }
  for (const [index, { up, needs = 0 }] of known.entries()) {
    if (index < applied.length) continue;
    await up(transaction as unknown as Kysely<unknown>);
    await transaction
      .insertInto("migrations")
      .values({ number: index + 1, needs, at: new Date().toISOString() })
      .execute();
  }
  return checkCompatible(applied, known);
}
