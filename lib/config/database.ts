import { z } from "zod";
import type { PathSchema, SecretSchema } from "./parts";

/** `url` holds the password. */
export interface DatabaseConfig {
  url: string;
  caFile?: string;
  poolSize?: number;
  timeoutSeconds?: number;
}

export const DATABASE_DEFAULTS = { poolSize: 10, timeoutSeconds: 30 };

function isPostgresUrl(url: string): boolean {
  return /^postgres(ql)?:\/\//.test(url) && URL.canParse(url);
}

export function databaseSchema(secret: SecretSchema, path: PathSchema): z.ZodOptional<z.ZodType<DatabaseConfig>> {
  return z
    .strictObject({
      url: secret
        .refine(
          isPostgresUrl,
          "it must hold a URL such as postgres://user:password@host:5432/countersign, with the password percent-encoded",
        )
        .describe("The connection URL, postgres://user:password@host:5432/database."),
      caFile: path
        .optional()
        .describe("A PEM file of the authority that signed the server's certificate. With it, TLS is required."),
      poolSize: z
        .int()
        .min(2)
        .max(100)
        .default(DATABASE_DEFAULTS.poolSize)
        .describe("The most connections that one replica opens for queries."),
      timeoutSeconds: z
        .number()
        .min(1)
        .max(3600)
        .default(DATABASE_DEFAULTS.timeoutSeconds)
        .describe("How long a statement may take."),
    })
    .optional()
    .describe("PostgreSQL, which several replicas can share. Without it, the data is kept in SQLite in dataDir.");
}
