import { z } from "zod";
import { reportSchema } from "@/lib/doctor/report";
import { operation } from "../operation";
import { problem, time } from "@/lib/schema";

export const followEvents = operation({
  id: "followEvents",
  method: "GET",
  path: "/events",
  summary: "Follow which stacks change, as server-sent events",
  description:
    'An event is `{"stacks": ["cluster/namespace/name"]}`. With `"stacks": null`, any may have changed. `?stack=cluster/namespace/name` leaves out the other stacks.',
  response: ["text/event-stream"],
});

export const getOpenApi = operation({
  id: "getOpenApi",
  method: "GET",
  path: "/openapi.json",
  summary: "Read this document",
  response: z.record(z.string(), z.unknown()),
  audience: "anyone",
});

export const getSession = operation({
  id: "getSession",
  method: "GET",
  path: "/session",
  summary: "Read the server's time, and what keeps your session from approving",
  response: z.object({ now: time, obstacle: problem.nullable() }),
  audience: "pages",
});

export const getDoctorReport = operation({
  id: "getDoctorReport",
  method: "GET",
  path: "/doctor",
  summary: "Read the checks of `countersign doctor`",
  description: "Those of the stacks that you may see, and with `get` on /metrics those of the installation.",
  query: z.object({
    after: z.iso
      .datetime({ offset: true })
      .transform((time) => new Date(time))
      .optional()
      .describe("Run the checks again unless the last ones began later than this, or have only just ended"),
  }),
  response: reportSchema,
});
