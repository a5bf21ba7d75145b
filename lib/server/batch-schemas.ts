import { z } from "zod";
import { MAX_BATCH } from "@/lib/stack/limits";
import { approvalInput } from "./api-schemas";

export const batchInput = z.object({
  plans: z
    .array(approvalInput.pick({ confirm: true, revision: true }).extend({ id: z.string().max(64) }))
    .min(1)
    .max(MAX_BATCH, `approve at most ${MAX_BATCH} plans at once`),
  comment: approvalInput.shape.comment,
  preview: z.boolean().default(false).describe("Show the changes, and make none"),
});
