import { z } from "zod";
import { count, flag, maybeText, named, text, texts, time } from "@/lib/schema";
import { STACK_ACTIONS } from "@/lib/stack/actions";

const delivery = z.enum(["pull-request", "auto-merge", "direct"]);
const noun = text.describe("What the forge calls it, such as `pull request`");
export const held = maybeText.describe("The commit at which the stack's source is held");

export const gitChange = named(
  "GitChange",
  z.object({
    id: text,
    kind: z.enum(["approve", "release", "rename", "tidy", "set-up", ...STACK_ACTIONS]),
    state: z.enum(["pending", "open", "merged", "closed"]),
    branch: text.describe("The base branch itself, where commits go straight there"),
    base: text,
    delivery,
    url: maybeText.describe("The pull request, once there is one"),
    number: count.nullable(),
    noun,
    by: maybeText,
    note: maybeText.describe("What holds it up, or why it was closed"),
    createdAt: time,
    stacks: count.describe("How many stacks share it"),
    isOnBase: flag.describe("The base has the change: by its merge, or by someone else's commit that came first"),
    isClosing: flag.describe("It is to be closed, and the host has yet to do that"),
  }),
);

export const gitPreview = named(
  "GitPreview",
  z.object({
    repository: text,
    base: text,
    delivery,
    noun,
    patch: text.describe("A unified diff. Empty for those who may not approve"),
    held,
    warnings: texts,
    fingerprint: text.describe("Send it back in `previewed`, and any other change is refused"),
  }),
);

export const changesOrPreviews = z
  .array(z.union([gitChange, gitPreview]))
  .describe("One for each repository. With `preview: true` they are previews");
