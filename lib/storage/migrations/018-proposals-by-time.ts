import type { Kysely } from "kysely";

export async function indexProposalsByTime({ schema }: Kysely<unknown>): Promise<void> {
  await schema.createIndex("proposals_by_time").on("proposals").column("created_at").execute();
}
