import { z } from "zod";
import { NEWS_KINDS, type NewsKind } from "@/lib/notify/news";
import type { SecretSchema } from "./auth";

export interface Match {
  clusters?: string[] | undefined;
  namespaces?: string[] | undefined;
  labels?: Record<string, string> | undefined;
}

export type ChannelConfig = {
  name: string;
  url: string;
  events: NewsKind[];
  match: Match;
  /** Whether messages quote errors, addresses and reasons. A channel's readers pass no RBAC. */
  details: boolean;
} & ({ type: "slack" } | { type: "webhook"; signingKey: string });

const text = z.string().min(1);

function isPostable(address: string): boolean {
  const url = URL.parse(address);
  return url !== null && /^https?:$/.test(url.protocol) && url.username === "" && url.password === "";
}

export function notificationsSchema(secret: SecretSchema): z.ZodType<ChannelConfig[]> {
  const shared = {
    name: text,
    url: secret.refine(isPostable, "the secret must be an http or https address, with no user or password in it"),
    events: z
      .array(z.enum(NEWS_KINDS))
      .min(1)
      .default([...NEWS_KINDS]),
    match: z
      .strictObject({
        clusters: z.array(text).min(1).optional(),
        namespaces: z.array(text).min(1).optional(),
        labels: z.record(text, z.string({ error: "a label's value is text: put it in quotes" })).optional(),
      })
      .prefault({}),
    details: z.boolean().default(true),
  };
  const signingKey = secret.refine((key) => key.length >= 32, "use at least 32 characters");
  const channel = z.discriminatedUnion("type", [
    z.strictObject({ ...shared, type: z.literal("slack") }),
    z.strictObject({ ...shared, type: z.literal("webhook"), signingKey }),
  ]);
  return z
    .array(channel)
    .superRefine((channels, context) => {
      channels.forEach(({ name }, index) => {
        if (channels.findIndex((other) => other.name === name) === index) return;
        context.addIssue({ code: "custom", path: [index, "name"], message: `"${name}" is used twice` });
      });
    })
    .default([]);
}
