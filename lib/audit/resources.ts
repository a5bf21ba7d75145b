import type { Database } from "@/lib/db/tables";
import { contains } from "@/lib/db/text";
import { groupBy } from "@/lib/group-by";
import { searchable } from "./chain";
import type { Entry, ShownEntry } from "./entry";

/** For each entry. A spreadsheet's cell holds 32,767 characters. */
const MAX_RESOURCES = 100;

/** Says in each entry what its plan does to the resources that were searched for. */
export async function withResources(
  db: Database,
  entries: Entry[],
  address: string | undefined,
): Promise<(Entry & ShownEntry)[]> {
  if (!address || entries.length === 0) return entries;
  const applies = db.selectFrom("unapproved_applies").select(["entry_seq", "plan_id"]);
  const seqs = entries.filter(({ flag }) => flag !== null).map(({ seq }) => seq);
  // As in the search, the first release may have filed an apply under another plan.
  const misfiled = new Map((await applies.where("entry_seq", "in", seqs).execute()).map((row) => [row.entry_seq, row]));
  const planOf = ({ seq, planId }: Entry): string | null => misfiled.get(seq)?.plan_id ?? planId;

  const found = db
    .selectFrom("audit_resources")
    .where("plan_id", "in", [...new Set(entries.flatMap((entry) => planOf(entry) ?? []))])
    .where(contains("address", searchable(address)))
    .select(({ fn }) => [
      ...(["plan_id", "action"] as const),
      fn.coalesce("written", "address").as("written"),
      fn
        .countAll<number | string>()
        .over((rows) => rows.partitionBy("plan_id"))
        .as("total"),
      fn
        .agg<number>("row_number")
        .over((rows) => rows.partitionBy("plan_id").orderBy("address"))
        .as("place"),
    ]);
  const first = db.selectFrom(found.as("found")).selectAll().where("place", "<=", MAX_RESOURCES);
  const byPlan = groupBy(await first.orderBy("place").execute(), (row) => row.plan_id);
  return entries.map((entry) => {
    const rows = byPlan.get(planOf(entry) ?? "") ?? [];
    if (entry.address !== null || !rows[0]) return entry;
    const items = rows.map(({ written, action }) => ({ address: written, action }));
    return { ...entry, resources: { items, total: Number(rows[0].total) } };
  });
}
