import { join } from "node:path";
import { Kysely } from "kysely";
import type { DatabaseConfig } from "@/lib/config/database";
import { done, fail, type Failure, messageOf, type Outcome } from "@/lib/outcome";
import { migrate } from "./migrate";
import { type Migration, MIGRATIONS } from "./migrations";
import { codeOf, databaseProblem, explained } from "./outage";
import { describePostgres, postgresDialect } from "./postgres";
import { readOnlySqliteDialect, sqliteDialect } from "./sqlite";
import type { Database, Tables } from "./tables";

/** A SQLite file, or a PostgreSQL database. */
export type DatabaseLocation = string | DatabaseConfig;

export function locationOf(config: DatabaseConfig | undefined, dataDir: string): DatabaseLocation {
  return config ?? join(dataDir, "countersign.db");
}

/** Safe to print. */
export function describeLocation(location: DatabaseLocation): string {
  return typeof location === "string" ? location : describePostgres(location);
}

export function cannotOpen(location: DatabaseLocation, error: unknown): Failure {
  const name = describeLocation(location);
  if (codeOf(error) === "SQLITE_BUSY") {
    return fail("unavailable", `Another Countersign is using ${name}. Stop it, or choose another --data-dir.`);
  }
  const { detail = messageOf(error), reason } = databaseProblem(error) ?? databaseProblem(explained(error)) ?? {};
  return fail("unavailable", `Can't open the database ${name}: ${detail}`, { reason });
}

/** Leaves the schema as it is. Throws if another server has the SQLite file. */
export function connect(location: DatabaseLocation): Database {
  return new Kysely<Tables>({
    dialect: typeof location === "string" ? sqliteDialect(location) : postgresDialect(location),
  });
}

/** Works beside a running server, and leaves the schema as it is. Throws if there is no such file. */
export function openForReading(location: DatabaseLocation): Database {
  if (typeof location !== "string") return connect(location);
  return new Kysely<Tables>({ dialect: readOnlySqliteDialect(location) });
}

/** Brings the schema up to date, wholly or not at all. */
export async function openDatabase(
  location: DatabaseLocation,
  migrations: Migration[] = MIGRATIONS,
): Promise<Outcome<Database>> {
  let db: Database | undefined;
  try {
    db = connect(location);
    const migrated = await db.transaction().execute((transaction) => migrate(transaction, migrations));
    if (migrated.ok) return done(db);
    await db.destroy();
    const { code, detail, reason } = migrated.problem;
    return fail(code, `Can't use ${describeLocation(location)}: ${detail}`, { reason });
  } catch (error) {
    await db?.destroy();
    return cannotOpen(location, error);
  }
}

/** The record in a row's `data` column. */
export function recordOf<T>(row: { data: string }): T {
  return JSON.parse(row.data) as T;
}
