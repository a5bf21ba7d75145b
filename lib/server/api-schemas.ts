import { z } from "zod";

const MAX_TEXT = 2000;
const MAX_SET_UP = 1000;

const optionalText = z
  .string()
  .max(MAX_TEXT)
  .nullish()
  .transform((text) => text ?? undefined);

export const approvalInput = z.object({
  comment: optionalText.describe("Goes into the pull request and the commit"),
  confirm: optionalText.describe("The stack's name, needed when the plan destroys"),
  revision: optionalText.describe(
    "The revision that was read. If the stack's code has changed since, the answer is 409",
  ),
  override: z
    .string()
    .trim()
    .min(1, "say why")
    .max(MAX_TEXT)
    .optional()
    .describe("The reason for an emergency override of the rules that are not met. It is announced"),
});

export const withdrawalInput = z.object({ reason: optionalText });

export const rejectionInput = z.object({ reason: z.string().trim().min(1, "say why").max(MAX_TEXT) });

export const setUpInput = z.object({
  stacks: z
    .array(z.object({ cluster: z.string(), namespace: z.string(), name: z.string() }))
    .min(1)
    .max(MAX_SET_UP),
  preview: z.boolean().default(false).describe("Show the changes, and make none"),
});
