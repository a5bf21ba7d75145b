const SECONDS: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 1e-3, us: 1e-6, µs: 1e-6, ns: 1e-9 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ms|us|µs|ns|h|m|s)/gy;

/** Reads a Go duration, such as `1h30m`. Null for anything else. */
export function secondsOf(duration: string): number | null {
  if (duration === "0") return 0;
  const parts = [...duration.matchAll(PART)];
  if (duration === "" || parts.map(([whole]) => whole).join("") !== duration) return null;
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (SECONDS[unit] ?? 0), 0);
}
