import type { Kysely } from "kysely";

export async function addPlanIndex({ schema }: Kysely<unknown>): Promise<void> {
  await schema.alterTable("plan_contents").addColumn("index_version", "text").execute();
  for (const part of ["front", "entries", "lines"])
    await schema.alterTable("plan_contents").addColumn(`index_${part}`, "blob").execute();
}
