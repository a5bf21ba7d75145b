import { z } from "zod";
import { previewed } from "@/lib/approval/schema";
import { APPROVAL_ROUTES } from "@/lib/stack/actions";
import { MAX_BATCH, MAX_SET_UP } from "@/lib/stack/limits";

const MAX_TEXT = 2000;

const optionalText = z
  .string()
  .max(MAX_TEXT)
  .nullish()
  .transform((text) => text ?? undefined);
const reason = z.string().trim().min(1, "say why").max(MAX_TEXT);

/** Bodies that take it are strict, since a misspelt `preview` would otherwise make the changes. */
const preview = z.boolean().default(false).describe("Show the changes, and make none");

export const approvalInput = z.object({
  comment: optionalText.describe("Goes into the pull request and the commit"),
  confirm: optionalText.describe("The stack's name, needed when the plan destroys"),
  revision: optionalText.describe(
    "The revision that was read; by default the first at which the plan was shown. If the stack's code has changed since, the answer is 409",
  ),
  override: reason
    .optional()
    .describe("The reason for an emergency override of the rules that are not met. It is announced"),
  previewed: previewed.optional(),
  // Other routes take it, so whoever sends it here doesn't mean to approve.
  preview: z.literal(false, "this route always approves: for a preview, GET /plans/ID/approval/preview").optional(),
});

export const batchInput = z.strictObject({
  plans: z
    .array(approvalInput.pick({ confirm: true, revision: true, previewed: true }).extend({ id: z.string().max(64) }))
    .min(1)
    .max(MAX_BATCH, `approve at most ${MAX_BATCH} plans at once`),
  comment: approvalInput.shape.comment,
  preview,
});

export const closingInput = z.object({ reason: optionalText });

export const withdrawalInput = closingInput.extend({
  approval: z
    .string()
    .max(64)
    .nullish()
    .describe("The id of the approval that you mean, or null if you know of none. Any other is left alone"),
});

const fingerprint = z.string().max(64);

export const actionInput = z.object({
  previewed: fingerprint
    .optional()
    .describe("The preview's fingerprint. If the change is another by now, it is refused"),
});

export const rejectionInput = withdrawalInput.extend({ reason });

export const setUpInput = z.strictObject({
  stacks: z
    .array(z.object({ cluster: z.string(), namespace: z.string(), name: z.string() }))
    .min(1)
    .max(MAX_SET_UP),
  approvals: z
    .enum(APPROVAL_ROUTES)
    .default("branch")
    .describe("Where approvals go. `in-place` also takes a stack off the approvals branch"),
  previewed: z
    .array(fingerprint)
    .max(MAX_SET_UP)
    .optional()
    .describe("The previews' fingerprints. If the changes are others by now, none is made"),
  preview,
});
