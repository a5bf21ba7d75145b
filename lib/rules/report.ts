export interface PolicyFinding {
  level: "deny" | "warn";
  message: string;
  /** The plan's resources that it is about. */
  addresses: string[];
}

/** What one policy made of one plan. */
export interface PolicyReport {
  policy: string;
  /** Denials first. It may hold fewer than the counts say. */
  findings: PolicyFinding[];
  denials: number;
  warnings: number;
  /** Why it gave no verdict, with the way out. `mayPass` unless the cause lies in the plan. */
  failure: { why: string; mayPass: boolean } | null;
  /** Whether the plan has values that the policy saw only as placeholders. */
  sawPlaceholders: boolean;
}

export function blocks({ denials, failure }: PolicyReport): boolean {
  return denials > 0 || failure !== null;
}

export function describeReport({ denials, warnings, failure, findings }: PolicyReport): string {
  if (failure) return `The policy can't run, so it blocks. ${failure.why}`;
  if (denials > 0) return `Denied: ${findings[0]?.message}${denials > 1 ? ` (and ${denials - 1} more)` : ""}`;
  return warnings > 0 ? `Passed, with ${warnings} warning${warnings > 1 ? "s" : ""}.` : "Passed.";
}
