import { z } from "zod";

export const runnerLogsSchema = z
  .strictObject({
    /** How many logs are followed at once, over all clusters. With 0, none is read. */
    streams: z.int().min(0).max(500).default(64),
    keepDays: z.int().min(1).max(3650).default(14),
  })
  .prefault({});

export type RunnerLogsConfig = z.output<typeof runnerLogsSchema>;
