import { setImmediate as yieldTurn, setTimeout as sleep } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { sql } from "kysely";
import type { Logger } from "pino";
import { isPostgres } from "@/lib/db/locks";
import { readMarker, setMarker, takeMarker } from "@/lib/db/markers";
import type { Database } from "@/lib/db/tables";
import { maskMessage } from "@/lib/mask/message";
import { messageOf } from "@/lib/outcome";
import type { PlanHead } from "@/lib/plan/model";
import { compress, type PackedPlan, type PackPlan } from "@/lib/plan/packed";
import { WorkQueue } from "@/lib/queue/work-queue";
import { align } from "@/lib/syntax/align";
import { MAX_PLAN_BYTES } from "@/lib/syntax/limits";
import { indexColumns } from "./index-store";
import { hashOfText } from "./packed-text";
import { unpack, writeChanges } from "./store";

type Content = Pick<PackedPlan, "head" | "text" | "attributes">;

interface Work {
  db: Database;
  pack: PackPlan;
  /** Gives null if the row can't be read. It then stays as it is. */
  tryRead<T>(read: () => T | Promise<T>): Promise<T | null>;
}

/** It is indented, so it can be several times as large as the plan that was inside the limit. */
const MASKED_TEXT = { maxBytes: 4 * MAX_PLAN_BYTES };
const ROWS_AT_ONCE = 50;
const RETRY_MS = 10_000;
/** Most archives are done by then, so that no page shows what is still to be masked. */
const HOLD_START_MS = 60_000;

function actionsOf({ changes, outside }: PlanHead): string {
  return JSON.stringify([changes, outside].map((list) => list.map(({ address, action }) => [address, action])));
}

/** Null if there is nothing more to mask. Each change keeps its heading, and the fingerprint that comments know it by. */
async function maskedPlan(old: Omit<Content, "attributes">, pack: PackPlan): Promise<Content | null> {
  const packed = await pack(old.text, MASKED_TEXT);
  if (!packed.ok) throw new Error(`Its text can't be read (${packed.problem.code}).`);
  if (packed.value.facts.contentHash === (await hashOfText(old.text))) return null;

  const was = JSON.parse(await unpack(old.head)) as PlanHead;
  const now = JSON.parse(await unpack(packed.value.head)) as PlanHead;
  if (actionsOf(was) !== actionsOf(now)) throw new Error("Its text now reads as other changes than were reviewed.");
  const [changes = [], outside = []] = (["changes", "outside"] as const).map((section) =>
    // A finding may quote what is now masked. With no `judgedBy`, the plan is judged again when it is read.
    was[section].map((change, at) => ({
      ...change,
      findings: undefined,
      imported: now[section][at]?.imported ?? change.imported,
    })),
  );
  const head = {
    ...was,
    judgedBy: undefined,
    changes,
    outside,
    outputs: now.outputs,
    warnings: now.warnings,
    unparsed: now.unparsed,
  };
  return { head: compress(JSON.stringify(head)), text: packed.value.text, attributes: packed.value.attributes };
}

// Each write names the old value, since the server is at work meanwhile and may have stored a newer one.

async function maskPlan({ db, pack, tryRead }: Work, id: string): Promise<void> {
  const old = await db
    .selectFrom("plan_contents")
    .select(["head", "text", "stored_text"])
    .where("plan_id", "=", id)
    .executeTakeFirst();
  const content = old && (await tryRead(() => maskedPlan(old, pack)));
  if (!content) return;
  // The controller's text holds what the JSON held, so it goes if it can't be masked too.
  const { stored_text: stored } = old;
  const storedNow = stored && (await pack(stored, MASKED_TEXT));
  const stored_text = storedNow?.ok ? storedNow.value.text : null;
  await db.transaction().execute(async (transaction) => {
    const { numUpdatedRows } = await transaction
      .updateTable("plan_contents")
      .set({ head: content.head, text: content.text, stored_text, ...indexColumns(undefined) })
      .where((row) => row.and({ plan_id: id, text: old.text }))
      .executeTakeFirstOrThrow();
    if (numUpdatedRows > 0n) await writeChanges(transaction, id, content.attributes);
  });
}

async function maskReceipt({ db, pack, tryRead }: Work, stack: string): Promise<void> {
  const old = await db.selectFrom("guard_receipts").selectAll().where("stack", "=", stack).executeTakeFirst();
  if (!old) return;
  const content = await tryRead(async () => {
    const receipt = deserialize(old.content) as { plan: PackedPlan };
    const masked = await maskedPlan(receipt.plan, pack);
    return masked && serialize({ ...receipt, plan: { ...receipt.plan, ...masked, index: undefined } });
  });
  if (!content) return;
  const update = db.updateTable("guard_receipts").set({ content });
  await update.where((row) => row.and({ stack, content: old.content })).execute();
}

async function maskEpisode({ db, tryRead }: Work, id: string): Promise<void> {
  const old = await db.selectFrom("episodes").select(["id", "message"]).where("id", "=", id).executeTakeFirst();
  const message = old && (await tryRead(() => maskMessage(old.message)));
  if (!message || message === old.message) return;
  const update = db.updateTable("episodes").set({ message });
  await update.where((row) => row.and(old)).execute();
}

