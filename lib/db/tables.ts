import type { Generated, Kysely } from "kysely";
import type { Action } from "@/lib/plan/model";
import type { EpisodeKind } from "@/lib/stack/trouble/episode";
import type { Cause } from "@/lib/stack/unapproved";

/** Times are ISO 8601 text, and `data` columns are JSON: the types that SQLite and PostgreSQL have in common. */
export interface Tables {
  /** `tables` lists all of ours after that migration. */
  countersign_migrations: { number: number; needs: number; at: string; tables: string };
  /** `applied` is 1 if it was applied, or may have been. From `pruned_at` on it has no contents and no changes. */
  plans: { id: string; stack: string; seen_at: string; applied: number; pruned_at: string | null; data: string };
  /** `head` and both texts are gzip. A guarded plan has the controller's text beside its JSON, or why it has none. */
  plan_contents: {
    plan_id: string;
    head: Uint8Array;
    text: Uint8Array;
    stored_text: Uint8Array | null;
    stored_text_problem: string | null;
    /** Gzip of JSON. Null unless the guard received the plan. */
    seal_parts: Uint8Array | null;
    /** A `PlanIndex`. Null until it has been made. */
    index_version: string | null;
    index_front: Uint8Array | null;
    index_entries: Uint8Array | null;
    index_lines: Uint8Array | null;
  };
  /** `attributes` is gzip of JSON. */
  plan_changes: { plan_id: string; section: string; position: number; attributes: Uint8Array };
  applies: { cluster: string; uid: string; at: string };
  looks: { username: string; plan_id: string; stack: string; at: string };
  rejections: { plan_id: string; data: string };
  events: { id: Generated<number>; plan_id: string; data: string };
  approvals: { id: string; plan_id: string; attempt: number; stack: string; settled: number; data: string };
  /** Which replica last had each lock. */
  turns: { key: string; holder: string };
  proposals: { id: string; settled: number; created_at: string; data: string };

  votes: { plan_id: string; attempt: number; username: string; data: string };
  policy_reports: { plan_id: string; data: string };

  /** `content` is a `ReceiptContent` in V8's serial form, which later versions of Node read too. */
  guard_receipts: { stack: string; id: string; planned_at: string | null; data: string; content: Uint8Array };
  guard_refusals: { id: string; stack: string; at: string; data: string };
  guard_callers: { cluster: string; data: string };

  /** One row. Writers lock it. */
  audit_head: { trail: string; seq: number; hash: string };
  audit_entries: EntryRow;
  /** Every stack that has an entry, so that access can be asked before the search. */
  audit_stacks: { stack: string };
  /** What each plan changes. `address` is in lower case. The first release kept neither `written` nor `action`. */
  audit_resources: { plan_id: string; address: string; written: string | null; action: Action | null };
  /** What the audit recorder knows of each stack. */
  audit_notes: { stack: string; data: string };

  /** `entry_seq` is set for an entry of the first release that names the approved plan, and not the applied one. */
  unapproved_applies: {
    id: string;
    stack: string;
    at: string;
    cause: Cause;
    plan_id: string | null;
    approval_id: string | null;
    entry_seq: number | null;
    is_open: number;
    data: string;
  };

  threads: { id: string; stack: string; plan_id: string; created_at: string; data: string };
  comments: { id: string; thread_id: string; position: number; data: string };

  /** `id` is a hash of the secret in the cookie. */
  sessions: { id: string; ends_at: string; data: string };

  /** Every message that was entered, until retention forgets it. */
  news_keys: { id: string; at: string };
  outbox: { channel: string; id: string; due_at: string; attempts: number; data: string };

  indexed_plans: { plan_id: string };
  /** For each resource of a stack, the newest plan that changes it. */
  addresses: { stack: string; address: string; plan_id: string; action: Action; seen_at: string };
  /** Of a plan's first approval. `seconds` is null if no person gave it. */
  approval_waits: { plan_id: string; stack: string; approved_at: string; seconds: number | null };
  history_start: { at: string };
  /** Rows that have yet to be masked again, by table and key. */
  rows_to_mask: { source: "guard_receipts" | "plan_contents" | "episodes" | "runner_logs"; id: string };
  /** Single facts about the data: the `maskAttributes` that it is masked by, and when it was last restored. */
  markers: { name: "mask-attributes" | "restored-at" | "vacuum-due"; value: string };

  episodes: {
    id: string;
    stack: string;
    kind: EpisodeKind;
    started_at: string;
    ended_at: string | null;
    data: string;
    /** The controller's latest message, masked. */
    message: string;
  };

  previews: {
    /** The stack that was copied. */
    stack: string;
    pull_request: string;
    revision: string;
    plan_id: string | null;
    seen_at: string;
    data: string;
  };

  /** What passes of the controller came to, where the status forgets it. It holds no message. */
  stack_results: { stack: string; at: string; state: string; data: string };

  /** Approvals of previews. `stack` is the real one, and `plan_id` the preview's. */
  early_approvals: {
    id: string;
    stack: string;
    plan_id: string;
    real_plan_id: string | null;
    is_open: number;
    created_at: string;
    data: string;
  };

  /** `lines` is gzip of JSON. */
  runner_logs: { id: string; stack: string; started_at: string; data: string; lines: Uint8Array };
}

export type Database = Kysely<Tables>;

/** `data` is the entry as it was hashed. The other columns repeat parts of it, for searches. */
export interface EntryRow {
  seq: number;
  hash: string;
  once: string | null;
  at: string;
  kind: string;
  stack: string;
  plan_id: string | null;
  person: string | null;
  address: string | null;
  flagged: number;
  data: string;
}
