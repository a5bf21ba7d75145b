import Sqlite from "better-sqlite3";
import { Kysely, Migrator, SqliteDialect } from "kysely";
import { done, fail, messageOf, type Outcome } from "@/lib/outcome";
import { MIGRATIONS } from "./migrations";
import { keepingStatements } from "./statements";
import type { Database, Tables } from "./tables";

/**
 * Two servers on one folder would both carry every approval. The lock is a file of its own, so that an auditor can read
 * the database meanwhile, and it is SQLite's, so that it goes with the process, even a killed one.
 */
function takeLock(file: string): Sqlite.Database {
  const lock = new Sqlite(`${file}.lock`, { timeout: 1000 });
  try {
    lock.pragma("journal_mode = MEMORY");
    lock.exec("BEGIN EXCLUSIVE");
    return lock;
  } catch (error) {
    lock.close();
    throw error;
  }
}

function connect(file: string): Sqlite.Database {
  const lock = file === ":memory:" ? null : takeLock(file);
  try {
    const database = new Sqlite(file, { timeout: 1000 });
    database.pragma("journal_mode = WAL");
    database.pragma("synchronous = FULL");
    database.pragma("foreign_keys = ON");
    const close = database.close.bind(database);
    database.close = () => {
      close();
      lock?.close();
      return database;
    };
    return database;
  } catch (error) {
    lock?.close();
    throw error;
  }
}

/** Works beside a running server, and changes nothing. Throws if there is no such file. */
export function openForReading(file: string): Database {
  const database = new Sqlite(file, { readonly: true, fileMustExist: true });
  return new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
}

export async function openDatabase(file: string): Promise<Outcome<Database>> {
  let database: Sqlite.Database;
  try {
    database = connect(file);
  } catch (error) {
    const isBusy = error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY";
    return isBusy
      ? fail("unavailable", `Another Countersign is using ${file}. Stop it, or choose another --data-dir.`)
      : fail("unavailable", `Can't open the database ${file}: ${messageOf(error)}`);
  }
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: keepingStatements(database) }) });
  const migrator = new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } });
  // Kysely leaves SQLite's migrations outside a transaction, and a kill halfway would leave half a schema.
  database.exec("BEGIN");
  const { error } = await migrator.migrateToLatest();
  if (database.inTransaction) database.exec(error === undefined ? "COMMIT" : "ROLLBACK");
  if (error === undefined) return done(db);
  await db.destroy();
  return fail("unavailable", `Can't use ${file}, which a newer Countersign may have written: ${messageOf(error)}`);
}

/** The record in a row's `data` column. */
export function recordOf<T>(row: { data: string }): T {
  return JSON.parse(row.data) as T;
}
