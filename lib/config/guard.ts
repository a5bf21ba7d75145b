import { z } from "zod";
import { MAX_PLAN_BYTES } from "@/lib/plan/limits";

export interface GuardConfig {
  /** The origin at which controllers reach the guard. */
  url: string;
  /** For the clusters that reach it at another. */
  clusterUrls: Record<string, string>;
  listen: { host: string; port: number };
  tls: { cert: string; key: string; clientCa: string };
  sealKey: string;
  /** What becomes of an approval that Countersign didn't seal. */
  unsealed: "flag" | "refuse";
  maxBodyMiB: number;
}

const MAX_BODY_MIB = MAX_PLAN_BYTES / 1024 / 1024;

const origin = z
  .url({ protocol: /^https$/, error: "give an https address" })
  .refine((url) => URL.parse(url)?.href === `${URL.parse(url)?.origin}/`, "give an origin, with no path")
  .transform((url) => new URL(url).origin);

export function guardSchema(secret: z.ZodType<string>, path: z.ZodType<string>): z.ZodType<GuardConfig> {
  return z.strictObject({
    url: origin,
    clusterUrls: z.record(z.string(), origin).default({}),
    listen: z
      .strictObject({
        host: z.string().min(1).default("0.0.0.0"),
        port: z.number().int().min(1).max(65535).default(9443),
      })
      .prefault({}),
    tls: z.strictObject({ cert: path, key: path, clientCa: path }),
    sealKey: secret.refine((value) => value.length >= 32, "use at least 32 characters"),
    unsealed: z.enum(["flag", "refuse"]).default("flag"),
    maxBodyMiB: z.number().positive().max(MAX_BODY_MIB).default(MAX_BODY_MIB),
  });
}
