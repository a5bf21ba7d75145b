import type { Listing as Sent } from "@/lib/review/plan-review";

/** Where a list of changes gets its lines: a plan, or with `against`, its comparison with another. */
export interface Source {
  planId: string;
  against?: string;
  /** The earlier plan that its changes are marked against. */
  since?: string | undefined;
  /** Changes when the stored text does, which it can while a plan waits. */
  version: string;
}

export interface Listing extends Omit<Sent, "version"> {
  source: Source;
}

export function sourcePath({ planId, against }: Source, route: string, params: Record<string, string>): string {
  return `/plans/${planId}/${route}?${new URLSearchParams({ ...params, ...(against && { against }) })}`;
}
