import type { Migration } from "kysely";
import { createTables } from "./migrations/001-tables";
import { createAuditTables } from "./migrations/004-audit";

/** A released migration never changes: add another. */
export const MIGRATIONS: Record<string, Migration> = {
  "001-tables": { up: createTables },
  "004-audit": { up: createAuditTables },
};
