import { gunzipSync } from "node:zlib";
import { sql, type SqlBool } from "kysely";
import { done, type Outcome } from "@/lib/outcome";
import type { PlanHead } from "@/lib/plan/model";
import { checkStoredText } from "@/lib/plan/stored-text/check";
import { compress, type PackedPlan } from "@/lib/plan/packed";
import type { Database } from "@/lib/db/tables";
import { SharedBytes } from "./shared-bytes";

type Content = Pick<PackedPlan, "head" | "text">;

/** What the cluster holds, and the archived plan that it must agree with. */
export interface TextToCheck {
  stored: Uint8Array;
  reviewed: Content;
}

export type PackText = (job: TextToCheck) => Promise<Outcome<Uint8Array>>;

/** The text checked, masked and compressed: all the slow work, so that a worker thread can do it. */
export function packText({ stored, reviewed }: TextToCheck, maskAttributes: string[]): Outcome<Uint8Array> {
  const head = JSON.parse(gunzipSync(reviewed.head).toString()) as PlanHead;
  // Joining pieces would hold the JSON twice. Room that is never written to takes no memory.
  const json = gunzipSync(reviewed.text, { chunkSize: Math.max(stored.length * 8, 16 * 1024) });
  const text = checkStoredText(stored, { head, json }, { maskAttributes });
  return text.ok ? done(compress(text.value)) : text;
}

/** The controller's text of a guarded plan. It is in the row of the JSON that it was compared with, and goes with it. */
export class StoredTexts {
  private readonly bytes = new SharedBytes();

  constructor(private readonly db: Database) {}

  /** With neither a text nor a problem, nothing has been compared. */
  async state(id: string): Promise<{ isAttached: boolean; problem: string | null }> {
    const row = await this.db
      .selectFrom("plan_contents")
      .select(["stored_text_problem", sql<SqlBool>`stored_text is not null`.as("is_attached")])
      .where("plan_id", "=", id)
      .executeTakeFirst();
    return { isAttached: Boolean(row?.is_attached), problem: row?.stored_text_problem ?? null };
  }

  async packed(id: string): Promise<Uint8Array> {
    const { stored_text } = await this.db
      .selectFrom("plan_contents")
      .select("stored_text")
      .where("plan_id", "=", id)
      .where("stored_text", "is not", null)
      .$narrowType<{ stored_text: Uint8Array }>()
      .executeTakeFirstOrThrow();
    return this.bytes.share(stored_text);
  }

  /** The plan's content, unless it has its text already. */
  lacking(id: string): Promise<Content | undefined> {
    return this.db
      .selectFrom("plan_contents")
      .select(["head", "text"])
      .where("plan_id", "=", id)
      .where("stored_text", "is", null)
      .executeTakeFirst();
  }

  /** Does nothing if another replica has attached a text, or replaced the content, since `reviewed` was read. */
  async save(id: string, reviewed: Content, packed: Outcome<Uint8Array>): Promise<void> {
    const [stored_text, stored_text_problem] = packed.ok ? [packed.value, null] : [null, packed.problem.detail];
    await this.db
      .updateTable("plan_contents")
      .set({ stored_text, stored_text_problem })
      .where((where) => where.and({ plan_id: id, text: reviewed.text }))
      .where("stored_text", "is", null)
      .execute();
  }
}
