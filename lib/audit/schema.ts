import { z } from "zod";
import { action } from "@/lib/plan/schema";
import { count, maybeText, named, text, time } from "@/lib/schema";

const IN_THE_CHAIN = "Only for those who may see the whole trail";

export const entry = named(
  "AuditEntry",
  z.object({
    at: time.describe("When it happened"),
    recordedAt: time,
    kind: text,
    stack: text.describe("cluster/namespace/name"),
    planId: maybeText,
    actor: z
      .object({
        name: text,
        id: maybeText,
        source: z.enum(["countersign", "forge", "git"]).describe("Who vouches for the name"),
      })
      .nullable(),
    detail: maybeText,
    url: maybeText,
    address: maybeText,
    facts: z.record(text, z.union([text, z.number(), z.boolean(), z.null()])),
    flag: maybeText.describe("Why an auditor should look at it"),
    resources: z
      .object({
        items: z.array(z.object({ address: text, action: action.nullable() })).describe("The first 100"),
        total: count,
      })
      .optional()
      .describe("In a search by `address`: what the entry's plan does to those found. It is no part of the hash"),
    hash: text,
    trail: text.optional().describe(IN_THE_CHAIN),
    seq: count.optional().describe(IN_THE_CHAIN),
    prev: text.optional().describe(IN_THE_CHAIN),
  }),
);
