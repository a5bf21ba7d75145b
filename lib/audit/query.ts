import { z } from "zod";

const words = z.string().trim().max(500).optional();
const time = z
  .union([z.iso.date(), z.iso.datetime({ offset: true, local: true })], {
    error: "Give a date or a time, such as 2026-03-01 or 2026-03-01T14:00:00Z.",
  })
  .optional();

const auditFilter = z.object({
  person: words.describe("Part of a name or a username. An email address, or anything in quotes, must be whole"),
  stack: words.describe("A whole cluster/namespace/name, or a part of it"),
  address: words.describe("Part of a resource's address"),
  plan: words.describe("A plan id"),
  kind: words.describe("One kind of entry, or several with commas between"),
  from: time.describe("The first day or moment; UTC unless it has an offset"),
  to: time.describe("The last day or moment"),
  flagged: z.enum(["1", "true"]).optional().describe("Only flagged entries"),
});

function isInOrder({ from, to }: AuditFilter): boolean {
  const areTimes = time.safeParse(from).success && time.safeParse(to).success;
  return !from || !to || !areTimes || momentOf(from, "from") <= momentOf(to, "to");
}

const OUT_OF_ORDER = { path: ["from"], error: "It is later than `to`. Swap them." };

export const auditQuery = auditFilter
  .extend({
    limit: z.coerce.number().int().min(1).max(1000).default(100),
    cursor: z.string().max(100).optional(),
  })
  .refine(isInOrder, OUT_OF_ORDER);

export const exportQuery = auditFilter
  .extend({ format: z.enum(["csv", "jsonl"]).default("csv") })
  .refine(isInOrder, OUT_OF_ORDER);

export type AuditFilter = z.output<typeof auditFilter>;
export type AuditQuery = z.output<typeof auditQuery>;

const ADDRESS = /^[^\s@"]+@[^\s@]+\.[^\s@"]+$/;

/** The name that `person` asks for as a whole, or null if it is a part. One address is often the end of another. */
export function wholeNameIn(person: string): string | null {
  return /^"(.+)"$/s.exec(person)?.[1] ?? (ADDRESS.test(person) ? person : null);
}

const LAST_MOMENT = "0000-00-00T23:59:59.999";
const FIRST_MOMENT = "0000-00-00T00:00:00.000";

/** As entries have it. A day or a minute stands for its first moment in `from`, and for its last in `to`. */
export function momentOf(given: string, edge: "from" | "to"): string {
  const [, local = "", offset = "Z"] = /^(.*?)(Z|[+-]\d\d:\d\d)?$/.exec(given) ?? [];
  const whole = local + (edge === "from" ? FIRST_MOMENT : LAST_MOMENT).slice(local.length);
  return new Date(whole + offset).toISOString();
}
