import { z } from "zod";
import { MAX_COMMENT_LENGTH } from "./thread";

export const commentInput = z.object({
  text: z
    .string({ error: "Give the comment as text." })
    .trim()
    .min(1, "Write something first.")
    .max(MAX_COMMENT_LENGTH, `A comment can have ${MAX_COMMENT_LENGTH} characters. Shorten it, or post it in parts.`),
});

export const threadInput = commentInput.extend({
  address: z.string().min(1).max(10_000).optional().describe("The resource. Without it, the thread is about the plan"),
});
