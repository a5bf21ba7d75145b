import { z } from "zod";

export const runnerLogsSchema = z
  .strictObject({
    streams: z
      .int()
      .min(0)
      .max(500)
      .default(64)
      .describe("How many logs are followed at once, over all clusters. With 0, none is read."),
    keepDays: z.int().min(1).max(3650).default(14).describe("How many days a log is kept."),
  })
  .prefault({})
  .describe("The logs of the controller's runner pods.");

export type RunnerLogsConfig = z.output<typeof runnerLogsSchema>;
