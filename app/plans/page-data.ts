import { server } from "@/app/_lib/server";
import type { PastPlan } from "@/components/plan/history";
import type { User } from "@/lib/auth/user";
import { type Filters, readFilters } from "@/lib/plan/review/filters";
import type { StackRef } from "@/lib/stack/ref";
import type { PlanRecord } from "@/lib/store/plans";

export type SearchParams = Promise<Record<string, string | string[] | undefined>>;

export async function filtersIn(searchParams: SearchParams): Promise<Filters> {
  const firsts = Object.entries(await searchParams).map(([name, value]) => [name, [value].flat()[0] ?? ""]);
  return readFilters(new URLSearchParams(firsts));
}

export function pastPlan(record: PlanRecord): PastPlan {
  const { id, name, plannedAt, seenAt, summary } = record;
  return { id, name, plannedAt, seenAt, summary, state: server().plans.standing(record).state };
}

export async function pastPlans(user: User, stack: StackRef): Promise<PastPlan[]> {
  return (await server().plans.history(user, stack)).map(pastPlan);
}
