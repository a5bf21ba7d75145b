import type { Generated, Kysely } from "kysely";
import type { RuleTables } from "./votes";

/** Times are ISO 8601 text, and `data` columns are JSON: the types that SQLite and PostgreSQL have in common. */
export interface Tables extends RuleTables {
  migrations: { number: number; needs: number; at: string };
  plans: { id: string; stack: string; seen_at: string; data: string };
  /** `head` and `text` are gzip. */
  plan_contents: { plan_id: string; head: Uint8Array; text: Uint8Array };
  /** `attributes` is gzip of JSON. */
  plan_changes: { plan_id: string; section: string; position: number; attributes: Uint8Array };
  applies: { cluster: string; uid: string; at: string };
  looks: { username: string; plan_id: string; stack: string; at: string };
  rejections: { plan_id: string; data: string };
  events: { id: Generated<number>; plan_id: string; data: string };
  approvals: { id: string; plan_id: string; attempt: number; stack: string; settled: number; data: string };
  proposals: { id: string; settled: number; created_at: string; data: string };
}

export type Database = Kysely<Tables>;
