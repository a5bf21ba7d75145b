import { gunzipSync } from "node:zlib";
import type { Kysely } from "kysely";
import { z } from "zod";

type Tables = {
  plan_contents: { plan_id: string; head: Uint8Array };
  audit_resources: { plan_id: string; address: string; written: string | null; action: string | null };
};

const text = z.string();
const head = z.object({ changes: z.array(z.object({ address: text, action: text, movedFrom: text.optional() })) });
const ROWS_AT_ONCE = 1000;

/** A damaged plan keeps its addresses, and must not keep the server from starting. */
function changesIn(packed: Uint8Array): z.output<typeof head>["changes"] {
  try {
    return head.parse(JSON.parse(gunzipSync(packed).toString())).changes;
  } catch {
    return [];
  }
}

/** The trail learns what each plan does to a resource. For a plan that was pruned, that stays unknown. */
export async function addResourceActions(database: Kysely<unknown>): Promise<void> {
  for (const column of ["written", "action"]) {
    await database.schema.alterTable("audit_resources").addColumn(column, "text").execute();
  }
  const db = database.withTables<Tables>();
  const entered = db.selectFrom("audit_resources").select("plan_id");
  for (const { plan_id } of await db
    .selectFrom("plan_contents")
    .select("plan_id")
    .where("plan_id", "in", entered)
    .execute()) {
    const plan = db.selectFrom("plan_contents").select("head").where("plan_id", "=", plan_id);
    const rows = changesIn((await plan.executeTakeFirstOrThrow()).head)
      .flatMap((change) => (change.movedFrom ? [change, { address: change.movedFrom, action: "move" }] : [change]))
      .map(({ address, action }) => ({
        plan_id,
        action,
        written: address,
        address: address.replaceAll("\0", "").toLowerCase(),
      }));
    if (rows.length > 0) await db.deleteFrom("audit_resources").where("plan_id", "=", plan_id).execute();
    for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
      await db
        .insertInto("audit_resources")
        .values(rows.slice(at, at + ROWS_AT_ONCE))
        .execute();
    }
  }
}
