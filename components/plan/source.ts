/** Where a list of changes gets its lines: a plan, or with `against`, its comparison with another. */
export interface Source {
  planId: string;
  against?: string;
  /** Changes when the stored text does, which it can while a plan waits. */
  version: string;
}

export function sourcePath({ planId, against }: Source, route: string, params: Record<string, string>): string {
  return `/plans/${planId}/${route}?${new URLSearchParams({ ...params, ...(against && { against }) })}`;
}
