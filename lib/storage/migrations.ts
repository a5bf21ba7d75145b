import type { Migration as Step } from "kysely";
import { createTables } from "./migrations/001-tables";
import { createGuardTables } from "./migrations/002-guard";
import { createRuleTables } from "./migrations/003-rules";
import { createAuditTables } from "./migrations/004-audit";
import { createAccessTables } from "./migrations/005-access";
import { createFleetTables } from "./migrations/006-fleet";
import { createTroubleshootingTables } from "./migrations/007-troubleshooting";
import { createReplicaTables } from "./migrations/008-replicas";
import { addStoredText } from "./migrations/009-stored-text";
import { createUnapprovedTables } from "./migrations/010-unapproved";
import { listRowsToMask } from "./migrations/011-mask-again";
import { createMarkers } from "./migrations/012-markers";
import { createResults } from "./migrations/013-results";
import { createEarlyApprovals } from "./migrations/014-early-approvals";
import { addSealParts } from "./migrations/015-seal-parts";
import { addResourceActions } from "./migrations/016-resource-actions";
import { addPlanIndex } from "./migrations/017-plan-index";
import { indexProposalsByTime } from "./migrations/018-proposals-by-time";

/** In `up`, use the column types `text`, `integer` and `blob`: they are translated for PostgreSQL. */
export interface Migration extends Pick<Step, "up"> {
  /** Absent if it only adds. Otherwise, how many migrations a release must know to work with the result. */
  needs?: number;
}

/**
 * A migration's number is its place here, from 1. A released one never changes: add another.
 *
 * An older release may share the database, so only add: tables, indexes that are not unique, and columns that are
 * nullable or have a default. It may also write a `data` column's JSON without your field. To remove or reshape
 * something, first release code that no longer needs it, with a migration of its own, even an empty one. A later
 * release then removes it, with `needs` set to that migration's number.
 */
export const MIGRATIONS: Migration[] = [
  { up: createTables },
  { up: createGuardTables },
  { up: createRuleTables },
  { up: createAuditTables },
  { up: createAccessTables },
  { up: createFleetTables },
  { up: createTroubleshootingTables },
  { up: createReplicaTables },
  { up: addStoredText },
  { up: createUnapprovedTables },
  { up: listRowsToMask },
  { up: createMarkers },
  { up: createResults },
  { up: createEarlyApprovals },
  { up: addSealParts },
  { up: addResourceActions },
  { up: addPlanIndex },
  { up: indexProposalsByTime },
];
