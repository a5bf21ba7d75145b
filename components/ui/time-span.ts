import { counted } from "@/lib/plan/review/wording";

const UNITS: [name: string, seconds: number][] = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

/** In whole units of the largest that fits. */
export function timeSpan(ms: number): string {
  const seconds = ms / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? counted(Math.floor(seconds / unit[1]), unit[0]) : "less than a minute";
}
