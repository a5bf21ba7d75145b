export interface Figure {
  what: string;
  value: number;
  unit:
    "ms" | "MB" | "kB" | "calls" | "pages" | "errors" | "approvals" | "pull requests" | "faults" | "entries" | "plans";
}

/** A claim about the ratio of two figures from one run. */
export interface Claim {
  claim: string;
  over: Figure;
  under: Figure;
  /** Without one, the ratio is only reported. */
  bound?: { atLeast: number } | { atMost: number };
}

export function ms(what: string, value: number): Figure {
  return { what, value, unit: "ms" };
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? NaN;
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of each measurement. They take turns, so that a busy moment of the machine slows them all alike. */
export async function medians<Name extends string>(
  rounds: number,
  measurements: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  const series = Object.entries<() => Promise<number>>(measurements).map(([name, measure]) => ({
    name,
    measure,
    values: [] as number[],
  }));
  for (let round = 0; round < rounds; round++) {
    for (const { measure, values } of series) values.push(await measure());
  }
  return Object.fromEntries(series.map(({ name, values }) => [name, quantile(values, 0.5)])) as Record<Name, number>;
}

export function holds({ over, under, bound }: Claim): boolean {
  const ratio = over.value / under.value;
  if (!bound) return true;
  return "atLeast" in bound ? ratio >= bound.atLeast : ratio <= bound.atMost;
}

export function tableRow(claim: Claim): string {
  const { over, under, bound } = claim;
  const figure = ({ what, value, unit }: Figure): string =>
    `${what}: ${Math.round(value).toLocaleString("en")} ${unit}`;
  const target = bound && ("atLeast" in bound ? `≥ ${bound.atLeast}` : `≤ ${bound.atMost}`);
  const verdict = target ? [target, holds(claim) ? "yes" : "NO"] : ["none", ""];
  const ratio = (over.value / under.value).toFixed(2);
  return `| ${[claim.claim, figure(over), figure(under), ratio, ...verdict].join(" | ")} |`;
}
