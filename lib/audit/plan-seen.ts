import { gunzipSync } from "node:zlib";
import type { PlanHead, Summary } from "@/lib/plan/model";
import { pacedBatches } from "@/lib/db/batches";
import type { Database } from "@/lib/db/tables";
import type { StackRef } from "@/lib/stack/ref";
import { appendEntries } from "./append";
import { searchable } from "./chain";

interface SeenPlan {
  id: string;
  stack: StackRef;
  name: string | null;
  revision: string | null;
  digest: string;
  summary: Summary;
}

/** Enters a plan, once, in the transaction that archives it. `packedHead` is as `PackedPlan` has it. */
export async function recordPlanSeen(transaction: Database, plan: SeenPlan, packedHead: Uint8Array): Promise<void> {
  const { id, stack, name, revision, digest, summary } = plan;
  const facts = { plan: name, revision, digest, ...summary };
  const entry = { kind: "plan-seen", stack, planId: id, facts, key: `plan ${id}` };
  if ((await appendEntries(transaction, [entry])) === 0) return;

  const { changes } = JSON.parse(gunzipSync(packedHead).toString()) as PlanHead;
  const rows = changes
    .flatMap((change) => [
      change,
      ...(change.movedFrom ? [{ address: change.movedFrom, action: "move" as const }] : []),
    ])
    .map(({ address, action }) => ({ plan_id: id, address: searchable(address), written: address, action }));
  for await (const some of pacedBatches(rows)) {
    await transaction.insertInto("audit_resources").values(some).execute();
  }
}
