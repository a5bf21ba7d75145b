import type { Migration } from "kysely";
import { createTables } from "./migrations/001-tables";
import { createGuardTables } from "./migrations/002-guard";
import { createRuleTables } from "./migrations/003-rules";
import { createAuditTables } from "./migrations/004-audit";
import { createAccessTables } from "./migrations/005-access";
import { createFleetTables } from "./migrations/006-fleet";
import { createTroubleshootingTables } from "./migrations/007-troubleshooting";

/** A released migration never changes: add another. */
export const MIGRATIONS: Record<string, Migration> = {
  "001-tables": { up: createTables },
  "002-guard": { up: createGuardTables },
  "003-rules": { up: createRuleTables },
  "004-audit": { up: createAuditTables },
  "005-access": { up: createAccessTables },
  "006-fleet": { up: createFleetTables },
  "007-troubleshooting": { up: createTroubleshootingTables },
};
