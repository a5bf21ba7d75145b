import { z } from "zod";

const days = z.union([z.int().min(1).max(36_500), z.literal("forever")], {
  error: "give a number of days from 1 to 36500, or `forever`",
});

export const retentionSchema = z
  .strictObject({
    planDays: days
      .default(365)
      .describe("How many days a plan that nobody approved is kept after a newer one was seen, or `forever`."),
    approvedPlanDays: days
      .default("forever")
      .describe("How many days a plan that was approved or applied is kept, or `forever`."),
  })
  .prefault({})
  .describe("How long plans are kept. The audit trail is kept for ever.");

export type RetentionConfig = z.output<typeof retentionSchema>;
