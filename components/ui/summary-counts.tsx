import type { ReactNode } from "react";
import type { Summary } from "@/lib/plan/model";
import { Badge, type Tone } from "./badge";

const COUNTS: [key: keyof Summary, sign: string, tone: Tone][] = [
  ["destroy", "−", "danger"],
  ["add", "+", "good"],
  ["change", "~", "warn"],
  ["import", "←", "accent"],
  ["forget", "·", "neutral"],
];

export function SummaryCounts({ summary }: { summary: Summary }): ReactNode {
  const counted = COUNTS.filter(([key]) => summary[key] > 0);
  return (
    <span className="inline-flex flex-wrap items-center gap-1 tabular-nums">
      {counted.length === 0 && <Badge>Nothing added, changed or destroyed</Badge>}
      {counted.map(([key, sign, tone]) => (
        <Badge key={key} tone={tone}>
          <span aria-hidden>{sign}</span>
          {summary[key]} to {key}
        </Badge>
      ))}
    </span>
  );
}