/** Null if there is nothing more to mask. A masked line takes its time and level from the line in its place. */
async function maskedLog(packed: Uint8Array): Promise<Uint8Array | null> {
  const lines = JSON.parse(await unpack(packed)) as { text: string }[];
  const olds = lines.map(({ text }) => text);
  const masked = maskMessage(olds.join("\n"));
  if (masked === olds.join("\n")) return null;
  const news = masked.split("\n");
  const kept = new Map(align(olds, news).map(([old, fresh]) => [fresh, old]));
  let at = -1;
  const placed = news.map((text, index) => {
    at = kept.get(index) ?? Math.min(at + 1, lines.length - 1);
    return { ...lines[at], text };
  });
  return compress(JSON.stringify(placed));
}

async function maskLog({ db, tryRead }: Work, id: string): Promise<void> {
  const old = await db.selectFrom("runner_logs").select(["id", "lines"]).where("id", "=", id).executeTakeFirst();
  const lines = old && (await tryRead(() => maskedLog(old.lines)));
  if (!lines) return;
  const update = db.updateTable("runner_logs").set({ lines });
  await update.where((row) => row.and(old)).execute();
}

/** Receipts come first, since plans are archived from them. */
const STEPS = [
  ["guard_receipts", maskReceipt],
  ["plan_contents", maskPlan],
  ["episodes", maskEpisode],
  ["runner_logs", maskLog],
] as const;

/** Lists every plan, if the setting has an entry that the archive has not been masked by. */
async function listForNewRules(database: Database, maskAttributes: string[]): Promise<void> {
  const known = JSON.parse((await readMarker(database, "mask-attributes")) ?? "[]") as string[];
  if (maskAttributes.some((entry) => !known.includes(entry))) {
    await sql`insert into rows_to_mask (source, id)
      select 'guard_receipts', stack from guard_receipts union all
      select 'plan_contents', plan_id from plan_contents where true on conflict do nothing`.execute(database);
  }
  await setMarker(database, "mask-attributes", JSON.stringify(maskAttributes));
}

/** Old text lives on in free pages until they are rewritten. One try, so that a full disk can't stop every start. */
async function vacuumIfDue(db: Database, log: Logger): Promise<void> {
  if (!(await takeMarker(db, "vacuum-due"))) return;
  const statements = isPostgres(db)
    ? ["vacuum full guard_receipts, plan_contents, plan_changes, episodes, runner_logs"]
    : ["vacuum", "pragma wal_checkpoint(truncate)"];
  try {
    for (const statement of statements) await sql.raw(statement).execute(db);
  } catch (error) {
    const run = statements.join("; ");
    log.warn({ cause: messageOf(error), run }, "the database's free space may hold unmasked text: vacuum it by hand");
  }
}

/** Masks the rows that are listed, and goes on where an earlier run stopped. Ids and digests stay. */
export async function maskAgain(db: Database, pack: PackPlan, log: Logger, stop?: AbortSignal): Promise<void> {
  for (const [source, mask] of STEPS) {
    const next = db.selectFrom("rows_to_mask").select("id").where("source", "=", source).limit(ROWS_AT_ONCE);
    for (let rows; (rows = await next.execute()).length > 0;) {
      const ids = rows.map(({ id }) => id);
      await setMarker(db, "vacuum-due", "");
      for (const id of ids) {
        if (stop?.aborted) return;
        const tryRead: Work["tryRead"] = async (read) => {
          try {
            return await read();
          } catch (error) {
            // A parser's message would quote the row.
            const cause = error instanceof SyntaxError ? "It is damaged." : messageOf(error);
            log.warn({ table: source, id, cause }, "a stored row could not be masked again, and stays as it is");
            return null;
          }
        };
        await mask({ db, pack, tryRead }, id);
        await yieldTurn();
      }
      await db.deleteFrom("rows_to_mask").where("source", "=", source).where("id", "in", ids).execute();
    }
  }
}

/** Resolves when all is masked, or after a minute, from when it goes on beside the server. Gives what stops it. */
export async function startMaskingAgain(
  database: Database,
  pack: PackPlan,
  maskAttributes: string[],
  log: Logger,
): Promise<() => Promise<void>> {
  const finished = new AbortController();
  let isServing = false;
  const queue = new WorkQueue({
    run: async (_, { signal }) => {
      await listForNewRules(database, maskAttributes);
      await maskAgain(database, pack, log, signal);
      // It holds up every query, so beside a server it waits for the next start.
      if (!isServing) await vacuumIfDue(database, log);
      finished.abort();
    },
    onError: (error) =>
      log.warn({ cause: messageOf(error) }, "masking the archive again was interrupted, and will go on"),
    backOff: () => RETRY_MS,
  });
  queue.start().add();
  await sleep(HOLD_START_MS, undefined, { signal: finished.signal }).catch(() => undefined);
  isServing = true;
  if (!finished.signal.aborted) log.info("the archive is still being masked again, which goes on in the background");
  return () => queue.stop();
}
