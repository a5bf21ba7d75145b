import { z } from "zod";
import { count, flag, maybeText, named, person, text, time } from "@/lib/schema";
import { MAX_COMMENT_LENGTH } from "@/lib/stack/limits";

export const commentInput = z.object({
  text: z
    .string({ error: "Give the comment as text." })
    .trim()
    .min(1, "Write something first.")
    .max(MAX_COMMENT_LENGTH, `A comment can have ${MAX_COMMENT_LENGTH} characters. Shorten it, or post it in parts.`),
  key: z.string().min(1).max(64).optional().describe("Any text of your own. A repeat with the same key posts nothing"),
});

export const threadInput = commentInput.extend({
  address: z.string().min(1).max(10_000).optional().describe("The resource. Without it, the thread is about the plan"),
});

const comment = named(
  "Comment",
  z.object({
    id: text,
    by: person,
    at: time,
    text: maybeText.describe("Null once removed"),
    isOwn: flag,
    key: text.optional().describe("What you sent it with, if it is yours"),
  }),
);

export const thread = named(
  "Thread",
  z.object({
    id: text,
    address: maybeText.describe("The resource, or null for the plan as a whole"),
    comments: z.array(comment),
    resolved: z.object({ by: person, at: time }).nullable(),
    carriedFrom: maybeText.describe("The earlier plan that it was opened on"),
    mayResolve: flag,
  }),
);

export const discussion = z.object({
  threads: z.array(thread).describe("Oldest first"),
  leftBehind: z
    .object({
      planId: text.describe("The newest of `plans`"),
      count: count.describe("In all of them"),
      plans: z.array(z.object({ planId: text, count })).describe("Newest first"),
    })
    .nullable()
    .describe("Open threads of the plans since the last apply, whose subject is not the same in this one"),
});
